"""`scan` and `search`: one engine, ranked for each sequence or for each family."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

from profilehmm.aligner.modes import SearchMode
from profilehmm.alphabet import DNA, PROTEIN, RNA, Alphabet, alphabet_named
from profilehmm.api.inputs.models import DatabaseSource, ModelSource
from profilehmm.api.inputs.queries import open_queries
from profilehmm.api.inputs.sequences import SequenceSource, sequence_blocks
from profilehmm.api.inputs.sources import origin_of, refuse_shared_stdin
from profilehmm.errors import InputError, check_choice, check_options
from profilehmm.genetic_code import codon_table
from profilehmm.hits.hits import Hits, Query
from profilehmm.hits.selection import Resolve
from profilehmm.hits.stored import StoredHits
from profilehmm.pipeline.job import Job
from profilehmm.pipeline.kinds.fragments import Reading, Strand
from profilehmm.pipeline.options import Stages
from profilehmm.pipeline.stream import Search
from profilehmm.pipeline.thresholds import Thresholds
from profilehmm.profiles.library import Library
from profilehmm.sequences.unaligned import Sequences

if TYPE_CHECKING:
    from distributed import Client

    from profilehmm.pipeline.cluster.client import Cluster

Progress = Callable[[float, float | None], object]  # residues done, and about how many there are

_BLOCK_RESIDUES = 4_000_000  # a database's profiles are loaded anew for each block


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
        loose_filters: True passes five times as many pairs, as dual mode and `iterate` do.
        mode: "local", or "dual" to favour whole domains and find more distant relatives.
        translate: True searches DNA with protein profiles, in all six frames.
        genetic_code: NCBI's number of the code to translate by; by default 1.
        strand: of DNA, "both", "plus" (--watson) or "minus" (--crick).
        resolve: "none", "clans" or "all", as in `Hits.showing`.
        alignments: False leaves out the domains' residues, which are most of a result's size.
        alphabet, informat: of the sequences, if they are not to be detected.
        queries: True takes `families` as sequences, each a query of its own as in phmmer. A file
            of one sequence, a `Sequences` or a lone Biopython record is always taken so.
        db: the database in which `families` are names.
        cpu: threads; by default one for each core.
        client: a Dask `distributed.Client`, or a scheduler's address, to work in their place.
        progress: called with the residues done and an estimate of their total, or None.

    >>> hits = scan(["alignments/sh2.sto", "alignments/globin.sto"], "examples/queries.fa")
    >>> sorted({hit.model for hit in hits})
    ['globin', 'sh2']
    """
    return _find("sequence", families, sequences, in_parts=False, **options).whole()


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
    return _find("profile", families, sequences, in_parts=False, **options).whole()


def scan_to_disk(
    families: ModelSource | DatabaseSource, sequences: SequenceSource, **options: Any
) -> StoredHits:
    """`scan` in constant memory: the result is in a temporary file, and comes back in parts.

    >>> stored = scan_to_disk("alignments/globin.sto", "examples/queries.fa")
    >>> [hit.model for part in stored.by_rank() for hit in part]
    ['globin']
    """
    return _find("sequence", families, sequences, in_parts=True, **options)


def search_to_disk(
    families: ModelSource | DatabaseSource, sequences: SequenceSource, **options: Any
) -> StoredHits:
    """`search` in constant memory, as `scan_to_disk`."""
    return _find("profile", families, sequences, in_parts=True, **options)


