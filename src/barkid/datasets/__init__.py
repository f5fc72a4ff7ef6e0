"""An inventory as data to learn from: its labelled photos, their duplicates, splits and faults."""
