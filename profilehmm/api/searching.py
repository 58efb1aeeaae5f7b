"""`scan` and `search`: one engine, ranked for each sequence or for each family."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import Any

from profilehmm.aligner.modes import SearchMode
from profilehmm.alphabet import Alphabet, alphabet_named
from profilehmm.api.models import DatabaseSource, ModelSource
from profilehmm.api.queries import open_queries
from profilehmm.api.reading import SequenceSource, sequence_blocks
from profilehmm.api.sources import refuse_shared_stdin
from profilehmm.errors import check_choice
from profilehmm.model.hits import Hits, Query
from profilehmm.model.selection import Resolve
from profilehmm.model.sequences import Sequences
from profilehmm.pipeline.stages import Stages
from profilehmm.pipeline.stream import run_search
from profilehmm.pipeline.thresholds import Thresholds

Progress = Callable[[float, float | None], object]  # sequences done, and about how many there are

_BLOCK_RESIDUES = 2_000_000


def scan(families: ModelSource | DatabaseSource, sequences: SequenceSource, **options: Any) -> Hits:
    """For each sequence, rank the families, and keep the best of overlapping domains in a clan.

    `families` is a database or whatever `load_all` takes, and `sequences` whatever
    `read_sequences` takes. Only included hits are shown, unless `evalue` or `bits` is given.

    Options, with HMMER's spellings:
        evalue, bits, domain_evalue, domain_bits: what is reported (-E, -T, --domE, --domT).
        include_evalue, include_bits, include_domain_evalue, include_domain_bits: what is
            included (--incE and so on). By default, what reaches its family's gathering cutoff
            or, in a family without one, an E-value of 0.01.
        cutoff: "GA", "TC" or "NC", to report and include by it (--cut_ga and so on).
        search_size, domain_size: the numbers of comparisons behind E-values (-Z, --domZ).
        filters, bias_filter, bias_correction: False turns one off (--max, --nobias, --nonull2).
        mode: "local", or "dual" to favour whole domains and find more distant relatives.
        resolve: "none", "clans" or "all", as in `Hits.showing`.
        alphabet, format: of the sequences, if they are not to be detected.
        queries: True takes `families` as sequences, each a query of its own as in phmmer. A file
            of one sequence, a `Sequences` or a lone Biopython record is always taken so.
        db: the database in which `families` are names.
        cpu: threads; by default one for each core.
        progress: called with the sequences done and an estimate of their total, or None.

    >>> hits = scan(["alignments/sh2.sto", "alignments/globin.sto"], "examples/queries.fa")
    >>> sorted({hit.family for hit in hits})
    ['globin', 'sh2']
    """
    options.setdefault("resolve", "clans")
    return _find("sequence", families, sequences, **options)


def search(
    families: ModelSource | DatabaseSource, sequences: SequenceSource, **options: Any
) -> Hits:
    """For each family, rank the sequences. The options are those of `scan`.

    E-values count the sequences, where those of `scan` count the families, and overlapping
    domains are all kept unless `resolve` is given.

    >>> [hit] = search("alignments/globin.sto", "examples/queries.fa", evalue=1e-5)
    >>> hit.domains
    [<Domain globin at tr|P91593|P91593_CHIPA 22-152: ... bits, E = ...>]
    """
    return _find("profile", families, sequences, **options)


def _find(
    query: Query,
    families: ModelSource | DatabaseSource,
    sequences: SequenceSource,
    *,
    queries: bool = False,
    mode: SearchMode = "local",
    resolve: Resolve = "none",
    filters: bool = True,
    bias_filter: bool = True,
    bias_correction: bool = True,
    alphabet: Alphabet | str | None = None,
    format: str | None = None,
    db: DatabaseSource | None = None,
    cpu: int | None = None,
    progress: Progress | None = None,
    **limits: Any,
) -> Hits:
    thresholds, stages = Thresholds(**limits), Stages(filters, bias_filter, bias_correction, mode)
    check_choice("mode", mode, SearchMode)
    check_choice("resolution", resolve, Resolve)
    refuse_shared_stdin(families, sequences)
    meter = _Meter(progress)
    with open_queries(families, queries, db, alphabet, cpu) as (offered, _):
        alphabets = [alphabet_named(alphabet)] if alphabet else offered.alphabets
        blocks = sequence_blocks(
            sequences, alphabets, format=format, block_residues=_BLOCK_RESIDUES, progress=meter.read
        )
        with closing(meter.counted(blocks)) as blocks:
            first = next(blocks, Sequences.from_codes(alphabets[0], []))
            library = offered.suiting(first.alphabet)
            hits = run_search(
                library, chain([first], blocks), query, thresholds, stages, cpu, meter.advance
            )
    return hits.showing(weak=thresholds.asks_for_weak_hits, resolve=resolve)


@dataclass
class _Meter:
    """Estimates how many sequences there are from the share of their file that has been read."""

    progress: Progress | None
    share: float = 0
    taken: int = 0
    done: float = 0

    def read(self, share: float) -> None:
        self.share = share

    def counted(self, blocks: Iterator[Sequences]) -> Generator[Sequences, None, None]:
        for block in blocks:
            self.taken += len(block)
            yield block
        self.share = 1

    def advance(self, sequences: float) -> None:
        self.done += sequences
        if self.progress:
            self.progress(self.done, self.taken / self.share if self.share else None)
