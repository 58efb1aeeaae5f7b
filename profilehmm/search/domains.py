"""From pairs to their domains, and from those to the bias-corrected scores."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import aligner
from profilehmm.aligner.records import STEP
from profilehmm.aligner.statistics import LN2, null_nats
from profilehmm.model.profile import Profile
from profilehmm.model.sequences import Sequences
from profilehmm.search.costs import Costs

_NULL2_PRIOR_NATS = math.log(1 / 256)


class Domains(NamedTuple):
    regions: NDArray[Any]
    envelopes: NDArray[Any]
    steps: NDArray[Any]


class Scores(NamedTuple):
    bits: NDArray[np.float64]
    bias: NDArray[np.float64]  # the bits that the correction took off


def find_domains(
    profiles: list[Profile],
    sequences: Sequences,
    pairs: NDArray[Any],
    costs: Costs,
    *,
    align: bool,
    background: NDArray[Any] | None = None,
) -> Domains:
    """Fills in each pair's Forward score, and analyses those that exceed their `least`."""
    tables, members = aligner.local_odds(profiles, background), sequences.alphabet.members
    costs.note("loading profiles", len(profiles), len(profiles))
    regions = aligner.find_regions(tables, sequences.codes, sequences.offsets, pairs)
    costs.note("Forward and Backward", len(pairs), len(regions))
    envelopes = aligner.split_regions(tables, members, sequences.codes, regions)
    costs.note("splitting regions", len(regions), len(envelopes))
    if not len(envelopes):
        return Domains(regions, envelopes, np.empty(0, STEP))
    steps = aligner.score_envelopes(tables, members, sequences.codes, envelopes, align)
    whole = envelopes[envelopes["sampled"] == 0]
    regions["bias"][whole["region"]] = whole["bias"]
    found = envelopes[np.isfinite(envelopes["forward"])]
    costs.note("aligning domains", len(envelopes), len(found))
    return Domains(regions, found, steps)


def domain_scores(envelopes: NDArray[Any], correct_bias: bool) -> Scores:
    nats = envelopes["forward"] + _flanks_nats(envelopes["length"], _sizes(envelopes))
    return _corrected(nats, envelopes["bias"], envelopes["length"], correct_bias)


def sequence_scores(
    pairs: NDArray[Any], lengths: NDArray[np.int64], domains: Domains, correct_bias: bool
) -> Scores:
    """Forward over the whole sequence or, if that is better, the sum of its unbiased domains."""

    def summed(spans: NDArray[Any], values: NDArray[Any] | None) -> NDArray[Any]:
        return np.bincount(spans["pair"], values, len(pairs))

    regions, envelopes = domains.regions, domains.envelopes
    whole = _corrected(pairs["forward"], summed(regions, regions["bias"]), lengths, correct_bias)
    sound = envelopes[envelopes["forward"] > envelopes["bias"] * correct_bias]
    nats = summed(sound, sound["forward"]) + _flanks_nats(lengths, summed(sound, _sizes(sound)))
    parts = _corrected(nats, summed(sound, sound["bias"]), lengths, correct_bias)
    better = (summed(sound, None) > 0) & (parts.bits > whole.bits)
    return Scores(*np.where(better, parts, whole))


def _sizes(spans: NDArray[Any]) -> Any:
    return spans["stop"] - spans["start"]


def _flanks_nats(lengths: NDArray[Any], in_domains: NDArray[Any]) -> Any:
    return (in_domains - lengths) * np.log1p(3 / lengths)


def _corrected(nats: Any, bias_nats: Any, lengths: NDArray[Any], correct_bias: bool) -> Scores:
    penalty = np.logaddexp(0, _NULL2_PRIOR_NATS + bias_nats) * correct_bias
    return Scores((nats - null_nats(lengths) - penalty) / LN2, penalty / LN2)
