"""A2M and A3M: FASTA in which upper case and `-` mark match columns, and lower case insertions.

A2M pads insertions with `.` so that the rows line up. A3M does not.
"""

from __future__ import annotations

import string
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from profilehmm.io.batch import Batch
from profilehmm.io.shape import check_size, common_length

_INSERTED = string.ascii_lowercase.encode() + b"."
_IS_INSERTED = bytes(byte in _INSERTED for byte in range(256))  # for `bytes.translate`


def case_marks_columns(rows: list[bytes], is_named_so: bool) -> bool:
    """Whether case marks insertions. In other FASTA it may mask repeats or doubtful residues.

    `is_named_so` (the file's suffix) settles the cases that the content leaves open.
    """
    letters = b"".join(rows)
    if letters.islower():
        return False
    if letters.isupper():
        return is_named_so and b"." not in letters
    if b"." in letters and _lines_up(rows):
        return True
    match_counts = [len(row.translate(None, _INSERTED)) for row in rows]
    if len(set(map(len, rows))) > 1:
        # A few odd rows do not make it less of an A3M file: they are faults, to be named.
        agreeing = match_counts.count(match_counts[0])
        return is_named_so or (match_counts[0] > 0 and agreeing > 0.9 * len(rows))
    # Without any padding, lower case that lines up is more likely a masked region.
    return is_named_so and len(set(match_counts)) == 1


def padded(batch: Batch) -> Batch:
    """The rows with their insertions lined up, and the match columns as `reference`."""
    if _lines_up(batch.texts):
        is_match = ~_is_inserted(batch.texts[0])
    else:
        grid, is_match = _expand(batch)
        batch = replace(batch, texts=[row.tobytes() for row in grid])
    reference = np.where(is_match, b"x", b".").tobytes().decode()
    return replace(batch, annotation={"reference": reference})


def _is_inserted(letters: bytes) -> NDArray[np.bool_]:
    return np.frombuffer(letters.translate(_IS_INSERTED), np.bool_)


def _lines_up(rows: list[bytes]) -> bool:
    first = rows[0].translate(_IS_INSERTED)
    return all(row.translate(_IS_INSERTED) == first for row in rows)


def _expand(batch: Batch) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Each slot between match columns gets the width of its longest insertion."""
    matches = [row.translate(None, _INSERTED) for row in batch.texts]
    cure = "in A2M and A3M every row has as many upper-case letters and '-' as the others"
    length = common_length(batch, matches, "match columns", cure)
    # With a mark after each row, the count of all else before an insertion gives its row and slot.
    letters = b"-".join(batch.texts).translate(None, b".")
    inserted = np.flatnonzero(_is_inserted(letters))
    order = np.arange(len(inserted))
    run = inserted - order
    rows, slots = np.divmod(run, length + 1)
    rank = order - np.maximum.accumulate(np.where(np.diff(run, prepend=-1) > 0, order, 0))
    widths = np.zeros(length + 1, np.int64)
    np.maximum.at(widths, slots, rank + 1)
    slot_ends = widths.cumsum() + np.arange(length + 1)
    check_size(batch.origin, len(batch), int(slot_ends[-1]))

    grid = np.full((len(batch), slot_ends[-1]), ord("."), np.uint8)
    grid[:, slot_ends[:-1]] = np.frombuffer(b"".join(matches), np.uint8).reshape(len(batch), length)
    grid[rows, (slot_ends - widths)[slots] + rank] = np.frombuffer(letters, np.uint8)[inserted]
    is_match = np.zeros(grid.shape[1], np.bool_)
    is_match[slot_ends[:-1]] = True
    return grid, is_match
