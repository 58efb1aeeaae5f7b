"""The functions that users call. They turn paths and Biopython objects into ours, and call down."""
