"""Where paths and Biopython objects become our objects: the functions that users call."""
