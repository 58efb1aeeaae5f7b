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
from profilehmm.aligner.filters.dimers import (
    GROUP,
    LANES,
    NOTHING,
    ROW_UNIT,
    STRIDE,
    UNREACHABLE,
    Words,
    words_of,
)
from profilehmm.aligner.filters.seeds import NODE_BITS, PROFILE_SHIFT
from profilehmm.aligner.filters.table import FILTER_COLUMNS, FLOOR
from profilehmm.aligner.filters.transposing import SQUARE, turn_nodes
from profilehmm.simd import Vector, View

_HALF = LANES // 2
# Registers in a tile: the first number is for a tape that fits in it. A 512-bit shift is slow, so
# it is spread over more of them.
_DEPTHS = (2, 6 if LANES > 32 else 5)


class _Room(NamedTuple):
    tile: NDArray[np.int8]
    keys: NDArray[np.int64]
    carries: NDArray[np.int8]  # the last two nodes of the tile before, at each word


class _Tile(NamedTuple):
    bars: View  # of each column's profile
    keys: View  # each column's profile and node, as in a seed
    spilled: View  # the cells, where any lane can be reached
    scores: View  # a row for each kind of word


def find_seeds(
    tape: NDArray[np.int8],
    table_starts: NDArray[np.int64],
    profile_bars: NDArray[np.int64],
    stop: int,
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    sequence_bars: NDArray[np.int8],
) -> NDArray[np.int64]:
    """The cells at which an ungapped segment's score exceeds the sum of the two bars, sorted.

    A segment is whole words that end with a stride, and starts afresh after a seed.
    """
    shape = (0,) * _DEPTHS[len(tape) > _DEPTHS[0] * LANES]  # its length compiles as a constant
    row_size = len(shape) * LANES
    words = words_of(codes, offsets, sequence_bars, stop, row_size)
    bars = (profile_bars + FLOOR).clip(FLOOR, UNREACHABLE).astype(np.int8)
    room = _Room(
        simd.aligned((2 * FILTER_COLUMNS + 2 + len(words.letters)) * row_size, np.int8),
        np.empty(row_size, np.int64),
        simd.aligned(2 * len(words.rows), np.int8),
    )
    count = len(codes) * len(tape) // 100_000 + 1000
    while True:
        seeds = np.empty(count, np.int64)
        room.carries.fill(FLOOR)
        count = _scan(shape, tape, table_starts, bars, stop, words, room, seeds)
        if count <= len(seeds):
            return np.sort(seeds[:count])


@simd.kernel
def _scan(
    shape: tuple[int, ...],
    tape: NDArray[Any],
    table_starts: NDArray[Any],
    bars: NDArray[Any],
    stop: int,
    words: Words,
    room: _Room,
    seeds: NDArray[Any],
) -> int:
    """Returns the number of seeds, of which only those that fit are stored."""
    depth, singles = len(shape), simd.vectors_of(room.tile, LANES)
    rest = singles + 2 * FILTER_COLUMNS * depth
    tile = _Tile(rest, simd.scalars(room.keys), rest + depth, rest + 2 * depth)
    cells, before = simd.registers(singles, shape), simd.registers(singles, shape)
    carries, count, profile = simd.vectors_of(room.carries, LANES), 0, 0
    for first in range(0, len(tape), depth * LANES):
        _score_words(shape, tape, first, stop, words.letters, singles, tile.scores)
        profile = _label(shape, table_starts, bars, first, profile, tile)
        for node in range(first + depth * LANES, first + 2 * depth * LANES, 2):
            simd.prefetch(simd.scalars(tape) + node * FILTER_COLUMNS)
        lowest_bars, sequence = tile.bars[0], 0
        for r in range(depth):
            lowest_bars, cells[r] = simd.minimum(lowest_bars, tile.bars[r]), FLOOR
        for group in range(len(words.group_bars)):
            strides = range(group * GROUP, (group + 1) * GROUP)
            carry, best = carries[group], simd.splat(singles, FLOOR)
            _copy(shape, cells, before)
            for stride in strides:
                carry, latest = _take_stride(shape, cells, tile, words, stride, carry)
                best = simd.maximum(best, latest)
            if simd.rarely(_exceeds(best, lowest_bars, words.group_bars, group)):
                carry = carries[group]  # once more, with a look after each stride
                _copy(shape, before, cells)
                for stride in strides:
                    while simd.scalars(words.strides)[sequence + 1] <= stride:
                        sequence += 1
                    carry, best = _take_stride(shape, cells, tile, words, stride, carry)
                    if _exceeds(best, lowest_bars, words.bars, sequence):
                        _copy(shape, cells, tile.spilled)
                        count = _harvest(depth, tile, words, sequence, stride, seeds, count)
                        _copy(shape, tile.spilled, cells)
            carries[group] = carry
    return count


