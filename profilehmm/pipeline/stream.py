"""A whole search: blocks of sequences in, units of work shared out, ranked hits out."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from profilehmm.aligner.records import STEP
from profilehmm.model.hits import DOMAIN, HIT, FamilyColumns, Hits, Query
from profilehmm.model.sequences import Sequences
from profilehmm.pipeline import work
from profilehmm.pipeline.costs import Costs
from profilehmm.pipeline.inventory import Inventory
from profilehmm.pipeline.job import Job, Unit
from profilehmm.pipeline.ranking import rank
from profilehmm.pipeline.spool import Spool
from profilehmm.pipeline.thresholds import Thresholds
from profilehmm.threads import in_order

if TYPE_CHECKING:
    from profilehmm.pipeline.cluster import Cluster

Progress = Callable[[float], None]  # told how many more residues' worth of work is done


def run_search(
    job: Job,
    blocks: Iterable[Sequences],
    query: Query,
    thresholds: Thresholds,
    cpu: int | None = None,
    progress: Progress | None = None,
    cluster: Cluster | None = None,
) -> Hits:
    """The result does not depend on the blocks' sizes, or on who does the work."""
    library, reading = job.library, job.reading
    thresholds.warn_of_missing_cutoffs(library)
    size = thresholds.search_size or (len(library) if query == "sequence" else None)
    if size and query == "profile" and reading.kind == "nucleotide":  # in megabases of one strand
        size *= 2e6 if reading.strand == "both" else 1e6
    windows = library.max_lengths if reading.kind == "nucleotide" else 1
    inventory, worths = Inventory(), deque[float]()

    def units() -> Iterator[Unit]:
        cut = cluster.cut if cluster else work.units
        for block, fragments in reading.fragments(blocks):
            residues, loci = fragments
            sizes, first = reading.sizes(loci), len(inventory)
            inventory.add(block, np.bincount(loci["sequence"], sizes, len(block)).astype(np.int64))
            if not len(loci):
                continue
            loci["sequence"] += first
            at_least = (size or inventory.size) * (sizes.min() if query == "sequence" else 1)
            least_bits = thresholds.least_bits(library, at_least / windows)
            for ours, theirs in cut(library.tape_starts, residues, job.cells):
                share = (ours.stop - ours.start) * (theirs.stop - theirs.start) / len(loci)
                worths.append(len(block.codes) * share / len(library))
                yield Unit(ours, fragments.part(theirs), least_bits[ours])

    hits, domains, steps, costs = Spool(HIT), Spool(DOMAIN), Spool(STEP), Costs()
    consensus: dict[int, str] = {}
    results = cluster.search(job, units()) if cluster else in_order(job.search, units(), cpu)
    with closing(results):
        for found in results:
            found.hits["first_domain"] += len(domains)
            found.domains["first_step"] += len(steps)
            hits.append(found.hits)
            domains.append(found.domains)
            steps.append(found.steps)
            consensus |= found.consensus
            costs.add(found.costs)
            worth = worths.popleft()
            if progress:
                progress(worth)

    sequences, sizes = inventory.close()
    unranked = Hits(
        query=query,
        kind=reading.kind,
        alphabet=library.alphabet,
        families=FamilyColumns(
            library.names,
            library.accessions,
            library.descriptions,
            library.clans,
            library.nested,
            library.lengths,
            consensus,
        ),
        sequences=sequences,
        hits=hits.array(),
        domains=domains.array(),
        steps=steps.array(),
        search_size=size or max(inventory.size, 1),
        domain_sizes=np.empty(0),
        costs=dict(costs),
    )
    ranked, domain_sizes = rank(unranked, sizes, library, thresholds)
    return replace(unranked, hits=ranked, domain_sizes=domain_sizes)
