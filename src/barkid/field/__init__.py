"""The field app: one page, as a static site for phones or behind a local server."""
