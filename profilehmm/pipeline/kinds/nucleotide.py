"""The unit of work of a nucleotide search: DNA or RNA profiles against stretches of one strand."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.domains.nucleotide import find_hits, hit_scores
from profilehmm.aligner.statistics import null_nats
from profilehmm.hits.records import HIT, Costs
from profilehmm.pipeline.findings import Findings, located_domains
from profilehmm.pipeline.kinds.windows import filtered_windows
from profilehmm.pipeline.options import Stages
from profilehmm.profiles.library import Library
from profilehmm.sequences.unaligned import Sequences


def search_stretches(library: Library, stretches: Sequences, stages: Stages) -> Findings:
    """Each hit has one domain. Its `log_p` is for one base, so that E is P times the bases."""
    costs, profiles = Costs(), [*map(library.fetch, range(len(library)))]
    windows, starts, pairs = filtered_windows(library, profiles, stretches, stages, costs)
    if not len(pairs):
        return Findings.nothing(costs)
    pairs["least"] += null_nats(windows.lengths[pairs["sequence"]])
    envelopes, steps = find_hits(profiles, windows, pairs, stages.bias_correction, costs.note)

    owners, theirs = envelopes["profile"], pairs["sequence"][envelopes["pair"]]
    sequences = stretches.offsets.searchsorted(starts[theirs], "right") - 1
    origins = windows.offsets[theirs] - (starts[theirs] - stretches.offsets[sequences])
    domains, longest = located_domains(envelopes, steps, origins), library.max_lengths[owners]
    bits, domains["bias"] = hit_scores(envelopes, _sizes(domains), longest)
    domains["bits"] = bits
    # A window may expect several such hits. Were that capped at one, as a P-value is, any score
    # would look significant in a search of less than a window.
    location, slope = library.calibrations[owners, 4:].T
    domains["log_p"] = slope * (location - bits) - np.log(longest)

    hits = np.zeros(len(domains), HIT)
    hits["profile"], hits["sequence"] = owners, sequences
    hits[["bits", "bias", "log_p"]] = domains[["bits", "bias", "log_p"]]
    hits["expected"] = hits["regions"] = hits["domains"] = 1
    hits["first_domain"] = np.arange(len(hits))
    consensus = {index: profiles[index].consensus for index in np.unique(owners).tolist()}
    costs.note("scoring", len(envelopes), len(hits))
    return Findings(hits, domains, steps, consensus, costs)


def duplicates(hits: NDArray[Any], domains: NDArray[Any]) -> NDArray[np.bool_]:
    """Which hits repeat a better one, as overlapping envelopes and overlapping stretches can.

    By nhmmer's rule, two that share nodes are one if they share an end or most of either's bases.
    """
    own = domains[hits["first_domain"]]
    keys = (own["strand"], hits["sequence"], hits["profile"])
    left = np.lexsort((own["ali_to"], own["ali_from"], *keys))
    repeats = np.zeros(len(hits), bool)
    while True:
        one, other = own[left[:-1]], own[left[1:]]
        shared = np.minimum(one["ali_to"], other["ali_to"]) - other["ali_from"] + 1
        same = shared >= 0.95 * np.minimum(_sizes(one), _sizes(other))
        for end in ("ali_from", "ali_to"):
            same |= abs(one[end] - other[end]) <= 3
        same &= (one["hmm_from"] <= other["hmm_to"]) & (other["hmm_from"] <= one["hmm_to"])
        same &= np.all([np.diff(key[left]) == 0 for key in keys], axis=0)
        if not same.any():
            return repeats
        repeats[np.where(one["log_p"] <= other["log_p"], left[1:], left[:-1])[same]] = True
        left = left[~repeats[left]]


def _sizes(domains: NDArray[Any]) -> Any:
    return domains["ali_to"] - domains["ali_from"] + 1