@simd.inlined
def _copy(shape: tuple[int, ...], source: View, target: View) -> None:
    for r in range(len(shape)):
        target[r] = source[r]


@simd.inlined
def _exceeds(scores: Vector, bars: Vector, raised: NDArray[Any], index: int) -> bool:
    return bool(simd.bits(scores > bars + simd.scalars(raised)[index]))


@simd.inlined
def _take_stride(
    shape: tuple[int, ...],
    cells: View,
    tile: _Tile,
    words: Words,
    stride: int,
    carry: Vector,
) -> tuple[Vector, Vector]:
    """Move the cells on by a column for each word, and add its scores. Also returns the best.

    `carry` is a queue: its top feeds our first column, and our last column joins at its bottom.
    """
    depth = len(shape)
    for word in range(2):
        row = simd.scalars(tile.scores) + simd.scalars(words.rows)[2 * stride + word] * ROW_UNIT
        scores, last = simd.vectors_of(row, LANES), cells[depth - 1]
        for r in range(depth - 1, 0, -1):
            cells[r] = cells[r - 1] + scores[r]
        cells[0], carry = simd.shift_halves(last, carry) + scores[0], simd.shift_halves(carry, last)
    best = cells[0]
    for r in range(1, depth):
        best = simd.maximum(best, cells[r])
    return carry, best


@simd.inlined
def _harvest(
    depth: int, tile: _Tile, words: Words, sequence: int, stride: int, seeds: Any, count: int
) -> int:
    """Note the spilled cells that are over their bars, and reset them."""
    offsets = simd.scalars(words.offsets) + sequence
    read = offsets[0] + STRIDE * (stride + 1 - simd.scalars(words.strides)[sequence])
    position, padding = min(read, offsets[1]) - 1, max(read - offsets[1], 0)
    for r in range(depth):
        over = tile.spilled[r] > tile.bars[r] + simd.scalars(words.bars)[sequence]
        tile.spilled[r] = simd.where(over, FLOOR, tile.spilled[r])
        lanes = simd.bits(over)
        while lanes:
            key = tile.keys[r * LANES + simd.count_trailing_zeros(lanes)]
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
    """A tile's row for each kind of word, from a row of single scores for each symbol.

    Those start a node early. Read from half a register on, they serve a word's second symbol.
    """
    depth, size = len(shape), len(shape) + 1
    for half in range(2 * depth + 1):
        for lane in range(0, _HALF, SQUARE):
            node, target = first + 2 * lane * depth + half - 1, half * _HALF + lane
            rows = simd.scalars(singles) + target
            turn_nodes(simd.scalars(tape), len(tape), node, 2 * depth, rows, size * LANES)
    for r in range(size):
        barrier = singles[NOTHING * size + r] == FLOOR
        singles[NOTHING * size + r] = simd.where(barrier, FLOOR, simd.splat(singles, 0))
        singles[stop * size + r] = FLOOR
    onward = simd.vectors_of(simd.scalars(singles) + _HALF, LANES)
    for kind in range(len(letters)):
        firsts = singles + letters[kind] // FILTER_COLUMNS * size
        seconds = onward + letters[kind] % FILTER_COLUMNS * size
        for r in range(depth):
            scores[kind * depth + r] = firsts[r] + seconds[r]


@simd.subroutine
def _label(
    shape: tuple[int, ...],
    table_starts: NDArray[Any],
    bars: NDArray[Any],
    first: int,
    profile: int,
    tile: _Tile,
) -> int:
    """Each column's bar, and its second symbol's profile and node. Returns the next profile."""
    starts, depth = simd.scalars(table_starts), len(shape)
    for r in range(depth):
        tile.bars[r] = UNREACHABLE
    while profile < len(bars):
        start, stop, bar = starts[profile] - first, starts[profile + 1] - first, bars[profile]
        for offset in range(max(start + 1, 0), min(stop - 1, depth * LANES)):
            column = offset // 2
            place = column % depth * LANES + offset % 2 * _HALF + column // depth
            simd.scalars(tile.bars)[place] = bar
            tile.keys[place] = profile << PROFILE_SHIFT | offset - start
        if stop > depth * LANES:
            break
        profile += 1
    return profile
