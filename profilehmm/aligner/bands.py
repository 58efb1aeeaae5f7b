"""The gapped filter: Viterbi in bytes, on a band of diagonals around each seed.

A vector holds one row of the band, a lane for each diagonal. The pairs that get through are
those that would pass HMMER's MSV, bias and Viterbi filters, as far as the bands can tell.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner import scores
from profilehmm.aligner.composition import bias_nats
from profilehmm.aligner.records import PAIR
from profilehmm.aligner.scores import FILTER_COLUMNS, FLOOR, UNITS_PER_NAT
from profilehmm.aligner.seeds import NODE_BITS, POSITION_BITS, PROFILE_SHIFT
from profilehmm.aligner.stripes import carry_deletions
from profilehmm.simd import View

_WIDTH = 32  # diagonals in a band
_REACH = 96  # residues on each side of the seed
_APART = 20  # residues between seeds that may be separate domains
_LINKS = FILTER_COLUMNS + 1  # rows for deleting 1, 2, 4 and 8 nodes follow the one for `*`
_BYTES = simd.semirings.Best(np.int8(FLOOR), np.int8(0))

# What a pair's gain must reach. A gain is a score, in the filter's units, less the cost of one
# more domain; the bars are what each profile and each sequence adds to these sums.
BARS = np.dtype(
    [
        ("domain", float),  # the cost of a domain
        ("ungapped", float),
        ("enough", float),  # an ungapped gain that needs no gapped one
        ("gapped", float),
    ]
)
_OVERWHELMING = 46  # a gain that overflows HMMER's bytes, which passes whatever the bias
_LEAST_BIAS = -UNITS_PER_NAT  # the second null pays for the sequence's length once more


def filter_pairs(
    tape: NDArray[np.int8],
    lengths: NDArray[np.int64],
    profile_bars: NDArray[Any],
    composition: NDArray[np.float64],
    weigh_bias: bool,
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    sequence_bars: NDArray[Any],
    seeds: NDArray[np.int64],
) -> NDArray[Any]:
    """The seeded pairs that pass, in order of profile and sequence, with their bias."""
    room = np.empty((_LINKS + 4) * (lengths.max() + 2 * _WIDTH), np.int8)
    starts = np.cumsum(lengths + 1) - lengths - 1
    pairs = np.zeros(len(seeds), PAIR)
    profiles = (tape, starts, lengths, profile_bars, composition, weigh_bias)
    return pairs[
        : _filter(*profiles, simd.frozen(codes), offsets, sequence_bars, seeds, room, pairs)
    ]


@simd.kernel
def _filter(
    tape: NDArray[Any],
    starts: NDArray[Any],
    lengths: NDArray[Any],
    profile_bars: NDArray[Any],
    composition: NDArray[Any],
    weigh_bias: bool,
    codes: NDArray[Any],
    offsets: NDArray[Any],
    sequence_bars: NDArray[Any],
    seeds: NDArray[Any],
    room: NDArray[Any],
    pairs: NDArray[Any],
) -> int:
    symbols, keys, ends = composition.shape[1], simd.scalars(seeds), simd.scalars(offsets) + 1
    count = first = sequence = 0
    profile = -1
    while first < len(seeds):
        if keys[first] >> PROFILE_SHIFT != profile:
            profile, sequence = keys[first] >> PROFILE_SHIFT, 0
            table = simd.scalars(tape) + starts[profile] * FILTER_COLUMNS
            _unpack(table, lengths[profile], symbols - 1, simd.scalars(room))
        while ends[sequence] <= _position(keys[first]):
            sequence += 1
        start, nodes = ends[sequence - 1], lengths[profile]
        stop, beyond = first + 1, profile << PROFILE_SHIFT | ends[sequence] << NODE_BITS
        while stop < len(seeds) and keys[stop] < beyond:
            stop += 1
        residues, length = simd.scalars(codes) + start, ends[sequence] - start
        ours, theirs = profile_bars[profile], sequence_bars[sequence]
        cost = ours["domain"] + theirs["domain"]
        ungapped, gapped = _gains(
            simd.scalars(room), nodes, symbols - 1, residues, length, keys + first, stop - first,
            start, cost,
        )  # fmt: skip
        margin = min(
            ungapped - ours["ungapped"] - theirs["ungapped"],
            max(
                ungapped - ours["enough"] - theirs["enough"],
                gapped - ours["gapped"] - theirs["gapped"],
            ),
        )
        if margin >= _LEAST_BIAS * weigh_bias:
            odds = simd.scalars(composition) + profile * symbols
            bias = bias_nats(odds, nodes, residues, length) if weigh_bias else 0.0
            if margin >= bias * UNITS_PER_NAT or ungapped >= _OVERWHELMING:
                pair = pairs[count]
                pair["profile"], pair["sequence"], pair["filter_bias"] = profile, sequence, bias
                count += 1
        first = stop
    return count


@simd.inlined
def _position(seed: int) -> int:
    return seed >> NODE_BITS & (1 << POSITION_BITS) - 1


@simd.subroutine
def _unpack(table: View, nodes: int, stop: int, rows: View) -> None:
    """Turn a filter table on its side, with margins that a band can hang over."""
    stride = nodes + 2 * _WIDTH
    for cell in range((_LINKS + 4) * stride):
        rows[cell] = FLOOR
    for node in range(nodes):
        for column in range(FILTER_COLUMNS):
            rows[column * stride + _WIDTH + node] = table[node * FILTER_COLUMNS + column]
    for node in range(_WIDTH + 1, _WIDTH + nodes):
        links = rows + (_LINKS * stride + node)
        links[0] = rows[scores.DELETE_EXTEND * stride + node - 1]
        for step in range(3):
            both = links[step * stride] + links[step * stride - (1 << step)]
            links[(step + 1) * stride] = max(both, FLOOR)


@simd.inlined
def _gains(
    rows: View,
    nodes: int,
    stop: int,
    residues: View,
    length: int,
    seeds: View,
    count: int,
    start: int,
    cost: float,
) -> tuple[float, float]:
    """A pair's ungapped and gapped gains: the best domain's, plus those of others that pay."""
    ungapped = gapped = here_ungapped = here_gapped = -np.inf
    band_row = band_diagonal = domain_row = -(1 << 40)
    for seed in range(count):
        row = _position(seeds[seed]) - start
        diagonal = (seeds[seed] & (1 << NODE_BITS) - 1) - row
        if row < band_row + _REACH - _APART and abs(diagonal - band_diagonal) < _WIDTH // 4:
            continue
        band_row, band_diagonal = row, diagonal
        if row > domain_row + _APART:
            ungapped, gapped = _join(ungapped, here_ungapped), _join(gapped, here_gapped)
            here_ungapped, here_gapped, domain_row = -np.inf, -np.inf, row
        straight, bent = _band(rows, nodes, stop, residues, length, row, diagonal)
        here_ungapped = max(here_ungapped, straight - cost)
        here_gapped = max(here_gapped, bent - cost)
        if here_ungapped >= _OVERWHELMING:
            break
    return _join(ungapped, here_ungapped), _join(gapped, here_gapped)


@simd.inlined
def _join(gain: float, other: float) -> float:
    return max(gain, other, gain + other)


@simd.inlined
def _band(
    rows: View, nodes: int, stop: int, residues: View, length: int, seed_row: int, diagonal: int
) -> tuple[int, int]:
    """The best ungapped and gapped scores near a seed. Here `+` is the maximum and `*` adds."""
    stride = nodes + 2 * _WIDTH
    table = simd.weights(simd.windows(rows, _WIDTH), _BYTES)
    floor = simd.splat(table, FLOOR)
    straight = best_straight = onward = next_insert = best = floor
    first = max(0, seed_row - _REACH, -diagonal - _WIDTH // 2)
    for row in range(first, min(length, seed_row + _REACH, nodes - diagonal + _WIDTH // 2)):
        at = table + (row + diagonal + _WIDTH // 2)
        symbol = np.int64(residues[row])
        emitted = at[(symbol if symbol < stop else FILTER_COLUMNS) * stride]
        straight *= emitted
        best_straight += straight
        match = onward * emitted
        best += match
        insert = simd.shift_down(next_insert, 1, floor)
        next_insert = (
            match * at[scores.INSERT_OPEN * stride] + insert * at[scores.INSERT_EXTEND * stride]
        )
        opened = simd.shift_up(match * at[scores.DELETE_OPEN * stride], 1, floor)
        delete = carry_deletions(opened, at + _LINKS * stride, stride, floor)
        onward = (
            match * at[scores.MATCH_MATCH * stride]
            + insert
            + delete * at[scores.DELETE_CLOSE * stride]
        )
    return simd.highest(best_straight) - FLOOR, simd.highest(best) - FLOOR
