"""The filters of a nucleotide search, as in nhmmer (Wheeler and Eddy 2013).

They test windows, and not whole sequences. Our filters test those around the seeds. Where one
passes, nhmmer's SSV filter cuts the windows for Forward, since a hit's score and ends depend on
its window. With exact filters, nhmmer's Viterbi filter then cuts those again.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.filters.diagonals import BOUNDED, ssv_windows
from profilehmm.aligner.filters.seeds import pack, unpack
from profilehmm.aligner.filters.viterbi import viterbi_windows
from profilehmm.aligner.filters.windows import Reaches, windows_of
from profilehmm.aligner.modes import Plan7
from profilehmm.aligner.records import PAIR, all_pairs
from profilehmm.arrays import Floats, Indices, Mask, gathered, spread
from profilehmm.hits.records import Costs
from profilehmm.pipeline import filters, verdicts
from profilehmm.pipeline.filters import FilterPValues
from profilehmm.pipeline.kinds import cuts
from profilehmm.pipeline.kinds.fragments import Fragments
from profilehmm.pipeline.options import PipelineOptions
from profilehmm.profiles.library import Library
from profilehmm.profiles.profile import II, MI
from profilehmm.sequences.unaligned import Sequences

# The most bases whose bias counts in each filter: nhmmer's B1, B2 and B3.
_BIASED_IN_UNGAPPED, _BIASED_IN_GAPPED, _BIASED_IN_FORWARD = 110, 240.0, 1000
_UNGAPPED_SLACK = 1.5  # times F1, because a window around seeds is not yet nhmmer's
_TAIL_MASS = 1e-7  # the probability that an insertion is longer than a window allows for
_SEED_SPARE, _SPARE = 0.06, 0.1  # shares of the longest hit, added on each side
_LONGEST_WINDOW = 80_000


class Windows(NamedTuple):
    residues: Sequences
    starts: Indices  # in the codes that they were cut from
    pairs: NDArray[Any]  # of a profile and one of the windows


class Cutter:
    """Cuts the windows of some profiles from some stretches."""

    def __init__(
        self,
        library: Library,
        profiles: Sequence[Plan7],
        stretches: Sequences,
        options: PipelineOptions,
        p_values: FilterPValues,
    ) -> None:
        self._library, self._profiles, self._stretches = library, profiles, stretches
        self._p_values = p_values
        self._is_exact = bool(options["exact_filters"]) or not p_values.needs_seeds
        self._weighs_bias = options["filters"] and options["bias_filter"]
        self._shares = np.hstack([*map(_shares_around, profiles)]).astype(float)

    def around_seeds(self, costs: Costs) -> NDArray[Any]:
        """The windows that pass our filters; with no seeds, whole stretches."""
        library, stretches, p_values = self._library, self._stretches, self._p_values
        if not p_values.needs_seeds:
            return verdicts.whole_windows(stretches, all_pairs(len(library), stretches.lengths))
        of_profiles = filters.seed_thresholds(filters.sequence_thresholds(library.max_lengths))
        seeds = filters.find_seeds(
            library, stretches, p_values, of_profiles, np.zeros(len(stretches), np.int64)
        )
        costs.note("ungapped filter", len(library) * len(stretches), 0)
        owners, positions, nodes = unpack(seeds)
        reaches, rows = self._reaches(_SEED_SPARE), library.table_starts[owners] + nodes
        following = stretches.offsets.searchsorted(positions, "right")
        starts = np.maximum(positions - reaches.before[rows], stretches.offsets[following - 1])
        stops = np.minimum(positions + 1 + reaches.after[rows], stretches.offsets[following])
        starts, stops, numbers = self._merged(owners, starts, stops)
        wide = self._residues(starts, stops)
        seeds = pack(owners, positions + (wide.offsets[:-1] - starts)[numbers], nodes)
        p_values = p_values._replace(ungapped=p_values.ungapped * _UNGAPPED_SLACK)
        thresholds = filters.sequence_thresholds(wide.lengths)
        biased = _BIASED_IN_GAPPED * self._weighs_bias
        passed = filters.gapped_filter(library, wide, thresholds, seeds, p_values, biased, costs)
        return windows_of(passed["profile"], starts[passed["sequence"]], stops[passed["sequence"]])

    def for_forward(self, wanted: NDArray[Any]) -> Windows:
        """The windows for Forward where these lie. `min_forward` lacks the null's length term."""
        library, reaches = self._library, self._reaches(_SPARE)
        # nhmmer leaves no room for the hit before a profile's last node.
        reaches.before[library.table_starts[1:] - 2] = np.ceil(library.max_lengths * _SPARE)
        ssv = filters.ssv_thresholds(library, self._p_values.ungapped)
        tables = library.filter_table, library.table_starts, ssv, reaches, library.alphabet.stop
        windows = ssv_windows(*tables, self._stretches.codes, wanted, self._is_exact)
        if self._is_exact:
            windows = _in_pieces(self._after_viterbi(windows, reaches), library.max_lengths)
        else:
            windows = self._with_bare(windows, wanted)
        pairs = np.zeros(len(windows), PAIR)
        pairs["profile"], pairs["sequence"] = windows["profile"], np.arange(len(windows))
        pairs["filter_bias"] = self._biases(windows) * _share(_BIASED_IN_FORWARD, windows)
        pairs["min_forward"] = filters.least_forward_nats(library, pairs, self._p_values)
        starts = windows["start"]
        return Windows(self._residues(starts, windows["stop"]), starts, pairs)

    def _with_bare(self, windows: NDArray[Any], wanted: NDArray[Any]) -> NDArray[Any]:
        """The SSV windows, merged with the wanted ones in which that filter found nothing."""
        bare = wanted[~self._overlaps(wanted, windows)]
        windows = np.append(windows, windows_of(bare["profile"], bare["start"], bare["stop"]))
        windows = windows[np.lexsort((windows["start"], windows["profile"]))]
        starts, stops, numbers = self._merged(windows["profile"], windows["start"], windows["stop"])
        merged = windows_of(0, starts, stops)
        merged["profile"][numbers] = windows["profile"]
        return merged

    def _after_viterbi(self, windows: NDArray[Any], reaches: Reaches) -> NDArray[Any]:
        """What nhmmer's MSV, bias and Viterbi filters leave of the SSV windows."""
        library, codes, p_values = self._library, self._stretches.codes, self._p_values
        bias = self._biases(windows)
        nats = verdicts.msv_scores(library, codes, windows)
        nats -= np.maximum(bias, 0) * _share(_BIASED_IN_UNGAPPED, windows)
        passes = verdicts.passes_msv(library, windows, nats, p_values.ungapped)
        windows, bias = windows[passes], bias[passes]

        longest = library.max_lengths[windows["profile"]]
        lengths = np.minimum(windows["stop"] - windows["start"], longest)
        least = verdicts.least_viterbi_nats(library, windows, lengths, p_values)
        least += bias * _share(_BIASED_IN_GAPPED, windows)
        return viterbi_windows(self._profiles, reaches, codes, windows, lengths, least)

    def _reaches(self, spare: float) -> Reaches:
        longest = self._library.max_lengths.repeat(self._library.lengths + 1)
        before, after = longest * (spare + self._shares)
        rounded = np.ceil(before).astype(np.int64), after.astype(np.int64) + 1
        return Reaches(*rounded, self._library.table_starts)

    def _biases(self, windows: NDArray[Any]) -> Floats:
        if not self._weighs_bias:
            return np.zeros(len(windows))
        return verdicts.biases(self._library, self._stretches.codes, windows)

    def _residues(self, starts: Indices, stops: Indices) -> Sequences:
        codes, offsets = gathered(self._stretches.codes, starts, stops)
        return Sequences.unnamed(self._stretches.alphabet, codes, offsets)

    def _apart(self, owners: Indices) -> Indices:
        """What to add to positions, so that different profiles' windows never overlap."""
        return owners * (len(self._stretches.codes) + 1)

    def _merged(self, owners: Indices, starts: Indices, stops: Indices) -> tuple[Indices, ...]:
        """The starts and stops of the merged windows, and the index of the one that holds each."""
        apart = self._apart(owners)
        earliest = np.minimum.accumulate((apart + starts)[::-1])[::-1]
        furthest = np.maximum.accumulate(np.append(-1, apart + stops))
        is_first = earliest >= furthest[:-1]
        firsts = np.flatnonzero(is_first)
        stops = furthest[np.append(firsts, len(owners))[1:]] - apart[firsts]
        return earliest[firsts] - apart[firsts], stops, is_first.cumsum() - 1

    def _overlaps(self, windows: NDArray[Any], others: NDArray[Any]) -> Mask:
        """Which windows overlap one of the others."""
        own, apart = self._apart(windows["profile"]), self._apart(others["profile"])
        begun = np.sort(apart + others["start"]).searchsorted(own + windows["stop"])
        ended = np.sort(apart + others["stop"]).searchsorted(own + windows["start"], "right")
        return np.asarray(begun > ended)


