"""Bark photos of any species, from the Pl@ntNet observations that GBIF serves."""
