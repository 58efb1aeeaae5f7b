"""Runs the filters, with their P-values turned into score thresholds: F1, F2 and F3 (Eddy 2011)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import aligner
from profilehmm.aligner.filters.seeds import pack
from profilehmm.aligner.filters.table import (
    LOOP_NATS,
    UNITS_PER_BIT,
    UNITS_PER_NAT,
    domain_costs,
    move_costs,
)
from profilehmm.aligner.statistics import LN2, gumbel_bits, null_nats
from profilehmm.arrays import Indices
from profilehmm.hits.records import Costs, StageCost
from profilehmm.pipeline.options import PipelineOptions
from profilehmm.profiles.library import Library
from profilehmm.sequences.unaligned import Sequences


class FilterPValues(NamedTuple):
    """The share of random sequences that passes each filter."""

    seed: float  # looser than F1, because a seed's segment ends only at the end of a stride
    ungapped: float  # F1
    gapped: float  # F2
    forward: float  # F3

    @property
    def needs_seeds(self) -> bool:
        """Whether F1 is strict enough for seeds to save work. If not, HMMER's filters run alone."""
        return self.ungapped < _LOOSEST_SEEDED

    def given(self, options: PipelineOptions) -> "FilterPValues":
        """With the user's F1, F2 and F3. A seed's threshold moves by as many bits as F1's."""
        if options["filter_p_values"] is None:
            return self
        chosen = zip(options["filter_p_values"], self[1:], strict=True)
        ungapped, gapped, forward = (min(own or usual, 1) for own, usual in chosen)
        seeded = min(max(ungapped, _STRICTEST_UNGAPPED), _LOOSEST_SEEDED)
        seed = 1 - (1 - self.seed) ** (np.log1p(-seeded) / np.log1p(-self.ungapped))
        return FilterPValues(seed, ungapped, gapped, forward)


_AS_HMMER = FilterPValues(0.15, 0.02, 1e-3, 1e-5)
_LOOSE = FilterPValues(0.15, 0.1, 5e-3, 3e-4)
# F3 is loosened to pass the E-value that the user asks for, in a search of this size or more. The
# real size is known only at the end, and in a smaller search F1 and F2 are the limit.
_SMALL_SEARCH = 1000

_LOOSEST_SEEDED = 0.3
# A higher score may be the sum of many weak segments, which seeds and bands would miss. So stricter
# P-values than these are left to HMMER's own filters.
_STRICTEST_UNGAPPED, _STRICTEST_GAPPED = 3e-3, 3e-4
_GAPPED_SLACK = 1  # thirds of a bit; a band holds only some of the paths


def p_values_for(options: PipelineOptions) -> FilterPValues:
    """The P-values for a search. Dual mode gets looser ones, because the filters align locally."""
    if not options["filters"]:
        return FilterPValues(1, 1, 1, 1)
    if options["exact_filters"]:
        return _AS_HMMER.given(options)
    p_values = _LOOSE if options["loose_filters"] or options["mode"] == "dual" else _AS_HMMER
    asked = min((options["evalue"] or 0) / _SMALL_SEARCH, 1)
    return p_values._replace(forward=max(p_values.forward, asked))


def filtered_pairs(
    library: Library, sequences: Sequences, p_values: FilterPValues, weigh_bias: bool, costs: Costs
) -> NDArray[Any]:
    """The pairs that pass on to Forward, in order of profile and sequence."""
    thresholds = sequence_thresholds(sequences.lengths)
    seeds = find_seeds(library, sequences, p_values, 0, seed_thresholds(thresholds))
    costs.note("ungapped filter", len(library) * len(sequences), 0)
    return gapped_filter(
        library, sequences, thresholds, seeds, p_values, np.inf if weigh_bias else 0.0, costs
    )


def seed_thresholds(thresholds: NDArray[Any]) -> Indices:
    """The length-dependent part of a seed's threshold, from `sequence_thresholds`."""
    return np.asarray(
        (thresholds["domain"] + thresholds["ungapped"]).round().clip(0, 127), np.int64
    )


