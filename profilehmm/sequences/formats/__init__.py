"""Sequences and alignments as files.

`records` opens a file of any format as batches of text. `encoding` turns those into `Sequences`,
and `alignments` into `MSA` objects. Most other modules each read one format.
"""
