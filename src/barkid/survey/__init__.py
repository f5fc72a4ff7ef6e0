"""From a camera roll to a tree inventory, in every output format."""
