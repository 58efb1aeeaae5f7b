"""Checks that rows of text make an alignment."""

from __future__ import annotations

from collections import Counter

from profilehmm.errors import InputError
from profilehmm.io import limits
from profilehmm.io.batch import Batch, excerpt


def common_length(batch: Batch, rows: list[bytes], unit: str, cure: str) -> int:
    """The length that all `rows` share. The first that differs from most is named in an error."""
    lengths = list(map(len, rows))
    [(usual, count)] = Counter(lengths).most_common(1)
    if count < len(rows):
        odd = next(index for index, length in enumerate(lengths) if length != usual)
        other = excerpt(batch.names[lengths.index(usual)])
        sizes = f"{lengths[odd]:,} {unit}, but {other} has {usual:,}"
        raise InputError(f"{batch.place(odd)}: this row has {sizes}; {cure}")
    return usual


def check_size(origin: str, rows: int, columns: int) -> None:
    if rows > limits.ALIGNMENT_ROWS or rows * columns > limits.ALIGNMENT_CELLS:
        limit = f"{limits.ALIGNMENT_ROWS:,} rows and {limits.ALIGNMENT_CELLS:,} cells"
        size = f"{rows:,} rows of {columns:,} columns"
        raise InputError(f"{origin}: {size} are over the limit of {limit}; use fewer rows")
