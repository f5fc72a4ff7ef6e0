"""Naming a whole survey from the names of a few of its trees."""
