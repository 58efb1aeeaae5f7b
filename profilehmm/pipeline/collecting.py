"""Collects the names and the hits of consecutive sequences, until they can be ranked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from profilehmm.arrays import Indices, joined_optional, joined_texts
from profilehmm.hits import stored as stored_hits
from profilehmm.hits.hits import SequenceColumns
from profilehmm.hits.records import Costs, joined
from profilehmm.hits.stored import Part
from profilehmm.pipeline.findings import Findings


class BlockNames(NamedTuple):
    """A block without its residues. A sequence's *size* is what it adds to that of the search."""

    names: Sequence[str]
    descriptions: Sequence[str]
    accessions: Sequence[str]
    stopped: bytes
    totals: Indices  # a row of lengths, and one of sizes
    unfinished: bool


class PartCollector:
    """Collects one part of a search. `first` is the number of sequences in earlier parts."""

    def __init__(self, first: int = 0) -> None:
        self._first = first
        self._blocks, self._sequences = list[BlockNames](), 0
        self._unfinished: Indices | None = None  # the totals so far of an unfinished sequence
        self._findings, self._hits = [Findings.nothing(Costs())], 0

    @property
    def is_full(self) -> bool:
        """Whether the part should end, which is never within a sequence: its hits rank together."""
        return self._unfinished is None and (
            self._hits >= stored_hits.PART_HITS or self._sequences >= stored_hits.PART_SEQUENCES
        )

    def successor(self) -> "PartCollector":
        return PartCollector(self._first + self._sequences)

    def add_block(self, block: BlockNames) -> None:
        if self._unfinished is not None:
            block.totals[:, :1] += self._unfinished
        self._unfinished = block.totals if block.unfinished else None
        if not block.unfinished:
            self._blocks.append(block)
            self._sequences += len(block.names)

    def add_findings(self, found: Findings) -> None:
        if len(found.hits):
            self._findings.append(found._replace(consensus={}))
            self._hits += len(found.hits)

    def close(self) -> tuple[Part, Indices]:
        """The part, whose hits are not yet thresholded, and the sizes of its sequences."""
        hits, domains, steps = joined(self._findings)
        self._findings.clear()
        hits["sequence"] -= self._first
        lengths, sizes = np.hstack([np.empty((2, 0), np.int64), *(b.totals for b in self._blocks)])
        names = joined_texts([block.names for block in self._blocks])
        descriptions = joined_texts([block.descriptions for block in self._blocks])
        numbers = self._first + 1 + np.arange(len(lengths))
        counts = [len(block.names) for block in self._blocks]
        accessions = joined_optional([block.accessions for block in self._blocks], counts, "")
        stopped = bytes(joined_optional([block.stopped for block in self._blocks], counts, 0))
        sequences = SequenceColumns(names, descriptions, lengths, numbers, accessions, stopped)
        return Part(hits, domains, steps, sequences, np.empty(0)), sizes
