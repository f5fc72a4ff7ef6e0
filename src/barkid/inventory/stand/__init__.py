"""Stand tables: what a survey found, by species, by plot and by diameter class.

`stand.py` works the figures out, and `tables.py` lays them out for the workbook and the pages.
docs/stand-tables.md has the formulas.
"""
