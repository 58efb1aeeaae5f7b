"""The filters' P-values as bars in their own units, and the pairs that clear them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import aligner
from profilehmm.aligner.filters.table import UNITS_PER_BIT, UNITS_PER_NAT
from profilehmm.aligner.statistics import LN2, gumbel_bits, null_nats
from profilehmm.hits.records import Costs, StageCost
from profilehmm.pipeline.options import PipelineOptions
from profilehmm.profiles.library import Library
from profilehmm.sequences.unaligned import Sequences


class FilterPValues(NamedTuple):
    """The shares of random sequences that pass each filter."""

    seed: float  # looser than the next: a seed sees a segment only to the nearest few residues
    ungapped: float
    gapped: float
    forward: float


_AS_HMMER = FilterPValues(0.15, 0.02, 1e-3, 1e-5)
_LOOSE = FilterPValues(0.15, 0.1, 5e-3, 3e-4)
# The last filter lets through an E-value that is asked for, in a search of this size or more. The
# real size is known only at the end, and in a smaller search the other filters stand in the way.
_SMALL_SEARCH = 1000

_GAPPED_SLACK = 1  # in the filters' units: bands see only some of the paths
_LOOP_NATS = 3  # HMMER's flat charge for the residues outside the profile


def shares_for(options: PipelineOptions) -> FilterPValues:
    """The filters align locally, so they underrate the faint whole domains of dual mode."""
    shares = _LOOSE if options["loose_filters"] or options["mode"] == "dual" else _AS_HMMER
    asked = min((options["evalue"] or 0) / _SMALL_SEARCH, 1)
    return shares._replace(forward=max(shares.forward, asked))


def filtered_pairs(
    library: Library, sequences: Sequences, shares: FilterPValues, weigh_bias: bool, costs: Costs
) -> NDArray[Any]:
    """The pairs that deserve Forward, in order of profile and sequence."""
    bars = sequence_bars(sequences.lengths)
    seeds = find_seeds(library, sequences, shares, 0, seed_bars(bars))
    costs.note("ungapped filter", len(library) * len(sequences), 0)
    return sift(library, sequences, bars, seeds, shares, np.inf if weigh_bias else 0.0, costs)


def seed_bars(bars: NDArray[Any]) -> NDArray[np.int64]:
    """How much higher a seed must score in a sequence that has each of these `sequence_bars`."""
    return np.asarray((bars["domain"] + bars["ungapped"]).round().clip(0, 127), np.int64)


def find_seeds(
    library: Library,
    sequences: Sequences,
    shares: FilterPValues,
    ours: Any,
    theirs: NDArray[np.int64],
) -> NDArray[np.int64]:
    """The `seed_bars` come with each profile (`ours`) or with each sequence (`theirs`)."""
    location, slope = library.calibrations[:, :2].T
    bars = _domain_bars(library) + gumbel_bits(shares.seed, location, slope) * UNITS_PER_BIT
    return aligner.find_seeds(
        library.filter_table,
        library.table_starts,
        np.floor(bars).astype(np.int64) + ours,
        library.alphabet.stop,
        sequences.codes,
        sequences.offsets,
        theirs.astype(np.int8),
    )


def diagonal_thresholds(library: Library, share: float) -> NDArray[np.int64]:
    """What nhmmer asks of an ungapped segment, as in a sequence as long as the longest hit."""
    ours, theirs = (
        _profile_bars(library, FilterPValues(*[share] * 4)),
        sequence_bars(library.max_lengths),
    )
    least = ours["domain"] + ours["ungapped"] + theirs["domain"] + theirs["ungapped"]
    return np.asarray(np.ceil(least).clip(1, 128), np.int64)


def sift(
    library: Library,
    sequences: Sequences,
    bars: NDArray[Any],
    seeds: NDArray[np.int64],
    shares: FilterPValues,
    biased_residues: float,
    costs: Costs,
) -> NDArray[Any]:
    """The pairs whose seeds lead far enough. At most so many residues' bias counts against one."""
    seeded, pairs = aligner.filter_pairs(
        library.filter_table,
        library.table_starts,
        _profile_bars(library, shares),
        aligner.composition_odds(library.compositions, library.alphabet),
        biased_residues,
        sequences.codes,
        sequences.offsets,
        bars,
        seeds,
    )
    costs.add({"ungapped filter": StageCost(0, seeded, 0)})  # counted as the seeds were read
    costs.note("gapped and bias filters", seeded, len(pairs))
    return pairs


def least_forward_nats(
    library: Library, pairs: NDArray[Any], shares: FilterPValues
) -> NDArray[Any]:
    """What Forward must exceed, over the plain null model, to pass the last filter."""
    location, slope = library.calibrations[pairs["profile"], 4:].T
    return np.asarray((location - np.log(shares.forward) / slope) * LN2 + pairs["filter_bias"])


def _domain_bars(library: Library) -> Any:
    nodes = library.lengths
    return np.round(np.log2(nodes * (nodes + 1) / 2) * UNITS_PER_BIT) + UNITS_PER_BIT


def _profile_bars(library: Library, shares: FilterPValues) -> NDArray[Any]:
    ungapped, gapped = library.calibrations[:, :2].T, library.calibrations[:, 2:4].T
    bars = np.empty(len(library), aligner.BARS)
    bars["domain"] = _domain_bars(library)
    bars["ungapped"] = gumbel_bits(shares.ungapped, *ungapped) * UNITS_PER_BIT
    bars["enough"] = gumbel_bits(shares.gapped, *ungapped) * UNITS_PER_BIT
    bars["gapped"] = gumbel_bits(shares.gapped, *gapped) * UNITS_PER_BIT - _GAPPED_SLACK
    return bars


def sequence_bars(lengths: NDArray[np.int64]) -> NDArray[Any]:
    """What a sequence of each length adds to each filter's bar."""
    bars = np.empty(len(lengths), aligner.BARS)
    bars["domain"] = move = np.round(np.log2(lengths / 3 + 1) * UNITS_PER_BIT)
    overhead = move + (_LOOP_NATS + null_nats(lengths)) * UNITS_PER_NAT
    bars["ungapped"] = bars["enough"] = bars["gapped"] = overhead
    return bars