def _find(
    query: Query,
    families: ModelSource | DatabaseSource,
    sequences: SequenceSource,
    *,
    in_parts: bool,
    alignments: bool = True,
    queries: bool = False,
    mode: SearchMode = "local",
    translate: bool = False,
    genetic_code: int | None = None,
    strand: Strand = "both",
    resolve: Resolve | None = None,
    filters: bool = True,
    bias_filter: bool = True,
    bias_correction: bool = True,
    loose_filters: bool = False,
    alphabet: Alphabet | str | None = None,
    informat: str | None = None,
    db: DatabaseSource | None = None,
    cpu: int | None = None,
    client: Client | str | None = None,
    progress: Progress | None = None,
    **limits: Any,
) -> StoredHits:
    check_options(limits, _OPTIONS)
    resolve = resolve or ("clans" if query == "sequence" else "none")
    thresholds = Thresholds(**limits)
    stages = Stages(filters, bias_filter, bias_correction, mode, loose_filters, thresholds.evalue)
    check_choice("mode", mode, SearchMode)
    check_choice("strand", strand, Strand)
    check_choice("resolution", resolve, Resolve)
    refuse_shared_stdin(families, sequences)
    meter, code = _Meter(progress), _genetic_code(translate, genetic_code)
    with (
        _cluster(client) as cluster,
        open_queries(families, queries, db, None if code else alphabet, cpu) as (offered, _),
    ):
        alphabets = _readable(offered.alphabets, alphabet, translate)
        blocks = sequence_blocks(
            sequences,
            alphabet or alphabets,
            informat=informat,
            block_residues=_BLOCK_RESIDUES,
            progress=meter.read,
            in_pieces=True,
        )
        with closing(meter.counted(blocks)) as blocks:
            first = next(blocks, Sequences.from_codes(alphabets[0], []))
            if translate and not first.alphabet.is_nucleic:
                raise InputError(f"{origin_of(sequences)} is protein already: drop --translate")
            library = offered.suiting(PROTEIN if translate else first.alphabet)
            job = Job(library, _reading(library, code, strand, mode), stages, alignments)
            search = Search(job, query, thresholds, meter.advance)
            hits = search.run(chain([first], blocks), cpu, cluster, in_parts)
    return hits.showing(weak=thresholds.asks_for_weak_hits, resolve=resolve)


_OPTIONS = [*(_find.__kwdefaults__ or ()), *Thresholds.__annotations__]


def _cluster(client: Client | str | None) -> AbstractContextManager[Cluster | None]:
    if client is None:
        return nullcontext()
    try:
        from profilehmm.pipeline.cluster.client import connected
    except ModuleNotFoundError as error:
        raise InputError("a cluster needs Dask: pip install 'dask[distributed]'") from error
    return connected(client)


def _genetic_code(translate: bool, number: int | None) -> int | None:
    if number is not None and not translate:
        raise InputError("a genetic code is for translating: add --translate")
    if not translate:
        return None
    codon_table(number := 1 if number is None else number)
    return number


def _readable(
    offered: Sequence[Alphabet], given: Alphabet | str | None, translate: bool
) -> Sequence[Alphabet]:
    """The alphabets that the sequences may have."""
    if translate and PROTEIN not in offered:
        raise InputError("these are DNA or RNA profiles, which read DNA as it is: drop --translate")
    if given:
        return [alphabet_named(given)]
    return [DNA, RNA, PROTEIN] if translate else offered


def _reading(library: Library, code: int | None, strand: Strand, mode: SearchMode) -> Reading:
    if code:
        return Reading("translated", strand, code)
    if not library.alphabet.is_nucleic:
        if strand != "both":
            raise InputError("proteins have no strands: drop --watson or --crick")
        return Reading()
    if mode != "local":
        raise InputError(f"{mode} mode is for protein profiles: drop --mode")
    longest = max(library.max_lengths.max(), library.lengths.max())  # a file's MAXL may be less
    return Reading("nucleotide", strand, longest_hit=int(longest))


@dataclass
class _Meter:
    """Estimates how many residues there are from the share of their file that has been read."""

    progress: Progress | None
    share: float = 0
    taken: int = 0
    done: float = 0

    def read(self, share: float) -> None:
        self.share = share

    def counted(self, blocks: Iterator[Sequences]) -> Generator[Sequences, None, None]:
        for block in blocks:
            self.taken += len(block.codes)
            yield block
        self.share = 1

    def advance(self, residues: float) -> None:
        self.done += residues
        if self.progress:
            self.progress(self.done, self.taken / self.share if self.share else None)
