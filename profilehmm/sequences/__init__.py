"""Sequences, multiple alignments and their files: the ground that Easel covers for HMMER."""