def within_blocks(
    windows: NDArray[Any], fragments: Fragments, longest: Indices, block_length: int, margin: int
) -> NDArray[Any]:
    """The part of each window in each of nhmmer's blocks, with that block's ends.

    A block has `block_length` bases of a record, and the profile's `longest` hit before those. A
    stretch has the blocks of its core.
    """
    offsets = fragments.residues.offsets
    own = offsets.searchsorted(windows["start"], "right") - 1
    loci, overlaps = fragments.loci[own], longest[windows["profile"]]
    strands = loci["strand"].astype(np.int64)
    origins = np.where(strands > 0, offsets[own] - loci["start"], offsets[own] + loci["stop"])
    starts, stops = np.sort(strands * ([windows["start"], windows["stop"]] - origins), axis=0)
    core_starts, core_stops = cuts.cores(loci, margin)
    firsts = np.maximum(starts, core_starts) // block_length
    lasts = (np.minimum(stops + overlaps, core_stops) - 1) // block_length
    counts = np.maximum(lasts + 1 - firsts, 0)
    rows, edges = np.arange(len(windows)).repeat(counts), spread(firsts, counts) * block_length
    ends = np.clip(
        [edges - overlaps[rows], edges + block_length], loci["start"][rows], loci["stop"][rows]
    )
    parts = np.empty(len(rows), BOUNDED)
    parts["floor"], parts["ceiling"] = np.sort(origins[rows] + strands[rows] * ends, axis=0)
    parts["profile"] = windows["profile"][rows]
    parts["start"] = np.maximum(windows["start"][rows], parts["floor"])
    parts["stop"] = np.minimum(windows["stop"][rows], parts["ceiling"])
    parts = parts[parts["start"] < parts["stop"]]
    return parts[np.lexsort([parts[key] for key in ("start", "ceiling", "floor", "profile")])]


