"""A whole search: blocks of sequences in, units of work shared out, ranked hits out."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from profilehmm.arrays import Indices
from profilehmm.hits.hits import FamilyColumns, Hits, Query
from profilehmm.hits.records import KINDS, Costs
from profilehmm.hits.stored import Part, StoredHits
from profilehmm.io.spill import SpillFile
from profilehmm.pipeline import work
from profilehmm.pipeline.collecting import BlockNames, PartCollector
from profilehmm.pipeline.findings import Findings
from profilehmm.pipeline.job import Job, Unit
from profilehmm.pipeline.ranking import Ranking
from profilehmm.pipeline.thresholds import Thresholds
from profilehmm.sequences.unaligned import Sequences
from profilehmm.threads import in_order

if TYPE_CHECKING:
    from profilehmm.pipeline.cluster.client import Cluster
    from profilehmm.pipeline.recurring import Recall, RecurringProteins


class _PendingUnit(NamedTuple):
    """What the search keeps of a unit while a worker has it."""

    names: BlockNames | None  # given only with the first unit of each block
    residues: float  # the unit's share of the block's residues
    recall: Recall | None = None  # given only with its last unit, if proteins are remembered


class Search:
    """One search. Its result does not depend on the blocks' sizes, or on who does the work.

    After each unit, `progress` is called with the work done, in residues. Searches of one job may
    share `recurring`, and then no protein is searched that an earlier one held.
    """

    def __init__(
        self,
        job: Job,
        query: Query,
        progress: Callable[[float], None],
        recurring: RecurringProteins | None = None,
    ) -> None:
        self._job, self._query, self._progress = job, query, progress
        # Without filters, every pair would be a hit to keep.
        is_worthwhile = job.kind.name == "protein" and job.kind.p_values.needs_seeds
        self._recurring = recurring if is_worthwhile else None
        self._thresholds = Thresholds(job.kind.options)
        self._thresholds.warn_of_unfit_cutoffs(job.library)
        if KINDS[job.kind.name].hit_is_domain:
            self._thresholds.warn_of_unused_domain_options()
        size = job.kind.options["search_size"]
        if query == "sequence":
            size = size or len(job.library)
        elif size:
            size = job.kind.size_from_option(size)
        self._given_size, self._size_so_far = size, 0
        self._pending = deque[_PendingUnit]()
        self._costs, self._consensus = Costs(), dict[int, str]()

    def run(
        self, blocks: Iterable[Sequences], cpu: int | None, cluster: Cluster | None, in_parts: bool
    ) -> StoredHits:
        job, units = self._job, self.units(blocks, cluster)
        results = cluster.search(job, units) if cluster else in_order(self._search, units, cpu)
        with closing(results):
            return self.collect(results, in_parts)

    def collect(self, results: Iterator[Findings], in_parts: bool) -> StoredHits:
        """The hits, from what each of the `units` has found."""
        job, parts = self._job, self._parts(results, in_parts)
        first = next(parts)
        # A scan's parts are independent, and are ranked while the search goes on. With profiles as
        # queries, ranking needs Z and domZ, so the parts wait on disk.
        rest = SpillFile(parts) if self._query == "profile" else parts
        size = self._given_size or max(self._size_so_far, 1)
        ranking = Ranking(job.library, self._query, job.kind, size)
        if self._query == "profile":
            ranking.count(part for part, _ in chain([first], rest))
        ranked = SpillFile(ranking.rank(*unranked) for unranked in rest)
        hits = self._hits(ranking.rank(*first), size)
        job.kind.warn_if_unsearched(hits.sequences.lengths, self._size_so_far)
        return StoredHits(hits, ranked)

    def _search(self, unit: Unit) -> Findings:
        return self._job.search(unit)

    def units(self, blocks: Iterable[Sequences], cluster: Cluster | None) -> Iterator[Unit]:
        """The units of work. A block without fragments gets an empty one, to carry its names."""
        library, kind = self._job
        cut, first = cluster.cut if cluster else work.units, 0
        for count, (block, fragments) in enumerate(kind.fragments(blocks)):
            if count == 1:  # a search of one block would keep its profiles for nothing
                self._job = Job(library.keeping(), kind)
            residues, loci = fragments
            sizes = kind.sizes(loci)
            summed = np.bincount(loci["sequence"], sizes, len(block))
            totals = np.array([block.lengths, summed], np.int64)
            about = block.names, block.descriptions, block.accessions, block.stopped
            names = BlockNames(*about, totals, block.unfinished)
            self._size_so_far += int(sizes.sum())
            loci["sequence"] += first
            first += 0 if block.unfinished else len(block)
            at_least, recall = self._given_size or self._size_so_far, None
            if self._recurring:
                fragments, recall = self._recurring.new_among(fragments)
                (residues, loci), at_least = fragments, self._given_size or 1  # suits any file
            if not len(loci):
                self._pending.append(_PendingUnit(names, len(block.codes), recall))
                yield Unit(slice(0, 0), fragments, np.empty(0))
                continue
            at_least *= sizes.min() if self._query == "sequence" else 1
            comparisons = at_least / kind.size_of_one_comparison(library)
            least_bits = self._thresholds.least_bits(library, comparisons)
            per_pair = len(block.codes) / (len(library) * len(loci))
            cuts = list(cut(library.table_starts, residues, self._job.cells))
            for number, (profiles, rows) in enumerate(cuts):
                pairs = (profiles.stop - profiles.start) * (rows.stop - rows.start)
                last = recall if number == len(cuts) - 1 else None
                self._pending.append(
                    _PendingUnit(None if number else names, pairs * per_pair, last)
                )
                yield Unit(profiles, fragments.part(rows), least_bits[profiles])

    def _parts(self, results: Iterator[Findings], in_parts: bool) -> Iterator[tuple[Part, Indices]]:
        collector, of_block = PartCollector(), list[Findings]()
        for found in results:
            names, residues, recall = self._pending.popleft()
            if names:
                if in_parts and collector.is_full:
                    yield collector.close()
                    collector = collector.successor()
                collector.add_block(names)
                of_block = []
            if self._recurring:
                of_block.append(found)
            for own in (found, recall(of_block)) if recall else (found,):
                collector.add_findings(own)
                self._consensus |= own.consensus
                self._costs.add(own.costs)
            self._progress(residues)
        yield collector.close()

    def _hits(self, part: Part, size: float) -> Hits:
        library = self._job.library
        return Hits(
            query=self._query,
            kind=self._job.kind.name,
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
