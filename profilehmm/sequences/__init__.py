"""Sequences and multiple alignments."""
