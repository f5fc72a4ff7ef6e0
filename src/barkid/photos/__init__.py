"""A file in; pixels, place, time and quality out."""
