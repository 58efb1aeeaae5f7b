"""The hits of a search query by query, in the order that HMMER lists them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from profilehmm.arrays import Indices, pick
from profilehmm.hits.hits import Hits, without_rows
from profilehmm.hits.stored import Part, StoredHits
from profilehmm.io.text import one_words
from profilehmm.sequences.msa import MSA


class Queries(NamedTuple):
    """A run of queries, with all their reported hits."""

    found: Hits
    numbers: range  # among the families of `found` or, in a scan, among its sequences

    @property
    def bounds(self) -> Indices:
        """The row at which each query's hits start, and then the total."""
        edges = np.arange(self.numbers.start, self.numbers.stop + 1)
        return self.found.hits[self.found.query].searchsorted(edges)

    def rows(self) -> Iterator[tuple[int, slice]]:
        """Each query's number, with the rows of its hits."""
        spans = (slice(*ends) for ends in pairwise(self.bounds.tolist()))
        return zip(self.numbers, spans, strict=True)

    def each(self) -> Iterator[Queries]:
        """Each query by itself, where the queries are profiles."""
        for number, rows in self.rows():
            yield Queries(Part.of(self.found).cut(rows).like(self.found), range(number, number + 1))

    def alignment(self) -> tuple[MSA, list[str]]:
        """A lone query's included domains as `-A` has them, and the accessions of the rows."""
        domains, families = self.found.domains.copy(), self.found.families
        domains["included"] = domains["significant"]  # in HMMER, even if they are not reported
        found, [number] = replace(self.found, domains=domains, weak=False), self.numbers
        if (msa := next(found.to_alignments(), None)) is None:
            msa = without_rows(
                found.alphabet, int(families.lengths[number]), families.names[number]
            )
        sources = found.sequences.take(found.hits["sequence"][found.shown.owners])
        about = zip(sources.descriptions, sources.names, strict=True)
        descriptions = [f"[subseq from] {text or name}" for text, name in about]
        return replace(msa, descriptions=descriptions), list(sources.accessions)


def by_query(stored: StoredHits, by_score: bool) -> Iterator[Queries]:
    """Every query in turn, with names of one word. Only a few queries' hits are in memory."""
    families = stored.first.families._replace(names=one_words(stored.first.families.names))
    for found, numbers in stored.showing(weak=True, resolve="none").by_query():
        sequences = found.sequences._replace(names=one_words(list(found.sequences.names)))
        found = replace(found, families=families, sequences=sequences)
        order = ranked(
            found, np.arange(len(found.hits)), found.hits["first_domain"], by_score, True
        )
        found = replace(found, hits=found.hits.take(order), domain_sizes=found.domain_sizes[order])
        yield Queries(found, numbers)


def ranked(found: Hits, hits: Indices, domains: Indices, by_score: bool, whole: bool) -> Indices:
    """The order of these hits, by their `whole` scores or by those of these `domains` of theirs.

    HMMER ranks by score if inclusion is by score, and else by P-value. Ties go by the target's
    name, and then by strand and position.
    """
    scored = found.hits.take(hits) if whole else found.domains.take(domains)
    keys = -scored["bits"] if by_score else scored["log_p"], found.hits[found.query][hits]
    order = np.lexsort(keys)
    is_tie = np.all([key[order[1:]] == key[order[:-1]] for key in keys], axis=0)
    tied = order[np.append(is_tie, False) | np.append(False, is_tie)] if is_tie.any() else order[:0]
    names, side = found.sequences.names, "sequence"
    if found.query == "sequence":
        names, side = found.families.names, "profile"
    name_ranks = np.zeros(len(hits), np.int64)
    name_ranks[tied] = np.unique(pick(names, found.hits[side][hits[tied]]), return_inverse=True)[1]
    places = found.domains["ali_from"][domains], -found.domains["strand"][domains]
    return np.lexsort((*places, name_ranks, *keys))
