"""The end of a search, when its size is known: E-values, verdicts and order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.model.hits import Query
from profilehmm.model.library import Library
from profilehmm.model.spans import spread
from profilehmm.pipeline.thresholds import DOMAIN, SEQUENCE, Thresholds


def rank(
    hits: NDArray[Any],
    domains: NDArray[Any],
    library: Library,
    thresholds: Thresholds,
    query: Query,
    search_size: float,
) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """The reported hits in order, and each one's domZ. The domains get their verdicts in place."""
    rules = {
        "reported": thresholds.reporting,
        "included": thresholds.inclusion,
        "significant": thresholds.significance,
    }
    for verdict, rule in rules.items():
        hits[verdict] = rule(library, SEQUENCE).passes(hits, hits["profile"], search_size)
    hits = hits[hits["reported"]]
    target = "profile" if query == "sequence" else "sequence"
    hits = hits[np.lexsort((hits[target], -hits["bits"], hits["log_p"], hits[query]))]

    _, counts = np.unique(hits[query], return_counts=True)
    domain_sizes = np.repeat(counts, counts).astype(float)
    if thresholds.domain_size:
        domain_sizes[:] = thresholds.domain_size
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
