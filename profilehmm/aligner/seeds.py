"""The ungapped filter: every cell of every pair, at one saturating byte addition for two cells.

The profiles lie end to end on a tape, which is cut into tiles that fit in registers. A tile stays
in the cache while a whole block of sequences streams past as *words* of two residues. It has a row
of scores for each word: the first residue's score at one node plus the second's at the next.

A step along a diagonal then moves two nodes on, so even and odd nodes never meet, and each kind
takes one half of every register. Lane j of register r holds its half's column j × depth + r, which
makes a step a renaming of registers and one lane shift.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.scores import FILTER_COLUMNS, FLOOR
from profilehmm.aligner.tape import SQUARE, turn_nodes
from profilehmm.simd import Vector, View

# A seed is one int64, so that seeds sort by profile and then by position in the block.
NODE_BITS, POSITION_BITS = 17, 31
PROFILE_SHIFT = NODE_BITS + POSITION_BITS  # which leaves room for 32,768 profiles

_LANES = max(simd.REGISTER_BYTES, 2 * SQUARE)
_HALF = _LANES // 2
_DEPTHS = (2, 6)  # registers in a tile; the first is for a tape that it can hold whole
_STRIDE = 4  # residues between looks at the scores
_NOTHING = FILTER_COLUMNS - 1  # pads a sequence to whole strides, and scores 0
_UNREACHABLE = 127


class _Words(NamedTuple):
    """A block of sequences, each followed by a stride of `*` that ends every segment."""

    rows: NDArray[np.uint32]  # where each word's scores lie in a tile
    bars: NDArray[np.int8]  # of each stride's sequence
    strides: NDArray[np.int64]  # the first of each sequence
    offsets: NDArray[np.int64]  # of each sequence's residues
    letters: NDArray[np.int16]  # the two symbols of each kind of word that occurs
    carries: NDArray[np.int8]  # the last two nodes of the tile before, at each word


def find_seeds(
    tape: NDArray[np.int8],
    tape_starts: NDArray[np.int64],
    profile_bars: NDArray[np.int64],
    stop: int,
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    sequence_bars: NDArray[np.int8],
) -> NDArray[np.int64]:
    """The cells at which an ungapped segment's score exceeds the sum of the two bars, sorted.

    A segment is whole words that end with a stride, and starts afresh after a seed.
    """
    shape = (0,) * _DEPTHS[len(tape) > _DEPTHS[0] * _LANES]  # its length compiles as a constant
    sizes = np.append(-(-np.diff(offsets) // _STRIDE) + 1, 0)
    sizes[-1] = -sizes.sum() % (_HALF // 2)  # the carries come a register at a time
    words = _Words(
        np.empty(2 * sizes.sum(), np.uint32),
        np.append(sequence_bars, np.int8(0)).repeat(sizes),
        np.cumsum(sizes) - sizes,
        offsets,
        np.empty(FILTER_COLUMNS**2, np.int16),
        simd.aligned(4 * int(sizes.sum()), np.int8),
    )
    row_size, rows_of = len(shape) * _LANES, np.full(FILTER_COLUMNS**2, -1, np.int32)
    kinds = _spell(simd.frozen(codes), stop, row_size, words, rows_of)
    words = words._replace(letters=words.letters[:kinds])
    bars = (profile_bars + FLOOR).clip(FLOOR, _UNREACHABLE).astype(np.int8)
    tile = simd.aligned((2 * FILTER_COLUMNS + 2 + kinds) * row_size, np.int8)
    keys, count = np.empty(row_size, np.int64), len(codes) * len(tape) // 100_000 + 1000
    while True:
        seeds = np.empty(count, np.int64)
        words.carries.fill(FLOOR)
        count = _scan(shape, tape, tape_starts, bars, stop, words, tile, keys, seeds)
        if count <= len(seeds):
            return np.sort(seeds[:count])


@simd.kernel
def _spell(
    codes: NDArray[Any], stop: int, row_size: int, words: _Words, rows_of: NDArray[Any]
) -> int:
    """Returns the number of kinds of word."""
    rows, row_of = simd.scalars(words.rows), simd.scalars(rows_of)
    for word in range(len(words.rows)):
        rows[word] = stop * FILTER_COLUMNS + stop
    for sequence in range(len(words.offsets) - 1):
        start, own = words.offsets[sequence], rows + 2 * words.strides[sequence]
        residues, length = simd.scalars(codes) + start, words.offsets[sequence + 1] - start
        for word in range(length // 2):
            own[word] = residues[2 * word] * FILTER_COLUMNS + residues[2 * word + 1]
        for word in range(length // 2, (length + _STRIDE - 1) // _STRIDE * 2):
            first = residues[2 * word] if 2 * word < length else _NOTHING
            own[word] = np.int64(first) * FILTER_COLUMNS + _NOTHING
    count = 0
    for word in range(len(words.rows)):
        letters = rows[word]
        if simd.rarely(row_of[letters] < 0):
            row_of[letters], words.letters[count] = count * row_size, letters
            count += 1
        rows[word] = row_of[letters]
    return count


@simd.kernel
def _scan(
    shape: tuple[int, ...],
    tape: NDArray[Any],
    tape_starts: NDArray[Any],
    bars: NDArray[Any],
    stop: int,
    words: _Words,
    tile: NDArray[Any],
    keys: NDArray[Any],
    seeds: NDArray[Any],
) -> int:
    """Returns the number of seeds, of which only those that fit are stored."""
    depth, singles = len(shape), simd.vectors_of(tile, _LANES)
    tile_bars = singles + 2 * FILTER_COLUMNS * depth
    spilled, scores = tile_bars + depth, tile_bars + 2 * depth
    cells, carries = simd.registers(singles, shape), simd.vectors_of(words.carries, _LANES)
    rows, strides = simd.scalars(words.rows), simd.scalars(words.strides)
    count = profile = 0
    for first in range(0, len(tape), depth * _LANES):
        _score_words(shape, tape, first, stop, words.letters, singles, scores)
        profile = _label(shape, tape_starts, bars, first, profile, simd.scalars(tile_bars), keys)
        for node in range(first + depth * _LANES, first + 2 * depth * _LANES, 2):
            simd.prefetch(simd.scalars(tape) + node * FILTER_COLUMNS)
        lowest_bars, sequence = tile_bars[0], 0
        for r in range(depth):
            lowest_bars, cells[r] = simd.minimum(lowest_bars, tile_bars[r]), FLOOR
        for group in range(len(words.rows) // _HALF):
            carry = carries[group]
            for step in range(_HALF // 2):
                stride = group * (_HALF // 2) + step
                carry = _advance(shape, cells, simd.scalars(scores) + rows[2 * stride], carry)
                carry = _advance(shape, cells, simd.scalars(scores) + rows[2 * stride + 1], carry)
                best, raised = simd.maximum(cells[0], cells[1]), simd.scalars(words.bars)[stride]
                for r in range(2, depth, 2):
                    best = simd.maximum(best, simd.maximum(cells[r], cells[r + 1]))
                if simd.rarely(simd.bits(best > lowest_bars + raised) != 0):
                    while strides[sequence + 1] <= stride:
                        sequence += 1
                    offsets = simd.scalars(words.offsets) + sequence
                    read = offsets[0] + _STRIDE * (stride + 1 - strides[sequence])
                    found = min(read, offsets[1]) - 1, max(read - offsets[1], 0)
                    for r in range(depth):
                        spilled[r] = cells[r]
                    count = _harvest(depth, spilled, tile_bars, raised, keys, found, seeds, count)
                    for r in range(depth):
                        cells[r] = spilled[r]
            carries[group] = carry
    return count


@simd.inlined
def _advance(shape: tuple[int, ...], cells: View, scores: View, carry: Vector) -> Vector:
    """Move each cell one column on, and add this word's scores.

    `carry` is a queue: its top feeds our first column, and our last column joins at its bottom.
    """
    depth = len(shape)
    emitted, last = simd.vectors_of(scores, _LANES), cells[depth - 1]
    for r in range(depth - 1, 0, -1):
        cells[r] = cells[r - 1] + emitted[r]
    cells[0] = simd.shift_halves(last, carry) + emitted[0]
    return simd.shift_halves(carry, last)


@simd.inlined
def _harvest(
    depth: int,
    cells: View,
    bars: View,
    raised: int,
    keys: NDArray[Any],
    found: tuple[int, int],
    seeds: NDArray[Any],
    count: int,
) -> int:
    """Note the cells that are over their bars, and reset them."""
    position, padding = found
    for r in range(depth):
        over = cells[r] > bars[r] + raised
        cells[r] = simd.where(over, FLOOR, cells[r])
        lanes = simd.bits(over)
        while lanes:
            key = simd.scalars(keys)[r * _LANES + simd.count_trailing_zeros(lanes)]
            key -= min(padding, key & (1 << NODE_BITS) - 1)
            simd.scalars(seeds)[min(count, len(seeds) - 1)] = key | position << NODE_BITS
            count += 1
            lanes &= lanes - 1
    return count


@simd.subroutine
def _score_words(
    shape: tuple[int, ...],
    tape: NDArray[Any],
    first: int,
    stop: int,
    letters: NDArray[Any],
    singles: View,
    scores: View,
) -> None:
    """A tile's row for each kind of word, from rows for its first and for its second symbol."""
    depth = len(shape)
    for side in range(2):
        rows = singles + side * FILTER_COLUMNS * depth
        for r in range(depth):
            for lane in range(0, _LANES, SQUARE):
                node = first + 2 * (lane % _HALF * depth + r) + lane // _HALF + side - 1
                target = simd.scalars(rows + r) + lane
                turn_nodes(simd.scalars(tape), len(tape), node, 2 * depth, target, depth * _LANES)
            barrier = rows[_NOTHING * depth + r] == FLOOR
            rows[_NOTHING * depth + r] = simd.where(barrier, FLOOR, simd.splat(rows, 0))
            rows[stop * depth + r] = FLOOR
    for kind in range(len(letters)):
        firsts = singles + letters[kind] // FILTER_COLUMNS * depth
        seconds = singles + (letters[kind] % FILTER_COLUMNS + FILTER_COLUMNS) * depth
        for r in range(depth):
            scores[kind * depth + r] = firsts[r] + seconds[r]


@simd.subroutine
def _label(
    shape: tuple[int, ...],
    tape_starts: NDArray[Any],
    bars: NDArray[Any],
    first: int,
    profile: int,
    tile_bars: View,
    keys: NDArray[Any],
) -> int:
    """Each column's bar, and its second symbol's profile and node. Returns the last profile."""
    starts, depth = simd.scalars(tape_starts), len(shape)
    for offset in range(depth * _LANES):
        column, row = offset // 2, first + offset
        place = column % depth * _LANES + offset % 2 * _HALF + column // depth
        profile += profile + 1 < len(bars) and starts[profile + 1] == row
        inside = starts[profile] < row < starts[profile + 1] - 1
        tile_bars[place] = simd.scalars(bars)[profile] if inside else _UNREACHABLE
        simd.scalars(keys)[place] = profile << PROFILE_SHIFT | row - starts[profile]
    return profile
