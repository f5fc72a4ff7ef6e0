"""Trees and their photos, as people recorded them. Every job starts from an `Inventory`.

`read.py` makes one from whatever a user names. What a tree is, where it is and what a person
called it are each decided once: in `identity.py`, `position.py` and `trees.py`.
"""
