"""The unit of work: some profiles against one block of sequences, through every stage."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.domains import Domains, domain_scores, find_domains, sequence_scores
from profilehmm.aligner.records import STEP, all_pairs
from profilehmm.aligner.statistics import LN2, forward_log_p, null_nats
from profilehmm.model.hits import DOMAIN, HIT
from profilehmm.model.library import Library
from profilehmm.model.sequences import Sequences
from profilehmm.pipeline import filters
from profilehmm.pipeline.costs import Costs
from profilehmm.pipeline.stages import Stages


class Findings(NamedTuple):
    """Hits that have no verdict yet. Their indices count within this unit of work."""

    hits: NDArray[Any]
    domains: NDArray[Any]
    steps: NDArray[Any]
    consensus: dict[int, str]
    costs: Costs


def search_block(
    library: Library, sequences: Sequences, stages: Stages, least_bits: NDArray[np.float64]
) -> Findings:
    """`least_bits` says, for each profile, below what score a hit could never be reported."""
    costs = Costs()
    if stages.filters:
        shares = filters.shares_for(stages)
        pairs = filters.filtered_pairs(library, sequences, shares, stages.bias_filter, costs)
        pairs["least"] = filters.least_forward_nats(library, pairs, shares)
    else:
        pairs = all_pairs(len(library), sequences.lengths)
    if not len(pairs):
        return Findings(np.empty(0, HIT), np.empty(0, DOMAIN), np.empty(0, STEP), {}, costs)
    lengths = sequences.lengths[pairs["sequence"]]
    # No correction raises a score above the plain Forward score.
    pairs["least"] = np.maximum(pairs["least"], least_bits[pairs["profile"]] * LN2 - 1e-3)
    pairs["least"] += null_nats(lengths)

    needed, pairs["profile"] = np.unique(pairs["profile"], return_inverse=True)
    profiles = [library.fetch(index) for index in needed.tolist()]
    found = find_domains(profiles, sequences, pairs, align=True, mode=stages.mode, note=costs.note)
    pairs["profile"] = needed[pairs["profile"]]
    hits = _hits(library, pairs, lengths, found, stages.bias_correction)
    domains = _domains(library, sequences, pairs, found, stages.bias_correction)
    consensus = {int(index): p.consensus for index, p in zip(needed, profiles, strict=True)}
    costs.note("scoring", len(found.envelopes), len(hits))
    return Findings(hits, domains, found.steps, consensus, costs)


def _hits(
    library: Library, pairs: NDArray[Any], lengths: NDArray[Any], found: Domains, correct_bias: bool
) -> NDArray[Any]:
    regions, envelopes = found.regions, found.envelopes
    before, after = envelopes[:-1], envelopes[1:]
    overlapping = (after["region"] == before["region"]) & (after["start"] < before["stop"])
    hits = np.zeros(len(pairs), HIT)
    for name in ("profile", "sequence", "expected"):
        hits[name] = pairs[name]
    hits["regions"] = np.bincount(regions["pair"], None, len(pairs))
    hits["sampled"] = np.bincount(regions["pair"], regions["sampled"], len(pairs))
    hits["overlaps"] = np.bincount(after["pair"], overlapping, len(pairs))
    hits["domains"] = np.bincount(envelopes["pair"], None, len(pairs))
    hits["first_domain"] = np.cumsum(hits["domains"]) - hits["domains"]
    bits, hits["bias"] = sequence_scores(pairs, lengths, found, correct_bias)
    hits["bits"] = bits
    hits["log_p"] = forward_log_p(bits, *library.calibrations[pairs["profile"], 4:].T)
    return hits[hits["domains"] > 0]


def _domains(
    library: Library,
    sequences: Sequences,
    pairs: NDArray[Any],
    found: Domains,
    correct_bias: bool,
) -> NDArray[Any]:
    envelopes, nodes = found.envelopes, found.steps["node"]
    owners = pairs[envelopes["pair"]]
    origins = sequences.offsets[owners["sequence"]]
    domains = np.zeros(len(envelopes), DOMAIN)
    bits, domains["bias"] = domain_scores(envelopes, correct_bias)
    domains["bits"], domains["accuracy"] = bits, envelopes["accuracy"]
    domains["log_p"] = forward_log_p(bits, *library.calibrations[owners["profile"], 4:].T)
    domains["env_from"] = envelopes["start"] - origins + 1
    domains["env_to"] = envelopes["stop"] - origins
    matched, steps_from = np.flatnonzero(nodes > 0), envelopes["first_step"]
    first = matched[np.searchsorted(matched, steps_from)]
    last = matched[
        np.searchsorted(matched, steps_from + envelopes["stop"] - envelopes["start"]) - 1
    ]
    domains["first_step"], domains["hmm_from"], domains["hmm_to"] = first, nodes[first], nodes[last]
    domains["ali_from"] = domains["env_from"] + first - steps_from
    domains["ali_to"] = domains["env_from"] + last - steps_from
    return domains
