"""The pages (`shared`, `review`, `phone`), which are plain files, and the server."""
