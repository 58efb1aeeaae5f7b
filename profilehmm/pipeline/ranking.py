"""The end of a search, when its size is known: thresholds and order, as in HMMER's `p7_tophits`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, Mask, spread
from profilehmm.hits.hits import Query
from profilehmm.hits.records import KINDS, rank_keys
from profilehmm.hits.stored import Part
from profilehmm.pipeline.kinds.base import Kind
from profilehmm.pipeline.thresholds import DOMAIN_LEVEL, SEQUENCE_LEVEL, Thresholds
from profilehmm.profiles.library import Library


class Ranking:
    """Ranks the parts of a search. If the queries are profiles, first `count` all the parts."""

    def __init__(self, library: Library, query: Query, kind: Kind, size: float) -> None:
        thresholds = Thresholds(kind.options)
        self._query, self._kind, self._size = query, kind, size
        self._domain_size = kind.options["domain_size"]
        rules = {
            "reported": thresholds.reporting,
            "included": thresholds.inclusion,
            "significant": thresholds.significance,
        }
        self._for_hits, self._for_domains = (
            {flag: rule(library, level) for flag, rule in rules.items()}
            for level in (SEQUENCE_LEVEL, DOMAIN_LEVEL)
        )
        self._reported = np.zeros(len(library), np.int64)

    def count(self, parts: Iterable[Part]) -> None:
        """Count each family's reported hits over all parts, which gives its domZ."""
        for hits, domains, *_ in parts:
            passes = self._for_hits["reported"].passes_hits(hits, domains, self._size)
            self._reported += np.bincount(hits["profile"][passes], minlength=len(self._reported))

    def rank(self, part: Part, sizes: Indices) -> Part:
        """The reported hits in order, with their domZ. The domains' flags are set in place.

        `sizes` says how many comparisons each sequence stands for.
        """
        hits, domains, traits = part.hits, part.domains, KINDS[self._kind.name]
        if self._query == "sequence" and traits.has_strands:  # so that Z counts only families
            hits["log_p"] += np.log(sizes[hits["sequence"]])
            domains["log_p"] += np.log(sizes[hits["sequence"]]).repeat(hits["domains"])
        for flag, threshold in self._for_hits.items():
            hits[flag] = threshold.passes_hits(hits, domains, self._size)
        hits = hits.compress(hits["reported"])  # for records, much faster than indexing
        hits = hits.compress(~self._kind.duplicates(hits, domains))
        hits = hits.take(np.lexsort(rank_keys(hits, domains, part.sequences.numbers, self._query)))

        if traits.hit_is_domain:
            for flag in self._for_hits:
                domains[flag][hits["first_domain"]] = hits[flag]
            return part._replace(hits=hits, domain_sizes=np.full(len(hits), float(self._size)))
        counts = self._reported if self._query == "profile" else np.bincount(hits["sequence"])
        domain_sizes = counts[hits[self._query]].astype(float)
        if self._domain_size:
            domain_sizes[:] = self._domain_size
        if self._query == "sequence":
            domain_sizes /= sizes[hits["sequence"]]
        self._flag_domains(hits, domains, domain_sizes)
        return part._replace(hits=hits, domain_sizes=domain_sizes)

    def _flag_domains(self, hits: NDArray[Any], domains: NDArray[Any], sizes: Any) -> None:
        owners = np.repeat(np.arange(len(hits)), hits["domains"])
        places = spread(hits["first_domain"], hits["domains"])
        own, profiles = domains.take(places), hits["profile"][owners]
        eligible = hits["domains"][owners] == 1
        eligible[~eligible] = ~_repeats_a_better_one(own.compress(~eligible), owners[~eligible])
        for flag, threshold in self._for_domains.items():
            passes = threshold.passes(own, profiles, sizes[owners])
            domains[flag][places] = passes & eligible & hits[flag][owners]
        # HMMER counts a domain as significant even if --domE or --domT hides it.
        domains["included"][places] &= domains["reported"][places]


def _repeats_a_better_one(domains: NDArray[Any], owners: NDArray[Any]) -> Mask:
    """Which domains have the ends of a better one, as overlapping envelopes can give."""
    keys = (domains["ali_to"], domains["ali_from"], owners)
    order = np.lexsort((-domains["bits"], *keys))
    repeats = np.zeros(len(domains), bool)
    repeats[order[1:]] = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
    return repeats
