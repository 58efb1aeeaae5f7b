"""The unit of work: some profiles against one block of sequences, through every stage."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.domains import (
    Domains,
    aligned_ends,
    domain_scores,
    find_domains,
    sequence_scores,
)
from profilehmm.aligner.records import STEP, all_pairs
from profilehmm.aligner.statistics import LN2, forward_log_p, null_nats
from profilehmm.hits.records import DOMAIN, HIT, Costs, taken
from profilehmm.pipeline import filters
from profilehmm.pipeline.stages import Stages
from profilehmm.profiles.library import Library
from profilehmm.sequences.unaligned import Sequences


class Findings(NamedTuple):
    """Hits that have no verdict yet. Their indices count within this unit of work."""

    hits: NDArray[Any]
    domains: NDArray[Any]
    steps: NDArray[Any]
    consensus: dict[int, str]
    costs: Costs

    @classmethod
    def nothing(cls, costs: Costs) -> "Findings":
        return cls(np.empty(0, HIT), np.empty(0, DOMAIN), np.empty(0, STEP), {}, costs)

    def only(self, kept: NDArray[np.bool_]) -> "Findings":
        """Some of the hits, with no domains or steps but their own."""
        hits, domains, steps = taken(self, kept)
        return self._replace(hits=hits, domains=domains, steps=steps)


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
        return Findings.nothing(costs)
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
    library: Library,
    pairs: NDArray[Any],
    lengths: NDArray[Any],
    found: Domains,
    bias_correction: bool,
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
    bits, hits["bias"] = sequence_scores(pairs, lengths, found, bias_correction)
    hits["bits"] = bits
    hits["log_p"] = forward_log_p(bits, *library.calibrations[pairs["profile"], 4:].T)
    return hits[hits["domains"] > 0]


def _domains(
    library: Library,
    sequences: Sequences,
    pairs: NDArray[Any],
    found: Domains,
    bias_correction: bool,
) -> NDArray[Any]:
    owners = pairs[found.envelopes["pair"]]
    domains = located_domains(found.envelopes, found.steps, sequences.offsets[owners["sequence"]])
    bits, domains["bias"] = domain_scores(found.envelopes, bias_correction)
    domains["bits"] = bits
    domains["log_p"] = forward_log_p(bits, *library.calibrations[owners["profile"], 4:].T)
    return domains


def located_domains(
    envelopes: NDArray[Any], steps: NDArray[Any], origins: NDArray[np.int64]
) -> NDArray[Any]:
    """Domains without scores. `origins` says where in the codes each one's sequence starts."""
    domains, (first, last) = np.zeros(len(envelopes), DOMAIN), aligned_ends(envelopes, steps)
    domains["env_from"] = envelopes["start"] - origins + 1
    domains["env_to"], domains["accuracy"] = envelopes["stop"] - origins, envelopes["accuracy"]
    domains["ali_from"], domains["ali_to"] = domains["env_from"] + (first, last)
    domains["first_step"], domains["steps"] = envelopes["first_step"] + first, last - first + 1
    domains["hmm_from"], domains["hmm_to"] = steps["node"][envelopes["first_step"] + (first, last)]
    return domains
