"""The filters of a nucleotide search, which judge windows around seeds and not whole sequences."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.filters.bias import composition_odds, weigh_bias
from profilehmm.aligner.filters.diagonals import find_diagonals
from profilehmm.aligner.filters.seeds import NODE_BITS, POSITION_BITS, PROFILE_SHIFT
from profilehmm.aligner.records import PAIR
from profilehmm.arrays import Indices, gathered
from profilehmm.hits.records import Costs
from profilehmm.pipeline import filters
from profilehmm.pipeline.filters import FilterPValues
from profilehmm.pipeline.options import PipelineOptions
from profilehmm.profiles.library import Library
from profilehmm.profiles.profile import II, MI, Profile
from profilehmm.sequences.unaligned import Sequences

# About nhmmer's shares with filters on and off, and the most bases whose bias a filter counts.
_SHARES = {True: FilterPValues(0.05, 0.03, 3e-3, 3e-5), False: FilterPValues(0.6, 0.3, 0.9999, 1)}
_DIAGONAL_SHARES = {True: 0.02, False: 0.3}  # nhmmer's own
_BIASED_IN_SIEVE, _BIASED_IN_FORWARD = 240.0, 1000
_RARELY = 1e-7  # how often an insertion is longer than a window allows for
_SEED_SPARE, _DIAGONAL_SPARE = 0.06, 0.1  # of the longest hit, on each side


class Windows(NamedTuple):
    residues: Sequences
    starts: Indices  # in the codes that they were cut from
    pairs: NDArray[Any]  # of a profile and one of the windows


def filtered_windows(
    library: Library,
    profiles: Sequence[Profile],
    sequences: Sequences,
    options: PipelineOptions,
    costs: Costs,
) -> Windows:
    """The windows that deserve Forward, with what it must exceed over the plain null model."""
    shares, cutter = _SHARES[options["filters"]], _Cutter(library, profiles, sequences)
    ours = filters.seed_bars(filters.sequence_bars(library.max_lengths))
    seeds = filters.find_seeds(library, sequences, shares, ours, np.zeros(len(sequences), np.int64))
    costs.note("ungapped filter", len(library) * len(sequences), 0)
    wide, starts, seeds = cutter.around_seeds(seeds)
    biased = _BIASED_IN_SIEVE * (options["filters"] and options["bias_filter"])
    bars = filters.sequence_bars(wide.lengths)
    passed = filters.sift(library, wide, bars, seeds, shares, biased, costs)
    if not len(passed):
        return Windows(wide, starts, passed)

    thresholds = filters.diagonal_thresholds(library, _DIAGONAL_SHARES[options["filters"]])
    windows, starts, pairs = cutter.around_diagonals(Windows(wide, starts, passed), thresholds)
    if biased:
        odds = composition_odds(library.compositions, library.alphabet)
        weigh_bias(odds, library.lengths, simd.frozen(windows.codes), windows.offsets, pairs)
        pairs["filter_bias"] *= np.minimum(_BIASED_IN_FORWARD / windows.lengths, 1)
    pairs["least"] = filters.least_forward_nats(library, pairs, shares)
    costs.note("gapped and bias filters", 0, len(pairs) - len(passed))
    return Windows(windows, starts, pairs)


class _Cutter:
    """Cuts windows that leave room for the longest hit through a cell, and merges overlaps."""

    def __init__(self, library: Library, profiles: Sequence[Profile], sequences: Sequences) -> None:
        self._library, self._sequences = library, sequences
        self._before, self._after = np.hstack([*map(_shares_around, profiles)])

    def around_seeds(self, seeds: Indices) -> tuple[Sequences, Indices, Indices]:
        """The windows, their starts, and the seeds as they lie in those windows."""
        owners, nodes = seeds >> PROFILE_SHIFT, seeds & (1 << NODE_BITS) - 1
        positions = seeds >> NODE_BITS & (1 << POSITION_BITS) - 1
        spans = self._widened(owners, positions, nodes, 1, _SEED_SPARE)
        windows, starts, numbers = self._merged(owners, *spans)
        return windows, starts, seeds + ((windows.offsets[:-1] - starts)[numbers] << NODE_BITS)

    def around_diagonals(self, wide: Windows, thresholds: Indices) -> Windows:
        """nhmmer's windows. One of ours that has none of its diagonals stays as it is."""
        library, offsets, pairs = self._library, wide.residues.offsets, wide.pairs
        tables = library.filter_table, library.table_starts, thresholds, library.alphabet.stop
        found = find_diagonals(*tables, wide.residues.codes, offsets, pairs)
        owners, theirs = pairs["profile"][found["pair"]], pairs["sequence"][found["pair"]]
        positions = found["start"] + wide.starts[theirs] - offsets[theirs]
        spans = self._widened(owners, positions, found["node"], found["length"], _DIAGONAL_SPARE)

        bare = np.delete(pairs, found["pair"])
        firsts, lengths = wide.starts[bare["sequence"]], wide.residues.lengths[bare["sequence"]]
        spans = np.hstack([[owners, *spans], [bare["profile"], firsts, firsts + lengths]])
        spans = spans[:, np.lexsort(spans[1::-1])]
        windows, starts, numbers = self._merged(*spans)
        pairs = np.zeros(len(windows), PAIR)
        pairs["profile"][numbers], pairs["sequence"] = spans[0], np.arange(len(windows))
        return Windows(windows, starts, pairs)

    def _widened(
        self, owners: Indices, positions: Indices, nodes: Indices, lengths: Any, spare: float
    ) -> Indices:
        """The starts and stops of the windows around ungapped segments."""
        rows, longest = (
            self._library.table_starts[owners] + nodes,
            self._library.max_lengths[owners],
        )
        starts = positions - np.ceil(longest * (spare + self._before[rows]))
        stops = positions + lengths + 1 + longest * (spare + self._after[rows + lengths - 1])
        offsets = self._sequences.offsets
        following = offsets.searchsorted(positions, "right")
        spans = np.clip([starts, stops], offsets[following - 1], offsets[following])
        return np.asarray(spans, np.int64)

    def _merged(
        self, owners: Indices, starts: Indices, stops: Indices
    ) -> tuple[Sequences, Indices, Indices]:
        """The windows, their starts, and which of them each span has become a part of."""
        apart = owners << POSITION_BITS  # keeps the windows of two profiles from merging
        earliest = np.minimum.accumulate((apart + starts)[::-1])[::-1]
        furthest = np.maximum.accumulate(np.append(-1, apart + stops))
        is_first = earliest >= furthest[:-1]
        firsts = np.flatnonzero(is_first)
        starts = earliest[firsts] - apart[firsts]
        stops = furthest[np.append(firsts, len(owners))[1:]] - apart[firsts]
        codes, offsets = gathered(self._sequences.codes, starts, stops)
        windows = Sequences.unnamed(self._sequences.alphabet, codes, offsets)
        return windows, starts, is_first.cumsum() - 1


def _shares_around(profile: Profile) -> NDArray[np.float64]:
    """For each row of its filter table, the shares of a longest hit that lie before and after.

    As in nhmmer, both count the node's own insertion, and the second that of the node before too.
    """
    opening, extending = profile.transitions[1:-1, [MI, II]].astype(float).clip(_RARELY, 0.999).T
    sums = np.cumsum([0, 0, *(1 + np.floor(np.log(_RARELY / opening) / np.log(extending))), 0, 0])
    shares = sums / max(sums[-1], 1)
    return np.array([shares[2:], 1 - shares[:-2]])
