"""The ungapped filter: every cell of every pair, at one saturating byte addition for two cells.

The profiles lie end to end on a tape, which is cut into tiles that fit in registers. A sequence is
read as *words* of two residues, and a tile has a row of scores for each word: the sum of the first
residue's score at one node and the second's at the next. A step along a diagonal then moves two
nodes on, so the tiles go round the tape twice, over its even nodes and then over its odd ones.

Lane j of register r holds a tile's column j × depth + r, which makes a step a renaming of
registers and one lane shift. A tile stays in the cache while a whole block of words streams past.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.scores import FILTER_COLUMNS, FLOOR
from profilehmm.aligner.tape import SQUARE, turn_nodes
from profilehmm.simd import View

# A seed is one int64, so that seeds sort by profile and then by position in the block.
NODE_BITS, POSITION_BITS = 17, 31
PROFILE_SHIFT = NODE_BITS + POSITION_BITS  # which leaves room for 32,768 profiles

_LANES = simd.REGISTER_BYTES
_DEPTHS = (2, 8)  # registers in a tile; the first is for a tape that it can hold whole
_STRIDE = 4  # residues between looks at the scores
_NOTHING = FILTER_COLUMNS - 1  # pads a sequence to whole strides, and scores 0
_UNREACHABLE = 127


class _Words(NamedTuple):
    rows: NDArray[np.uint32]  # where each word's scores lie in a tile
    letters: NDArray[np.int16]  # the two symbols of each kind of word that occurs
    carries: NDArray[np.int8]  # the last column of the tile before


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
    size = (len(codes) + _STRIDE * len(offsets)) // 2
    kinds = np.full(FILTER_COLUMNS**2, -1, np.int32)
    words = _Words(np.empty(size, np.uint32), kinds.astype(np.int16), np.empty(size, np.int8))
    shape = (0,) * _DEPTHS[len(tape) >= _DEPTHS[0] * _LANES]  # its length compiles as a constant
    count = _spell(simd.frozen(codes), offsets, len(shape) * _LANES, words, kinds)
    words = words._replace(letters=words.letters[:count])
    bars = (profile_bars + FLOOR).clip(FLOOR, _UNREACHABLE).astype(np.int8)
    tile = simd.aligned((2 * FILTER_COLUMNS + 2 + count) * len(shape) * _LANES, np.int8)
    keys = np.empty(len(shape) * _LANES, np.int64)
    count = len(codes) * len(tape) // 100_000 + 1000
    while True:
        seeds = np.empty(count, np.int64)
        words.carries.fill(FLOOR)
        profiles, sequences = (tape, tape_starts, bars, stop), (words, offsets, sequence_bars)
        count = _scan(shape, *profiles, *sequences, tile, keys, seeds)
        if count <= len(seeds):
            return np.sort(seeds[:count])


@simd.kernel
def _spell(
    codes: NDArray[Any], offsets: NDArray[Any], row_size: int, words: _Words, rows_of: NDArray[Any]
) -> int:
    """Returns the number of kinds of word."""
    residues, rows, row_of = simd.scalars(codes), simd.scalars(words.rows), simd.scalars(rows_of)
    count = 0
    for sequence in range(len(offsets) - 1):
        start, stop = offsets[sequence], offsets[sequence + 1]
        length = (stop - start + _STRIDE - 1) // _STRIDE * _STRIDE // 2
        whole, own = (stop - start) // 2, residues + start
        for word in range(whole):
            rows[word] = own[2 * word] * FILTER_COLUMNS + own[2 * word + 1]
        for word in range(whole, length):
            first = own[2 * word] if start + 2 * word < stop else _NOTHING
            rows[word] = np.int64(first) * FILTER_COLUMNS + _NOTHING
        for word in range(length):
            letters = rows[word]
            if simd.rarely(row_of[letters] < 0):
                row_of[letters], words.letters[count] = count * row_size, letters
                count += 1
            rows[word] = row_of[letters]
        rows += length
    return count


@simd.kernel
def _scan(
    shape: tuple[int, ...],
    tape: NDArray[Any],
    tape_starts: NDArray[Any],
    bars: NDArray[Any],
    stop: int,
    words: _Words,
    offsets: NDArray[Any],
    sequence_bars: NDArray[Any],
    tile: NDArray[Any],
    column_keys: NDArray[Any],
    seeds: NDArray[Any],
) -> int:
    """Returns the number of seeds, of which only those that fit are stored."""
    depth, keys = len(shape), simd.scalars(column_keys)
    rows, carry = simd.scalars(words.rows), simd.scalars(words.carries)
    tile_bars = simd.vectors(tile) + 2 * FILTER_COLUMNS * depth
    spilled, scores = tile_bars + depth, simd.scalars(tile_bars + 2 * depth)
    cells = simd.registers(spilled, shape)
    count = profile = 0
    for first in range(0, len(tape) | 1, depth * _LANES):
        _score_words(
            shape, tape, first, stop, words.letters, simd.vectors(tile), simd.vectors(scores)
        )
        profile = _label_columns(
            shape, tape_starts, bars, first, profile, simd.scalars(tile_bars), keys
        )
        upcoming = 2 * (first + depth * _LANES) % (len(tape) | 1)
        for node in range(upcoming, upcoming + 2 * depth * _LANES, 2):
            simd.prefetch(simd.scalars(tape) + node * FILTER_COLUMNS)
        lowest_bars, word = tile_bars[0], 0
        for r in range(depth):
            lowest_bars = simd.minimum(lowest_bars, tile_bars[r])
        for sequence in range(len(offsets) - 1):
            start, end = simd.scalars(offsets)[sequence], simd.scalars(offsets)[sequence + 1]
            raised = simd.scalars(sequence_bars)[sequence]
            bar, first_word = lowest_bars + raised, word
            last_word = word + ((end - start + _STRIDE - 1) >> 2 << 1)
            for r in range(depth):
                cells[r] = FLOOR
            while word < last_word:
                _advance(shape, cells, scores + rows[word], carry + word)
                _advance(shape, cells, scores + rows[word + 1], carry + word + 1)
                word += 2
                best = simd.maximum(cells[0], cells[1])
                for r in range(2, depth, 2):
                    best = simd.maximum(best, simd.maximum(cells[r], cells[r + 1]))
                if simd.rarely(simd.bits(best > bar) != 0):
                    beyond = max(start + 2 * (word - first_word) - end, 0)
                    position = start + 2 * (word - first_word) - 1 - beyond
                    for r in range(depth):
                        spilled[r] = cells[r]
                    found = position << NODE_BITS, beyond
                    count = _harvest(depth, spilled, tile_bars, raised, keys, found, seeds, count)
                    for r in range(depth):
                        cells[r] = spilled[r]
    return count


@simd.inlined
def _advance(shape: tuple[int, ...], cells: View, scores: View, carry: View) -> None:
    """Move each cell one column on, and add this word's scores."""
    depth = len(shape)
    emitted, last = simd.vectors(scores), cells[depth - 1]
    entering = simd.shift_up(last, 1, carry[0])
    carry[0] = last[_LANES - 1]
    for r in range(depth - 1, 0, -1):
        cells[r] = cells[r - 1] + emitted[r]
    cells[0] = entering + emitted[0]


