"""The end of a search, when its size is known: E-values, verdicts and order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.model.hits import Hits
from profilehmm.model.library import Library
from profilehmm.model.spans import Indices, spread
from profilehmm.pipeline.nucleotide import duplicates
from profilehmm.pipeline.thresholds import DOMAIN, SEQUENCE, Thresholds


def rank(
    found: Hits, sizes: Indices, library: Library, thresholds: Thresholds
) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """The reported hits in order, and each one's domZ. The domains get their verdicts in place.

    `sizes` says how many comparisons each sequence stands for.
    """
    hits, domains, query = found.hits, found.domains, found.query
    if query == "sequence" and found.kind != "protein":  # so that Z counts only the families
        hits["log_p"] += np.log(sizes[hits["sequence"]])
        domains["log_p"] += np.log(sizes[hits["sequence"]]).repeat(hits["domains"])
    rules = {
        "reported": thresholds.reporting,
        "included": thresholds.inclusion,
        "significant": thresholds.significance,
    }
    for verdict, rule in rules.items():
        hits[verdict] = rule(library, SEQUENCE).passes(hits, hits["profile"], found.search_size)
    hits = hits[hits["reported"]]
    if found.kind == "nucleotide":
        hits = hits[~duplicates(hits, domains)]
    place = (domains[name][hits["first_domain"]] for name in ("strand", "ali_from"))
    target = "profile" if query == "sequence" else "sequence"
    hits = hits[np.lexsort((*place, hits[target], -hits["bits"], hits["log_p"], hits[query]))]

    if found.kind == "nucleotide":  # a hit is its one domain
        for verdict in rules:
            domains[verdict][hits["first_domain"]] = hits[verdict]
        return hits, np.full(len(hits), float(found.search_size))
    _, counts = np.unique(hits[query], return_counts=True)
    domain_sizes = np.repeat(counts, counts).astype(float)
    if thresholds.domain_size:
        domain_sizes[:] = thresholds.domain_size
    if query == "sequence":
        domain_sizes /= sizes[hits["sequence"]]
    owners = np.repeat(np.arange(len(hits)), hits["domains"])
    places = spread(hits["first_domain"], hits["domains"])
    theirs, profiles = domains[places], hits["profile"][owners]
    eligible = ~_repeats_a_better_one(theirs, owners)
    for verdict, rule in rules.items():
        passes = rule(library, DOMAIN).passes(theirs, profiles, domain_sizes[owners])
        domains[verdict][places] = passes = passes & eligible & hits[verdict][owners]
        if verdict == "reported":
            eligible = passes
    return hits, domain_sizes


def _repeats_a_better_one(domains: NDArray[Any], owners: NDArray[Any]) -> NDArray[np.bool_]:
    """Overlapping envelopes can give one alignment twice."""
    keys = (domains["ali_to"], domains["ali_from"], owners)
    order = np.lexsort((-domains["bits"], *keys))
    repeats = np.zeros(len(domains), bool)
    repeats[order[1:]] = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
    return repeats
