"""The formats in which hits are written."""