def find_seeds(
    library: Library,
    sequences: Sequences,
    p_values: FilterPValues,
    of_profiles: Any,
    of_sequences: Indices,
) -> Indices:
    """Run the ungapped filter. `seed_thresholds` are given by profile or by sequence."""
    location, slope = library.calibrations[:, :2].T
    thresholds = (
        domain_costs(library.lengths) + gumbel_bits(p_values.seed, location, slope) * UNITS_PER_BIT
    )
    return aligner.find_seeds(
        library.filter_table,
        library.table_starts,
        np.floor(thresholds).astype(np.int64) + of_profiles,
        library.alphabet.stop,
        sequences.codes,
        sequences.offsets,
        of_sequences.astype(np.int8),
    )


def ssv_thresholds(library: Library, p_value: float) -> Indices:
    """nhmmer's SSV thresholds, which are for a sequence as long as the profile's longest hit."""
    lengths = sequence_thresholds(library.max_lengths)
    least = domain_costs(library.lengths) + lengths["domain"] + lengths["ungapped"]
    least += gumbel_bits(p_value, *library.calibrations[:, :2].T) * UNITS_PER_BIT
    return np.asarray(np.ceil(least).clip(1, 128), np.int64)


def gapped_filter(
    library: Library,
    sequences: Sequences,
    thresholds: NDArray[Any],
    seeds: Indices,
    p_values: FilterPValues,
    biased_residues: float,
    costs: Costs,
) -> NDArray[Any]:
    """The pairs that pass the gapped filter. The bias of at most `biased_residues` counts."""
    odds = np.empty((len(library), library.alphabet.gap))
    rows = seeds.searchsorted(pack(np.arange(len(library)), 0, 0))
    has_seeds = np.diff(rows, append=len(seeds)) > 0
    odds[has_seeds] = aligner.composition_odds(library.compositions[has_seeds], library.alphabet)
    seeded, pairs = aligner.filter_pairs(
        library.filter_table,
        library.table_starts,
        _profile_thresholds(library, p_values),
        odds,
        biased_residues,
        sequences.codes,
        sequences.offsets,
        thresholds,
        seeds,
    )
    costs.add({"ungapped filter": StageCost(0, seeded, 0)})  # counted as the seeds were read
    costs.note("gapped and bias filters", seeded, len(pairs))
    return pairs


def least_forward_nats(
    library: Library, pairs: NDArray[Any], p_values: FilterPValues
) -> NDArray[Any]:
    """The Forward score that passes F3, without the null model's length term."""
    if p_values.forward == 1:
        return np.full(len(pairs), -np.inf)
    location, slope = library.calibrations[pairs["profile"], 4:].T
    return np.asarray((location - np.log(p_values.forward) / slope) * LN2 + pairs["filter_bias"])


def _profile_thresholds(library: Library, p_values: FilterPValues) -> NDArray[Any]:
    ungapped, gapped = library.calibrations[:, :2].T, library.calibrations[:, 2:4].T
    f1, f2 = max(p_values.ungapped, _STRICTEST_UNGAPPED), max(p_values.gapped, _STRICTEST_GAPPED)
    thresholds = np.empty(len(library), aligner.THRESHOLDS)
    thresholds["domain"] = domain_costs(library.lengths)
    thresholds["ungapped"] = gumbel_bits(f1, *ungapped) * UNITS_PER_BIT
    thresholds["enough"] = gumbel_bits(f2, *ungapped) * UNITS_PER_BIT
    thresholds["gapped"] = gumbel_bits(f2, *gapped) * UNITS_PER_BIT - _GAPPED_SLACK
    return thresholds


def sequence_thresholds(lengths: Indices) -> NDArray[Any]:
    """What a sequence of each length adds to each filter's threshold."""
    thresholds = np.empty(len(lengths), aligner.THRESHOLDS)
    thresholds["domain"] = move = move_costs(lengths)
    overhead = move + (LOOP_NATS + null_nats(lengths)) * UNITS_PER_NAT
    thresholds["ungapped"] = thresholds["enough"] = thresholds["gapped"] = overhead
    return thresholds