def _in_pieces(windows: NDArray[Any], longest: Indices) -> NDArray[Any]:
    """As in nhmmer, a very long window is cut into pieces that overlap by the longest hit."""
    shifts = _LONGEST_WINDOW - np.minimum(longest[windows["profile"]], _LONGEST_WINDOW // 2)
    counts = 1 - np.minimum(windows["start"] + _LONGEST_WINDOW - windows["stop"], 0) // shifts
    pieces = windows.repeat(counts)
    pieces["start"] += spread(np.zeros_like(counts), counts) * shifts.repeat(counts)
    pieces["stop"] = np.minimum(pieces["stop"], pieces["start"] + _LONGEST_WINDOW)
    return pieces


def _share(bases: float, windows: NDArray[Any]) -> Floats:
    return np.asarray(np.minimum(bases / (windows["stop"] - windows["start"]), 1))


def _shares_around(profile: Plan7) -> NDArray[np.float32]:
    """For each row of the filter table, the shares of a longest hit that lie before and after it.

    As in nhmmer, both include the node's own insertion, and the share after also includes that of
    the node before. They are summed in float32, whose errors can move a window by a base.
    """
    opening, extending = profile.transitions[1:-1, [MI, II]].astype(float).clip(_TAIL_MASS, 0.999).T
    sizes = 1 + np.floor(np.log(_TAIL_MASS / opening) / np.log(extending))
    shares = np.array([0, *sizes / sizes.sum(), 0, 0], np.float32)
    return np.array([shares.cumsum()[1:], shares[::-1].cumsum()[:0:-1]])
