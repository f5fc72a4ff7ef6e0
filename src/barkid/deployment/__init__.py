"""A model in the forms that other runtimes take: checked exports, and their timings."""
