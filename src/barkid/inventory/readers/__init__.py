"""A reader for each source of trees. Each gives an `Inventory`."""
