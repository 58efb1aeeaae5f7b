"""Turning paths, names and other libraries' objects into our models and sequences."""
