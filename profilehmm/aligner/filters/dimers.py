"""A block of sequences as the ungapped filter reads it: in *dimers* of two residues."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.filters.table import FILTER_COLUMNS
from profilehmm.aligner.filters.transposing import SQUARE
from profilehmm.arrays import Indices, distinct

LANES = max(simd.REGISTER_BYTES, 2 * SQUARE)
STRIDE = 4  # residues between the cells that may be seeds
GROUP = LANES // 4  # strides in a group: their carries fill a register, and seldom hold a seed
NOTHING = FILTER_COLUMNS - 1  # pads a sequence to whole strides, and scores 0
ROW_UNIT = 8  # bytes; the most by which a load can scale its index
_RUN = 16  # dimers that are encoded at a time
_FEW_DIMERS = 1 << 16
UNREACHABLE = 127  # a threshold that no byte exceeds


class Dimers(NamedTuple):
    """Each sequence is followed by a stride of `*`, which ends every segment."""

    rows: NDArray[np.uint16]  # where each dimer's scores lie in a tile, in `ROW_UNIT`s
    letters: NDArray[np.int16]  # the two symbols of each dimer that may occur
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
    rows = np.empty(2 * strides[-1], np.uint16)
    group_thresholds = np.full(strides[-1] // GROUP, UNREACHABLE, np.int8)
    symbols, units = np.array([*range(stop + 1), NOTHING], np.int16), row_size // ROW_UNIT
    letters = (symbols[:, None] * FILTER_COLUMNS + symbols).ravel()
    dimers = Dimers(rows, letters, strides, offsets, thresholds, group_thresholds)
    codes = np.ascontiguousarray(codes)
    even, odd = (own[: len(own) & -2].view("<u2") for own in (codes, codes[1:]))
    _encode(codes, (even, odd), stop, units, dimers)
    if len(rows) < _FEW_DIMERS:  # every tile is spared the rows of those that do not occur
        return dimers._replace(letters=(distinct(rows) // units).astype(np.int16))
    return dimers


@simd.kernel
def _encode(
    codes: NDArray[Any], pairs: tuple[Any, Any], stop: int, units: int, dimers: Dimers
) -> None:
    """Fill in the rows, each `units` long, and the groups' thresholds.

    `pairs` are the codes two at a time, from the first and from the second.
    """
    rows, group_thresholds = simd.scalars(dimers.rows), simd.scalars(dimers.group_thresholds)
    wide, narrow = np.uint16(units * FILTER_COLUMNS), np.uint16(units)
    for sequence in range(len(dimers.thresholds)):
        first, after = dimers.strides[sequence], dimers.strides[sequence + 1]
        start, own = dimers.offsets[sequence], rows + 2 * first
        residues, length = simd.scalars(codes) + start, dimers.offsets[sequence + 1] - start
        padded = (length + STRIDE - 1) // STRIDE * 2
        lefts = simd.windows(pairs[start & 1], _RUN) + (start >> 1)
        rights = simd.windows(pairs[~start & 1], _RUN) + (start + 1 >> 1)
        # A run may overshoot its sequence, into rows that are written later, but not the arrays.
        most = min(len(dimers.rows) - 2 * first, len(pairs[1]) - (start + 1 >> 1)) - _RUN + 1
        done = 0
        while done < min(length // 2, most):
            left, right = lefts[done] & 255, rights[done] & 255
            simd.windows(own, _RUN)[done] = left * wide + right * narrow
            done += _RUN
        for dimer in range(done, length // 2):
            own[dimer] = residues[2 * dimer] * wide + residues[2 * dimer + 1] * narrow
        for dimer in range(length // 2, 2 * (after - first)):
            symbol = np.int64(residues[2 * dimer]) if 2 * dimer < length else NOTHING
            letters = (symbol, NOTHING) if dimer < padded else (stop, stop)
            own[dimer] = letters[0] * wide + letters[1] * narrow
        threshold = simd.scalars(dimers.thresholds)[sequence]
        for group in range(first // GROUP, (after - 1) // GROUP + 1):
            group_thresholds[group] = min(group_thresholds[group], threshold)
