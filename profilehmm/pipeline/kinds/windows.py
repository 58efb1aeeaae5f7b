"""The filters of a nucleotide search, as in nhmmer (Wheeler and Eddy 2013).

They test windows around the seeds, and not whole sequences.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.filters.bias import composition_odds, weigh_bias
from profilehmm.aligner.filters.diagonals import find_diagonals
from profilehmm.aligner.filters.seeds import pack, unpack
from profilehmm.aligner.modes import Plan7
from profilehmm.aligner.records import PAIR
from profilehmm.arrays import Floats, Indices, gathered
from profilehmm.hits.records import Costs
from profilehmm.pipeline import filters
from profilehmm.pipeline.filters import FilterPValues
from profilehmm.pipeline.options import PipelineOptions
from profilehmm.profiles.library import Library
from profilehmm.profiles.profile import II, MI
from profilehmm.sequences.unaligned import Sequences

# Close to nhmmer's P-value thresholds, with filters on and off.
_P_VALUES = {True: FilterPValues(0.05, 0.03, 3e-3, 3e-5), False: FilterPValues(0.6, 0.3, 0.9999, 1)}
_DIAGONAL_P_VALUES = {True: 0.02, False: 0.3}  # nhmmer's own F1
# The most bases whose bias counts in each filter: nhmmer's B2 and B3.
_BIASED_IN_GAPPED, _BIASED_IN_FORWARD = 240.0, 1000
_TAIL_MASS = 1e-7  # the probability that an insertion is longer than a window allows for
_SEED_SPARE, _DIAGONAL_SPARE = 0.06, 0.1  # shares of the longest hit, added on each side


class Windows(NamedTuple):
    residues: Sequences
    starts: Indices  # in the codes that they were cut from
    pairs: NDArray[Any]  # of a profile and one of the windows


def filtered_windows(
    library: Library,
    profiles: Sequence[Plan7],
    sequences: Sequences,
    options: PipelineOptions,
    costs: Costs,
) -> Windows:
    """The windows that pass on to Forward. Their `min_forward` lacks the null's length term."""
    p_values, cutter = _P_VALUES[options["filters"]], _Cutter(library, profiles, sequences)
    of_profiles = filters.seed_thresholds(filters.sequence_thresholds(library.max_lengths))
    seeds = filters.find_seeds(
        library, sequences, p_values, of_profiles, np.zeros(len(sequences), np.int64)
    )
    costs.note("ungapped filter", len(library) * len(sequences), 0)
    wide, starts, seeds = cutter.around_seeds(seeds)
    biased = _BIASED_IN_GAPPED * (options["filters"] and options["bias_filter"])
    thresholds = filters.sequence_thresholds(wide.lengths)
    passed = filters.gapped_filter(library, wide, thresholds, seeds, p_values, biased, costs)
    if not len(passed):
        return Windows(wide, starts, passed)

    ssv = filters.diagonal_thresholds(library, _DIAGONAL_P_VALUES[options["filters"]])
    windows, starts, pairs = cutter.around_diagonals(Windows(wide, starts, passed), ssv)
    if biased:
        odds = composition_odds(library.compositions, library.alphabet)
        weigh_bias(
            odds, library.lengths, np.ascontiguousarray(windows.codes), windows.offsets, pairs
        )
        pairs["filter_bias"] *= np.minimum(_BIASED_IN_FORWARD / windows.lengths, 1)
    pairs["min_forward"] = filters.least_forward_nats(library, pairs, p_values)
    costs.note("gapped and bias filters", 0, len(pairs) - len(passed))
    return Windows(windows, starts, pairs)


class _Cutter:
    """Cuts windows that can hold the longest hit through a cell, and merges those that overlap."""

    def __init__(self, library: Library, profiles: Sequence[Plan7], sequences: Sequences) -> None:
        self._library, self._sequences = library, sequences
        self._before, self._after = np.hstack([*map(_shares_around, profiles)])

    def around_seeds(self, seeds: Indices) -> tuple[Sequences, Indices, Indices]:
        """The windows, their starts, and the seeds as they lie in those windows."""
        owners, positions, nodes = unpack(seeds)
        spans = self._widened(owners, positions, nodes, 1, _SEED_SPARE)
        windows, starts, numbers = self._merged(owners, *spans)
        positions += (windows.offsets[:-1] - starts)[numbers]
        return windows, starts, pack(owners, positions, nodes)

    def around_diagonals(self, wide: Windows, thresholds: Indices) -> Windows:
        """nhmmer's windows. A wide window in which nhmmer finds no diagonal is kept as it is."""
        library, offsets, pairs = self._library, wide.residues.offsets, wide.pairs
        tables = library.filter_table, library.table_starts, thresholds, library.alphabet.stop
        found = find_diagonals(*tables, wide.residues.codes, offsets, pairs)
        owners, in_window = pairs["profile"][found["pair"]], pairs["sequence"][found["pair"]]
        positions = found["start"] + wide.starts[in_window] - offsets[in_window]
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
        rows = self._library.table_starts[owners] + nodes
        longest = self._library.max_lengths[owners]
        starts = positions - np.ceil(longest * (spare + self._before[rows]))
        stops = positions + lengths + 1 + longest * (spare + self._after[rows + lengths - 1])
        offsets = self._sequences.offsets
        following = offsets.searchsorted(positions, "right")
        spans = np.clip([starts, stops], offsets[following - 1], offsets[following])
        return np.asarray(spans, np.int64)

    def _merged(
        self, owners: Indices, starts: Indices, stops: Indices
    ) -> tuple[Sequences, Indices, Indices]:
        """The merged windows, their starts, and the index of the window that holds each span."""
        apart = owners * (len(self._sequences.codes) + 1)  # keeps each profile's windows apart
        earliest = np.minimum.accumulate((apart + starts)[::-1])[::-1]
        furthest = np.maximum.accumulate(np.append(-1, apart + stops))
        is_first = earliest >= furthest[:-1]
        firsts = np.flatnonzero(is_first)
        starts = earliest[firsts] - apart[firsts]
        stops = furthest[np.append(firsts, len(owners))[1:]] - apart[firsts]
        codes, offsets = gathered(self._sequences.codes, starts, stops)
        windows = Sequences.unnamed(self._sequences.alphabet, codes, offsets)
        return windows, starts, is_first.cumsum() - 1


def _shares_around(profile: Plan7) -> Floats:
    """For each row of the filter table, the shares of a longest hit that lie before and after it.

    As in nhmmer, both include the node's own insertion. The share after also includes the insertion
    of the node before.
    """
    opening, extending = profile.transitions[1:-1, [MI, II]].astype(float).clip(_TAIL_MASS, 0.999).T
    sums = np.cumsum(
        [0, 0, *(1 + np.floor(np.log(_TAIL_MASS / opening) / np.log(extending))), 0, 0]
    )
    shares = sums / max(sums[-1], 1)
    return np.array([shares[2:], 1 - shares[:-2]])
