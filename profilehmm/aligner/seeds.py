"""The ungapped filter: every cell of every pair, at one saturating byte addition each.

The profiles lie end to end on a tape, which is cut into tiles that fit in registers. A tile's
scores stay in the L1 cache while a whole block of sequences streams past. Lane j of register r
holds column j × depth + r, so moving along the diagonals is a renaming and one lane shift.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.scores import FILTER_COLUMNS, FLOOR
from profilehmm.simd import View

# A seed is one int64, so that seeds sort by profile and then by position in the block.
NODE_BITS, POSITION_BITS = 17, 31
PROFILE_SHIFT = NODE_BITS + POSITION_BITS
MAX_PROFILES = 1 << (63 - PROFILE_SHIFT)

_LANES = simd.REGISTER_BYTES
_DEEPEST = 12  # leaves four of sixteen registers free
_UNREACHABLE = 127


def find_seeds(
    tape: NDArray[np.int8],
    lengths: NDArray[np.int64],
    profile_bars: NDArray[np.int64],
    stop: int,
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    sequence_bars: NDArray[np.int8],
) -> NDArray[np.int64]:
    """The cells at which an ungapped segment's score exceeds the sum of the two bars, sorted.

    Scores are looked at on every other residue, and a segment starts afresh after a seed.
    """
    depth = next((d for d in (2, 4, 8) if len(tape) - 1 <= d * _LANES), _DEEPEST)
    bars = np.repeat((profile_bars + FLOOR).clip(FLOOR, 127).astype(np.int8), lengths + 1)
    starts = np.cumsum(lengths + 1) - lengths - 1
    keys = np.repeat((np.arange(len(lengths)) << PROFILE_SHIFT) - starts, lengths + 1)
    keys += np.arange(len(tape))
    bars[starts + lengths] = _UNREACHABLE
    tile = simd.aligned((stop + 3) * depth * _LANES, np.int8)
    carries = np.empty(len(codes), np.int8)
    count = len(codes) * len(tape) // 100_000 + 1000
    while True:
        seeds = np.empty(count, np.int64)
        carries.fill(FLOOR)
        count = _scan(
            (0,) * depth,
            tape,
            bars,
            keys,
            stop,
            simd.frozen(codes),
            offsets,
            sequence_bars,
            tile,
            carries,
            seeds,
        )
        if count <= len(seeds):
            return np.sort(seeds[:count])


@simd.kernel
def _scan(
    shape: tuple[int, ...],
    tape: NDArray[Any],
    bars: NDArray[Any],
    keys: NDArray[Any],
    stop: int,
    codes: NDArray[Any],
    offsets: NDArray[Any],
    sequence_bars: NDArray[Any],
    tile: NDArray[Any],
    carries: NDArray[Any],
    seeds: NDArray[Any],
) -> int:
    """Returns the number of seeds, of which only those that fit are stored."""
    depth, count = len(shape), 0
    residues, carry, scores = simd.scalars(codes), simd.scalars(carries), simd.vectors(tile)
    tile_bars, spilled = scores + (stop + 1) * depth, scores + (stop + 2) * depth
    cells = simd.registers(scores, shape)
    for first in range(0, len(bars) - 1, depth * _LANES):
        _load_tile(tape, bars, first, stop, depth, tile)
        lowest_bars = tile_bars[0]
        for r in range(depth):
            lowest_bars = simd.minimum(lowest_bars, tile_bars[r])
        for sequence in range(len(offsets) - 1):
            position, end = simd.scalars(offsets)[sequence], simd.scalars(offsets)[sequence + 1]
            raised = simd.scalars(sequence_bars)[sequence]
            bar = lowest_bars + raised
            for r in range(depth):
                cells[r] = FLOOR
            if (end - position) % 2:
                _advance(shape, cells, scores, residues, carry, position)
                position += 1
            while position < end:
                _advance(shape, cells, scores, residues, carry, position)
                _advance(shape, cells, scores, residues, carry, position + 1)
                position += 2
                best = simd.maximum(cells[0], cells[1])
                for r in range(2, depth, 2):
                    best = simd.maximum(best, simd.maximum(cells[r], cells[r + 1]))
                if simd.rarely(simd.bits(best > bar) != 0):
                    for r in range(depth):
                        spilled[r] = cells[r]
                    for r in range(depth):
                        over = spilled[r] > tile_bars[r] + raised
                        spilled[r] = simd.where(over, FLOOR, spilled[r])
                        lanes = simd.bits(over)
                        while lanes:
                            column = first + simd.count_trailing_zeros(lanes) * depth + r
                            key = simd.scalars(keys)[column] | (position - 1) << NODE_BITS
                            simd.scalars(seeds)[min(count, len(seeds) - 1)] = key
                            count += 1
                            lanes &= lanes - 1
                    for r in range(depth):
                        cells[r] = spilled[r]
    return count


@simd.inlined
def _advance(
    shape: tuple[int, ...], cells: View, scores: View, residues: View, carry: View, position: int
) -> None:
    """Move each cell one column on, and add this residue's scores.

    `carry` brings the last column of the tile before, and takes ours to the next.
    """
    depth = len(shape)
    emitted, last = scores + np.int64(residues[position]) * depth, cells[depth - 1]
    entering = simd.shift_up(last, 1, carry[position])
    carry[position] = last[_LANES - 1]
    for r in range(depth - 1, 0, -1):
        cells[r] = cells[r - 1] + emitted[r]
    cells[0] = entering + emitted[0]


@simd.subroutine
def _load_tile(
    tape: NDArray[Any], bars: NDArray[Any], first: int, stop: int, depth: int, tile: NDArray[Any]
) -> None:
    """A row for each symbol up to `*`, then one of bars."""
    size = depth * _LANES
    for vector in range((stop + 2) * depth):
        simd.vectors(tile)[vector] = FLOOR if vector < (stop + 1) * depth else _UNREACHABLE
    for column in range(min(size, len(bars) - first)):
        given = simd.scalars(tape) + (first + column) * FILTER_COLUMNS
        striped = simd.scalars(tile) + (column % depth * _LANES + column // depth)
        for symbol in range(stop):
            striped[symbol * size] = given[symbol]
        striped[(stop + 1) * size] = simd.scalars(bars)[first + column]