@simd.inlined
def _harvest(
    depth: int,
    cells: View,
    bars: View,
    raised: int,
    keys: View,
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
            key = keys[r * _LANES + simd.count_trailing_zeros(lanes)]
            key -= min(padding, key & (1 << NODE_BITS) - 1)
            simd.scalars(seeds)[min(count, len(seeds) - 1)] = key | position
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
    size, depth = len(tape), len(shape)
    for side in range(2):
        rows = singles + side * FILTER_COLUMNS * depth
        for r in range(depth):
            for lane in range(0, _LANES, SQUARE):
                node = 2 * (first + lane * depth + r) + side
                target = simd.scalars(rows + r) + lane
                turn_nodes(simd.scalars(tape), size, node, 2 * depth, target, depth * _LANES)
            barrier = rows[_NOTHING * depth + r] == FLOOR
            rows[_NOTHING * depth + r] = simd.where(barrier, FLOOR, simd.splat(rows, 0))
            rows[stop * depth + r] = FLOOR
    for kind in range(len(letters)):
        firsts = singles + letters[kind] // FILTER_COLUMNS * depth
        seconds = singles + (letters[kind] % FILTER_COLUMNS + FILTER_COLUMNS) * depth
        for r in range(depth):
            scores[kind * depth + r] = firsts[r] + seconds[r]


@simd.subroutine
def _label_columns(
    shape: tuple[int, ...],
    tape_starts: NDArray[Any],
    bars: NDArray[Any],
    first: int,
    profile: int,
    out: View,
    keys: View,
) -> int:
    """Each column's bar, and its second symbol's profile and node. Returns the last profile."""
    starts, depth = simd.scalars(tape_starts), len(shape)
    size = starts[len(bars)]
    for column in range(depth * _LANES):
        place, node = column % depth * _LANES + column // depth, 2 * (first + column) + 1
        node -= size | 1 if node >= size | 1 else 0
        if node >= size:
            out[place] = _UNREACHABLE
            continue
        profile = 0 if node < starts[profile] else profile
        while starts[profile + 1] <= node:
            profile += 1
        node -= starts[profile]
        at_barrier = node == 0 or node == starts[profile + 1] - starts[profile] - 1
        out[place] = _UNREACHABLE if at_barrier else simd.scalars(bars)[profile]
        keys[place] = profile << PROFILE_SHIFT | node
    return profile
