"""Labelled photos as people keep them: folders, tables, splits and checks."""
