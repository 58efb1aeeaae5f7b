"""The largest inputs that are read. Each is far above real use."""

PROTEIN_RESIDUES = 10_000_000
NUCLEOTIDES = 2**31 - 1  # in one sequence
RECORD_BYTES = 2**32  # of one record's text, with its line ends
ALIGNMENT_ROWS = 10_000_000
ALIGNMENT_CELLS = 2**32  # rows × columns
