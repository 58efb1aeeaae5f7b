"""From seeds to the pairs that deserve Forward.

Those are the pairs that would pass HMMER's MSV, bias and Viterbi filters, as far as the cells near
their seeds can tell. The cheap tests come first.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.filters import bands
from profilehmm.aligner.filters.bands import WIDTH, band_score, diagonal_score, turn_profile
from profilehmm.aligner.filters.bias import bias_nats
from profilehmm.aligner.filters.seeds import NODE_BITS, POSITION_BITS, PROFILE_SHIFT
from profilehmm.aligner.filters.table import FILTER_COLUMNS, UNITS_PER_NAT
from profilehmm.aligner.records import PAIR
from profilehmm.simd import View

# In the filters' units. A pair's bars are the sums of its profile's and its sequence's.
# A *gain* is a score less the cost of one more domain.
BARS = np.dtype(
    [
        ("domain", float),  # that cost
        ("ungapped", float),  # the least ungapped gain
        ("gapped", float),  # the least gapped gain
        ("enough", float),  # an ungapped gain that needs no gapped one
    ]
)
_OVERWHELMING = 46  # a gain that overflows HMMER's bytes, which passes whatever the bias
_NEAR, _FAR = 64, 256  # residues on each side of a seed, for a first and a second look
_NARROW = WIDTH // 2  # diagonals in the first look
_PROMISING = -9  # how far short of the plain bar the first look may fall, and earn the second
# What lies away from the seeds is unseen, and scores most in biased pairs and in those with several
# weak domains. So only a share of the bias counts here, and each further seed lowers the bar.
_UNGAPPED_BIAS, _GAPPED_BIAS = 0.5, 0.8
_SEED_CREDIT, _MOST_CREDIT = 1.5, 4.5
_APART = 20  # residues between seeds that may belong to separate domains


class _Pair(NamedTuple):
    table: View
    nodes: int
    residues: View
    start: int
    length: int
    seeds: View
    seed_count: int
    domain_cost: float


def filter_pairs(
    tape: NDArray[np.int8],
    table_starts: NDArray[np.int64],
    profile_bars: NDArray[Any],
    composition: NDArray[np.float64],
    biased_residues: float,
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    sequence_bars: NDArray[Any],
    seeds: NDArray[np.int64],
) -> tuple[int, NDArray[Any]]:
    """How many pairs have seeds, and those that pass, in order and with their bias."""
    room = np.empty(bands.rows_size(np.diff(table_starts).max()), np.int8)
    pairs = np.zeros(len(seeds), PAIR)
    profiles = (tape, table_starts, profile_bars, composition, biased_residues)
    sequences = (simd.frozen(codes), offsets, sequence_bars)
    seeded, passed = _filter(*profiles, *sequences, seeds, room, pairs)
    return seeded, pairs[:passed]


@simd.kernel
def _filter(
    tape: NDArray[Any],
    table_starts: NDArray[Any],
    profile_bars: NDArray[Any],
    composition: NDArray[Any],
    biased_residues: float,
    codes: NDArray[Any],
    offsets: NDArray[Any],
    sequence_bars: NDArray[Any],
    seeds: NDArray[Any],
    room: NDArray[Any],
    pairs: NDArray[Any],
) -> tuple[int, int]:
    symbols, keys, ends = composition.shape[1], simd.scalars(seeds), simd.scalars(offsets) + 1
    seeded = count = stop = sequence = 0
    profile = turned = -1
    while stop < len(seeds):
        first, seeded = stop, seeded + 1
        if keys[first] >> PROFILE_SHIFT != profile:
            profile, sequence = keys[first] >> PROFILE_SHIFT, 0
        while ends[sequence] <= _position(keys[first]):
            sequence += 1
        start, end = ends[sequence - 1], ends[sequence]
        while stop < len(seeds) and keys[stop] < profile << PROFILE_SHIFT | end << NODE_BITS:
            stop += 1
        ours, theirs = profile_bars[profile], sequence_bars[sequence]
        pair = _Pair(
            simd.scalars(tape) + table_starts[profile] * FILTER_COLUMNS,
            table_starts[profile + 1] - table_starts[profile] - 1,
            simd.scalars(codes) + start,
            start,
            end - start,
            keys + first,
            stop - first,
            ours["domain"] + theirs["domain"],
        )

        ungapped = _gain(pair, None, symbols - 1, _NEAR)
        margin = ungapped - ours["ungapped"] - theirs["ungapped"]
        if margin < 0:
            continue
        odds = simd.scalars(composition) + profile * symbols
        bias = bias_nats(odds, pair.nodes, pair.residues, pair.length) if biased_residues else 0.0
        counted = bias * min(biased_residues / pair.length, 1) * UNITS_PER_NAT
        if ungapped < _OVERWHELMING:
            if margin < min(counted, counted * _UNGAPPED_BIAS):
                continue
            penalty = min(counted, counted * _GAPPED_BIAS)
            if ungapped < ours["enough"] + theirs["enough"] + penalty:
                if turned != profile:
                    turned = profile
                    turn_profile(pair.table, pair.nodes, simd.scalars(room))
                plain_bar = ours["gapped"] + theirs["gapped"]
                bar = plain_bar + penalty - min(_SEED_CREDIT * (pair.seed_count - 1), _MOST_CREDIT)
                gapped = _gain(pair, simd.windows(room, _NARROW), symbols - 1, _NEAR)
                if plain_bar + _PROMISING <= gapped < bar:
                    gapped = _gain(pair, simd.windows(room, WIDTH), symbols - 1, _FAR)
                if gapped < bar:
                    continue
        passed = pairs[count]
        passed["profile"], passed["sequence"], passed["filter_bias"] = profile, sequence, bias
        count += 1
    return seeded, count


@simd.inlined
def _position(seed: int) -> int:
    return seed >> NODE_BITS & (1 << POSITION_BITS) - 1


@simd.inlined
def _gain(pair: _Pair, rows: View | None, stop: int, reach: int) -> float:
    """The best domain's gain, plus those of the others that pay. With `rows`, gaps are allowed."""
    earlier = here = -np.inf
    scored_row = scored_diagonal = domain_row = -(1 << 40)
    for seed in range(pair.seed_count):
        row = _position(pair.seeds[seed]) - pair.start
        diagonal = (pair.seeds[seed] & (1 << NODE_BITS) - 1) - row
        covered = 0 if rows is None else _NARROW // 4
        if row < scored_row + reach // 2 and abs(diagonal - scored_diagonal) <= covered:
            continue
        scored_row, scored_diagonal = row, diagonal
        if row > domain_row + _APART:
            earlier, here, domain_row = _join(earlier, here), -np.inf, row
        if rows is None:
            score = diagonal_score(
                pair.table, pair.nodes, pair.residues, pair.length, row, diagonal
            )
        else:
            first, last = max(row - reach, 0), min(row + reach, pair.length)
            score = band_score(rows, pair.nodes, stop, pair.residues, first, last, diagonal)
        here = max(here, score - pair.domain_cost)
        if rows is None and here >= _OVERWHELMING:
            break
    return _join(earlier, here)


@simd.inlined
def _join(gain: float, other: float) -> float:
    return max(gain, other, gain + other)
