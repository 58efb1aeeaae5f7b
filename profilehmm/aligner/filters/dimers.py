"""A block of sequences as the ungapped filter reads it: in *dimers* of two residues."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.filters.table import FILTER_COLUMNS
from profilehmm.aligner.filters.transposing import SQUARE
from profilehmm.arrays import Indices

LANES = max(simd.REGISTER_BYTES, 2 * SQUARE)
STRIDE = 4  # residues between the cells that may be seeds
GROUP = LANES // 4  # strides in a group: their carries fill a register, and seldom hold a seed
NOTHING = FILTER_COLUMNS - 1  # pads a sequence to whole strides, and scores 0
ROW_UNIT = 8  # bytes; the most by which a load can scale its index
UNREACHABLE = 127  # a threshold that no byte exceeds


class Dimers(NamedTuple):
    """Each sequence is followed by a stride of `*`, which ends every segment."""

    rows: NDArray[np.uint16]  # where each dimer's scores lie in a tile, in `ROW_UNIT`s
    letters: NDArray[np.int16]  # the two symbols of each distinct dimer that occurs
    strides: Indices  # each sequence's first stride
    offsets: Indices  # of each sequence's residues
    thresholds: NDArray[np.int8]  # of each sequence
    group_thresholds: NDArray[np.int8]  # the lowest threshold in each group


def dimers_of(
    codes: NDArray[np.uint8],
    offsets: Indices,
    thresholds: NDArray[np.int8],
    stop: int,
    row_size: int,
) -> Dimers:
    strides = np.append(0, (-(-np.diff(offsets) // STRIDE) + 1).cumsum())
    strides[-1] += -strides[-1] % GROUP
    rows = np.full(2 * strides[-1], stop * FILTER_COLUMNS + stop, np.uint16)
    group_thresholds = np.full(strides[-1] // GROUP, UNREACHABLE, np.int8)
    dimers = Dimers(
        rows, np.empty(FILTER_COLUMNS**2, np.int16), strides, offsets, thresholds, group_thresholds
    )
    rows_of = np.full(FILTER_COLUMNS**2, -1, np.int32)
    distinct = _encode(simd.frozen(codes), row_size // ROW_UNIT, dimers, rows_of)
    return dimers._replace(letters=dimers.letters[:distinct])


@simd.kernel
def _encode(codes: NDArray[Any], row_size: int, dimers: Dimers, rows_of: NDArray[Any]) -> int:
    """Fill in `dimers`, and return the number of distinct dimers."""
    rows, row_of = simd.scalars(dimers.rows), simd.scalars(rows_of)
    group_thresholds = simd.scalars(dimers.group_thresholds)
    for sequence in range(len(dimers.thresholds)):
        first, stop = dimers.strides[sequence], dimers.strides[sequence + 1]
        start, own = dimers.offsets[sequence], rows + 2 * first
        residues, length = simd.scalars(codes) + start, dimers.offsets[sequence + 1] - start
        for dimer in range(length // 2):
            own[dimer] = residues[2 * dimer] * FILTER_COLUMNS + residues[2 * dimer + 1]
        for dimer in range(length // 2, (length + STRIDE - 1) // STRIDE * 2):
            symbol = residues[2 * dimer] if 2 * dimer < length else NOTHING
            own[dimer] = np.int64(symbol) * FILTER_COLUMNS + NOTHING
        for group in range(first // GROUP, (stop - 1) // GROUP + 1):
            group_thresholds[group] = min(
                group_thresholds[group], simd.scalars(dimers.thresholds)[sequence]
            )
    count = 0
    for dimer in range(len(dimers.rows)):
        letters = rows[dimer]
        if simd.rarely(row_of[letters] < 0):
            row_of[letters], dimers.letters[count] = count * row_size, letters
            count += 1
        rows[dimer] = row_of[letters]
    return count
