"""The filters' P-values as bars in their own units, and the pairs that clear them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import aligner
from profilehmm.aligner.scores import UNITS_PER_BIT, UNITS_PER_NAT
from profilehmm.aligner.statistics import LN2, gumbel_bits, null_nats
from profilehmm.model.hits import StageCost
from profilehmm.model.library import Library
from profilehmm.model.sequences import Sequences
from profilehmm.pipeline.costs import Costs

# HMMER's shares of random sequences that pass each filter.
UNGAPPED_P, GAPPED_P, FORWARD_P = 0.02, 1e-3, 1e-5

# Seeds see a segment only to the nearest few residues, and bands only some of the paths.
_SEED_P = 0.06
_GAPPED_SLACK = 1  # in the filters' units
_LOOP_NATS = 3  # HMMER's flat charge for the residues outside the profile


def filtered_pairs(
    library: Library, sequences: Sequences, weigh_bias: bool, costs: Costs
) -> NDArray[Any]:
    """The pairs that deserve Forward, in order of profile and sequence."""
    ours, theirs = _profile_bars(library), _sequence_bars(sequences.lengths)
    location, slope = library.calibrations[:, :2].T
    seed_bars = ours["domain"] + gumbel_bits(_SEED_P, location, slope) * UNITS_PER_BIT
    seeds = aligner.find_seeds(
        library.tape,
        library.tape_starts,
        np.floor(seed_bars).astype(np.int64),
        library.alphabet.stop,
        sequences.codes,
        sequences.offsets,
        (theirs["domain"] + theirs["ungapped"]).round().clip(0, 127).astype(np.int8),
    )
    costs.note("ungapped filter", len(library) * len(sequences), 0)
    seeded, pairs = aligner.filter_pairs(
        library.tape,
        library.tape_starts,
        ours,
        aligner.composition_odds(library.compositions, library.alphabet),
        weigh_bias,
        sequences.codes,
        sequences.offsets,
        theirs,
        seeds,
    )
    costs.add({"ungapped filter": StageCost(0, seeded, 0)})  # counted as the seeds were read
    costs.note("gapped and bias filters", seeded, len(pairs))
    return pairs


def least_forward_nats(library: Library, pairs: NDArray[Any]) -> NDArray[np.float64]:
    """What Forward must exceed, over the plain null model, to pass the last filter."""
    location, slope = library.calibrations[pairs["profile"], 4:].T
    return np.asarray((location - np.log(FORWARD_P) / slope) * LN2 + pairs["filter_bias"])


def _profile_bars(library: Library) -> NDArray[Any]:
    ungapped, gapped = library.calibrations[:, :2].T, library.calibrations[:, 2:4].T
    nodes, bars = library.lengths, np.empty(len(library), aligner.BARS)
    bars["domain"] = np.round(np.log2(nodes * (nodes + 1) / 2) * UNITS_PER_BIT) + UNITS_PER_BIT
    bars["ungapped"] = gumbel_bits(UNGAPPED_P, *ungapped) * UNITS_PER_BIT
    bars["enough"] = gumbel_bits(GAPPED_P, *ungapped) * UNITS_PER_BIT
    bars["gapped"] = gumbel_bits(GAPPED_P, *gapped) * UNITS_PER_BIT - _GAPPED_SLACK
    return bars


def _sequence_bars(lengths: NDArray[np.int64]) -> NDArray[Any]:
    bars = np.empty(len(lengths), aligner.BARS)
    bars["domain"] = move = np.round(np.log2(lengths / 3 + 1) * UNITS_PER_BIT)
    overhead = move + (_LOOP_NATS + null_nats(lengths)) * UNITS_PER_NAT
    bars["ungapped"] = bars["enough"] = bars["gapped"] = overhead
    return bars
