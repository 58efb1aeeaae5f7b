"""Sequences and alignments as files: a module for each format."""
