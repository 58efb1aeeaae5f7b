"""A block of sequences as the ungapped filter reads it: in *words* of two residues."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.filters.table import FILTER_COLUMNS
from profilehmm.aligner.filters.transposing import SQUARE

LANES = max(simd.REGISTER_BYTES, 2 * SQUARE)
STRIDE = 4  # residues between the cells that may be seeds
GROUP = LANES // 4  # strides whose carries fill a register, and which seldom hold any seed
NOTHING = FILTER_COLUMNS - 1  # pads a sequence to whole strides, and scores 0
ROW_UNIT = 8  # bytes; the most by which a load can scale its index
UNREACHABLE = 127


class Words(NamedTuple):
    """Each sequence is followed by a stride of `*`, which ends every segment."""

    rows: NDArray[np.uint16]  # where each word's scores lie in a tile, in `ROW_UNIT`s
    letters: NDArray[np.int16]  # the two symbols of each kind of word that occurs
    strides: NDArray[np.int64]  # the first of each sequence
    offsets: NDArray[np.int64]  # of each sequence's residues
    bars: NDArray[np.int8]  # of each sequence
    group_bars: NDArray[np.int8]  # the lowest of those in each group


def words_of(
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    bars: NDArray[np.int8],
    stop: int,
    row_size: int,
) -> Words:
    strides = np.append(0, (-(-np.diff(offsets) // STRIDE) + 1).cumsum())
    strides[-1] += -strides[-1] % GROUP
    rows = np.full(2 * strides[-1], stop * FILTER_COLUMNS + stop, np.uint16)
    group_bars = np.full(strides[-1] // GROUP, UNREACHABLE, np.int8)
    words = Words(rows, np.empty(FILTER_COLUMNS**2, np.int16), strides, offsets, bars, group_bars)
    rows_of = np.full(FILTER_COLUMNS**2, -1, np.int32)
    kinds = _spell(simd.frozen(codes), row_size // ROW_UNIT, words, rows_of)
    return words._replace(letters=words.letters[:kinds])


@simd.kernel
def _spell(codes: NDArray[Any], row_size: int, words: Words, rows_of: NDArray[Any]) -> int:
    """Returns the number of kinds of word."""
    rows, row_of = simd.scalars(words.rows), simd.scalars(rows_of)
    group_bars = simd.scalars(words.group_bars)
    for sequence in range(len(words.bars)):
        first, stop = words.strides[sequence], words.strides[sequence + 1]
        start, own = words.offsets[sequence], rows + 2 * first
        residues, length = simd.scalars(codes) + start, words.offsets[sequence + 1] - start
        for word in range(length // 2):
            own[word] = residues[2 * word] * FILTER_COLUMNS + residues[2 * word + 1]
        for word in range(length // 2, (length + STRIDE - 1) // STRIDE * 2):
            symbol = residues[2 * word] if 2 * word < length else NOTHING
            own[word] = np.int64(symbol) * FILTER_COLUMNS + NOTHING
        for group in range(first // GROUP, (stop - 1) // GROUP + 1):
            group_bars[group] = min(group_bars[group], simd.scalars(words.bars)[sequence])
    count = 0
    for word in range(len(words.rows)):
        letters = rows[word]
        if simd.rarely(row_of[letters] < 0):
            row_of[letters], words.letters[count] = count * row_size, letters
            count += 1
        rows[word] = row_of[letters]
    return count
