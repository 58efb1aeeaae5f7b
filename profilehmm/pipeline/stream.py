"""A whole search: blocks of sequences in, units of work shared out, ranked hits out."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from profilehmm.io.shelf import Shelf
from profilehmm.io.stored_hits import Part, StoredHits
from profilehmm.model.hits import FamilyColumns, Hits, Query, SequenceColumns
from profilehmm.model.sequences import Sequences
from profilehmm.model.spans import Indices
from profilehmm.pipeline import work
from profilehmm.pipeline.block import Findings
from profilehmm.pipeline.costs import Costs
from profilehmm.pipeline.job import Job, Unit
from profilehmm.pipeline.ledger import Arrival, Ledger
from profilehmm.pipeline.ranking import Ranking
from profilehmm.pipeline.thresholds import Thresholds
from profilehmm.threads import in_order

if TYPE_CHECKING:
    from profilehmm.pipeline.cluster import Cluster

Progress = Callable[[float], None]  # told how many more residues' worth of work is done


class Search:
    """The result does not depend on the blocks' sizes, or on who does the work."""

    def __init__(self, job: Job, query: Query, thresholds: Thresholds, progress: Progress) -> None:
        thresholds.warn_of_missing_cutoffs(job.library)
        self._job, self._query, self._thresholds, self._progress = job, query, thresholds, progress
        size = thresholds.search_size or (len(job.library) if query == "sequence" else None)
        if size and query == "profile" and job.reading.kind == "nucleotide":
            size *= 2e6 if job.reading.strand == "both" else 1e6  # from megabases of one strand
        self._given_size, self._size_so_far = size, 0
        self._ahead = deque[
            Arrival | float
        ]()  # each block, and then the worth of each of its units
        self._costs, self._consensus = Costs(), dict[int, str]()

    def run(
        self, blocks: Iterable[Sequences], cpu: int | None, cluster: Cluster | None, in_parts: bool
    ) -> StoredHits:
        job, units = self._job, self._units(blocks, cluster)
        results = cluster.search(job, units) if cluster else in_order(job.search, units, cpu)
        with closing(results):
            parts = self._parts(results, in_parts)
            first = next(parts)
            # A scan's parts owe nothing to each other, and are ranked while the search goes on.
            rest = Shelf(parts) if self._query == "profile" else parts
            size = self._given_size or max(self._size_so_far, 1)
            ranking = Ranking(job.library, self._thresholds, self._query, job.reading.kind, size)
            if self._query == "profile":
                ranking.count(part for part, _ in chain([first], rest))
            ranked = Shelf(ranking.rank(*unranked) for unranked in rest)
        return StoredHits(self._hits(ranking.rank(*first), size), ranked)

    def _units(self, blocks: Iterable[Sequences], cluster: Cluster | None) -> Iterator[Unit]:
        library, reading = self._job.library, self._job.reading
        windows = library.max_lengths if reading.kind == "nucleotide" else 1
        cut, first = cluster.cut if cluster else work.units, 0
        for block, fragments in reading.fragments(blocks):
            residues, loci = fragments
            sizes, numbers = reading.sizes(loci), first + 1 + np.arange(len(block))
            sequences = SequenceColumns(block.names, block.descriptions, block.lengths, numbers)
            totals = np.bincount(loci["sequence"], sizes, len(block)).astype(np.int64)
            self._ahead.append(Arrival(sequences, totals, block.unfinished))
            self._size_so_far += int(sizes.sum())
            loci["sequence"] += first
            first += 0 if block.unfinished else len(block)
            if not len(loci):
                continue
            at_least = self._given_size or self._size_so_far
            at_least *= sizes.min() if self._query == "sequence" else 1
            least_bits = self._thresholds.least_bits(library, at_least / windows)
            for ours, theirs in cut(library.tape_starts, residues, self._job.cells):
                share = (ours.stop - ours.start) * (theirs.stop - theirs.start) / len(loci)
                self._ahead.append(len(block.codes) * share / len(library))
                yield Unit(ours, fragments.part(theirs), least_bits[ours])

    def _parts(self, results: Iterator[Findings], in_parts: bool) -> Iterator[tuple[Part, Indices]]:
        ledger = Ledger()
        for found in chain(results, [None]):  # after the last may come blocks that had no units
            while self._ahead and isinstance(entry := self._ahead.popleft(), Arrival):
                if in_parts and ledger.is_full and len(numbers := entry.sequences.numbers):
                    yield ledger.close()
                    ledger = Ledger(numbers[0] - 1)
                ledger.add_block(entry)
            if found:
                assert not isinstance(entry, Arrival)
                ledger.add_findings(found)
                self._consensus |= found.consensus
                self._costs.add(found.costs)
                self._progress(entry)
        yield ledger.close()

    def _hits(self, part: Part, size: float) -> Hits:
        library = self._job.library
        return Hits(
            query=self._query,
            kind=self._job.reading.kind,
            alphabet=library.alphabet,
            families=FamilyColumns(
                library.names,
                library.accessions,
                library.descriptions,
                library.clans,
                library.nested,
                library.lengths,
                self._consensus,
            ),
            search_size=size,
            costs=dict(self._costs),
            **part._asdict(),
        )
