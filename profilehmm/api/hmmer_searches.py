"""The searches of HMMER's programs: the one pipeline, with results query by query."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from profilehmm.alphabet import DNA, RNA
from profilehmm.api.inputs.hmmer import SequenceFile
from profilehmm.api.searching import kind_for
from profilehmm.errors import InputError
from profilehmm.hits.by_query import Queries, by_query
from profilehmm.hits.formats.hmmer_report import Searched
from profilehmm.hits.hits import Query
from profilehmm.pipeline.job import Job
from profilehmm.pipeline.kinds.protein import Protein
from profilehmm.pipeline.options import PipelineOptions, completed
from profilehmm.pipeline.stream import Search
from profilehmm.profiles.library import CUTOFF_KINDS, Library
from profilehmm.sequences.unaligned import Sequences


class Result(NamedTuple):
    """Some of the queries of a search, with what their report needs."""

    queries: Queries
    searched: Searched
    library: Library


@dataclass(frozen=True)
class HmmerSearch:
    """A program's search. One of `long_targets` is nhmmer's, of both strands in windows.

    Any other compares whole sequences, even of DNA.
    """

    sequences: SequenceFile
    query: Query
    options: PipelineOptions
    cpu: int | None
    long_targets: bool = False

    @property
    def ranks_by_score(self) -> bool:
        by_score = self.options.get("cutoff") or self.options.get("include_bits") is not None
        return bool(by_score) and not self.long_targets

    def run_each(self, libraries: Iterator[Library]) -> Iterator[Result]:
        """Search with one library after another."""
        firsts = list(islice(libraries, 2))
        self.sequences.is_read_again = len(firsts) > 1
        for library in chain((firsts.pop(0) for _ in range(len(firsts))), libraries):
            yield from self.run(library)

    def run(self, library: Library) -> Iterator[Result]:
        """Search with all the profiles, in one pass over the sequences."""
        self._check(library)
        options, started, counts = completed(self.options), time.monotonic(), [0, 0]

        def counted() -> Iterator[Sequences]:
            for block in self.sequences.blocks([library.alphabet], in_pieces=self.long_targets):
                counts[0] += 0 if block.unfinished else len(block)
                counts[1] += len(block.codes)
                yield block

        kind = kind_for(library, options) if self.long_targets else Protein(options)
        search = Search(Job(library, kind), self.query, lambda _: None)
        stored = search.run(counted(), self.cpu, None, in_parts=True)
        strands = 2 if self.long_targets and options["strand"] == "both" else 1
        searched = Searched(counts[0], counts[1], strands, time.monotonic() - started)
        for queries in by_query(stored, self.ranks_by_score):
            if queries.numbers:  # a scan may have none
                yield Result(queries, searched, library)

    def _check(self, library: Library) -> None:
        if self.long_targets and library.alphabet not in (DNA, RNA):
            raise InputError(f"{library.names[0]} is protein, and this program is for DNA or RNA")
        if cutoff := self.options.get("cutoff"):
            missing = np.isnan(library.cutoffs[:, CUTOFF_KINDS.index(cutoff), 0])
            if missing.any():
                name = library.names[int(missing.argmax())]
                raise InputError(f"{cutoff} bit thresholds unavailable on model {name}")
