"""The largest sequences and alignments that are read or made. Each is far above real use."""

from __future__ import annotations

from profilehmm.errors import InputError

LONGEST_SAMPLE = 100_000_000  # symbols of one sequence that is drawn from a model
PROTEIN_RESIDUES = 10_000_000  # in one sequence
NUCLEOTIDES = 2**31 - 1  # in one sequence
RECORD_BYTES = 2**32  # of one record's text, with its line ends
ALIGNMENT_ROWS = 10_000_000
ALIGNMENT_CELLS = 2**32  # rows × columns


def check_size(origin: str, rows: int, columns: int) -> None:
    if rows > ALIGNMENT_ROWS or rows * columns > ALIGNMENT_CELLS:
        limit = f"{ALIGNMENT_ROWS:,} rows and {ALIGNMENT_CELLS:,} cells"
        size = f"{rows:,} rows of {columns:,} columns"
        raise InputError(f"{origin}: {size} are over the limit of {limit}; use fewer rows")
