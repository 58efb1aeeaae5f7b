"""Checks that rows of text make an alignment."""

from __future__ import annotations

from collections import Counter

from profilehmm.arrays import Indices
from profilehmm.errors import InputError, excerpt
from profilehmm.io import limits
from profilehmm.io.batch import Batch


def common_length(batch: Batch, lengths: Indices, unit: str, cure: str) -> int:
    """The length that all rows share. The first that differs from most is named in an error."""
    if (lengths == lengths[0]).all():
        return int(lengths[0])
    [(usual, _)] = Counter(lengths.tolist()).most_common(1)
    odd, other = int((lengths != usual).argmax()), batch.names[(lengths == usual).argmax()]
    sizes = f"{lengths[odd]:,} {unit}, but {excerpt(other)} has {usual:,}"
    raise InputError(f"{batch.place(odd)}: this row has {sizes}; {cure}")


def check_size(origin: str, rows: int, columns: int) -> None:
    if rows > limits.ALIGNMENT_ROWS or rows * columns > limits.ALIGNMENT_CELLS:
        limit = f"{limits.ALIGNMENT_ROWS:,} rows and {limits.ALIGNMENT_CELLS:,} cells"
        size = f"{rows:,} rows of {columns:,} columns"
        raise InputError(f"{origin}: {size} are over the limit of {limit}; use fewer rows")
