"""The filters of a nucleotide search, which judge windows around seeds and not whole sequences."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.seeds import NODE_BITS, POSITION_BITS, PROFILE_SHIFT
from profilehmm.model.library import Library
from profilehmm.model.profile import II, MI, Profile
from profilehmm.model.sequences import Sequences
from profilehmm.model.spans import Indices, gathered
from profilehmm.pipeline import filters
from profilehmm.pipeline.costs import Costs
from profilehmm.pipeline.filters import Shares
from profilehmm.pipeline.stages import Stages

# About nhmmer's shares with filters on and off, and the most bases whose bias a filter counts.
_SHARES = {True: Shares(0.05, 0.03, 3e-3, 3e-5), False: Shares(0.6, 0.3, 0.9999, 1)}
_BIASED_IN_SIEVE, _BIASED_IN_FORWARD = 240.0, 1000
_RARELY = 1e-7  # how often an insertion is longer than a window allows for
_SPARE = 0.06  # of the longest hit, on each side of a seed; windows then match nhmmer's best


class Windows(NamedTuple):
    residues: Sequences
    starts: Indices  # in the codes that they were cut from
    pairs: NDArray[Any]  # of a profile and one of the windows


def filtered_windows(
    library: Library,
    profiles: Sequence[Profile],
    sequences: Sequences,
    stages: Stages,
    costs: Costs,
) -> Windows:
    """The windows that deserve Forward, with what it must exceed over the plain null model."""
    shares = _SHARES[stages.filters]
    ours = filters.seed_bars(filters.sequence_bars(library.max_lengths))
    seeds = filters.find_seeds(library, sequences, shares, ours, np.zeros(len(sequences), np.int64))
    costs.note("ungapped filter", len(library) * len(sequences), 0)
    starts, stops, seeds = _around(seeds, library, profiles, sequences.offsets)
    windows = Sequences.unnamed(sequences.alphabet, *gathered(sequences.codes, starts, stops))
    biased = _BIASED_IN_SIEVE * (stages.filters and stages.bias_filter)
    bars = filters.sequence_bars(windows.lengths)
    pairs = filters.sift(library, windows, bars, seeds, shares, biased, costs)
    pairs["filter_bias"] *= np.minimum(_BIASED_IN_FORWARD / windows.lengths[pairs["sequence"]], 1)
    pairs["least"] = filters.least_forward_nats(library, pairs, shares)
    return Windows(windows, starts, pairs)


def _around(
    seeds: Indices, library: Library, profiles: Sequence[Profile], offsets: Indices
) -> tuple[Indices, Indices, Indices]:
    """Each profile's windows, merged where they overlap; and the seeds, were those end to end."""
    owners, nodes = seeds >> PROFILE_SHIFT, seeds & (1 << NODE_BITS) - 1
    positions = seeds >> NODE_BITS & (1 << POSITION_BITS) - 1
    behind = np.concatenate([*map(_shares_behind, profiles)])[library.tape_starts[owners] + nodes]
    longest, sequences = library.max_lengths[owners], offsets.searchsorted(positions, "right") - 1
    starts = np.maximum(positions - (longest * (_SPARE + behind)).astype(int), offsets[sequences])
    stops = positions + 1 + (longest * (_SPARE + 1 - behind)).astype(int)
    stops = np.minimum(stops, offsets[sequences + 1])

    apart = owners << POSITION_BITS  # keeps the windows of two profiles from merging
    earliest = np.minimum.accumulate((apart + starts)[::-1])[::-1]
    furthest = np.maximum.accumulate(np.append(-1, apart + stops))
    is_first = earliest >= furthest[:-1]
    firsts, windows = np.flatnonzero(is_first), is_first.cumsum() - 1
    starts = earliest[firsts] - apart[firsts]
    stops = furthest[np.append(firsts, len(seeds))[1:]] - apart[firsts]
    shifts = (stops - starts).cumsum() - stops
    return starts, stops, seeds + (shifts[windows] << NODE_BITS)


def _shares_behind(profile: Profile) -> NDArray[np.float64]:
    """For each row of its filter table, the share of a longest hit that lies up to that node."""
    opening, extending = profile.transitions[1:, [MI, II]].astype(float).clip(_RARELY, 0.999).T
    reach = np.cumsum([*(1 + np.log(_RARELY / opening) / np.log(extending)), 0])
    return np.asarray(reach / reach[-1])
