"""A whole search: blocks of sequences in, units of work on threads, ranked hits out."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from profilehmm.aligner.records import STEP
from profilehmm.model.hits import DOMAIN, HIT, FamilyColumns, Hits, Query, SequenceColumns
from profilehmm.model.library import Library
from profilehmm.model.sequences import Sequences
from profilehmm.pipeline import work
from profilehmm.pipeline.block import Findings, search_block
from profilehmm.pipeline.costs import Costs
from profilehmm.pipeline.ranking import rank
from profilehmm.pipeline.spool import Spool
from profilehmm.pipeline.stages import Stages
from profilehmm.pipeline.thresholds import Thresholds
from profilehmm.threads import in_order

Progress = Callable[[float], None]  # told how many more sequences' worth of work is done


def run_search(
    library: Library,
    blocks: Iterable[Sequences],
    query: Query,
    thresholds: Thresholds,
    stages: Stages,
    cpu: int | None = None,
    progress: Progress | None = None,
) -> Hits:
    """The result does not depend on the blocks' sizes or the number of threads."""
    thresholds.warn_of_missing_cutoffs(library)
    names: list[str] = []
    descriptions: list[str] = []
    lengths, hits, domains, steps = Spool(np.int64), Spool(HIT), Spool(DOMAIN), Spool(STEP)
    consensus: dict[int, str] = {}
    costs = Costs()

    def size() -> int:
        return len(library) if query == "sequence" else max(len(names), 1)

    def units() -> Iterator[tuple[int, int, Library, Sequences, np.ndarray]]:
        cells = work.FILTERED_CELLS if stages.filters else work.UNFILTERED_CELLS
        for block in blocks:
            read = len(names)
            names.extend(block.names)
            descriptions.extend(block.descriptions)
            lengths.append(block.lengths)
            least_bits = thresholds.least_bits(library, size())
            for ours, theirs in work.units(library.tape_starts, block, cells):
                parts = library.part(ours.start, ours.stop), block.part(theirs.start, theirs.stop)
                yield ours.start, read + theirs.start, *parts, least_bits[ours]

    def search(unit: tuple[int, int, Library, Sequences, np.ndarray]) -> tuple[Findings, float]:
        first_profile, first_sequence, profiles, sequences, least_bits = unit
        found = search_block(profiles, sequences, stages, least_bits)
        found.hits["profile"] += first_profile
        found.hits["sequence"] += first_sequence
        consensus.update({first_profile + i: letters for i, letters in found.consensus.items()})
        return found, len(sequences) * len(profiles.tape) / len(library.tape)

    for found, done in in_order(search, units(), cpu):
        found.hits["first_domain"] += len(domains)
        found.domains["first_step"] += len(steps)
        hits.append(found.hits)
        domains.append(found.domains)
        steps.append(found.steps)
        costs.add(found.costs)
        if progress:
            progress(done)

    search_size, all_domains = thresholds.search_size or size(), domains.array()
    ranked, domain_sizes = rank(hits.array(), all_domains, library, thresholds, query, search_size)
    return Hits(
        query=query,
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
        sequences=SequenceColumns(names, descriptions, lengths.array()),
        hits=ranked,
        domains=all_domains,
        steps=steps.array(),
        search_size=search_size,
        domain_sizes=domain_sizes,
        costs=dict(costs),
    )
