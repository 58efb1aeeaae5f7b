"""What a search remembers of a run of sequences and of their hits, until it can rank them."""

from typing import NamedTuple

import numpy as np

from profilehmm.aligner.records import STEP
from profilehmm.io import stored_hits
from profilehmm.io.stored_hits import Part
from profilehmm.model.hits import DOMAIN, HIT, SequenceColumns
from profilehmm.model.spans import Indices
from profilehmm.pipeline.block import Findings
from profilehmm.pipeline.spool import Spool


class Arrival(NamedTuple):
    """A block without its residues. A sequence's *size* is what it adds to that of the search."""

    sequences: SequenceColumns
    sizes: Indices
    unfinished: bool


class Ledger:
    """`first` counts the sequences of the ledgers before."""

    def __init__(self, first: int = 0) -> None:
        self._first = first
        self._names, self._descriptions = list[str](), list[str]()
        self._lengths, self._sizes = Spool(np.int64), Spool(np.int64)
        self._unfinished = np.zeros(2, np.int64)  # its length and size so far
        self._hits, self._domains, self._steps = Spool(HIT), Spool(DOMAIN), Spool(STEP)

    @property
    def is_full(self) -> bool:
        """Never within a sequence, whose hits are ranked together."""
        return not self._unfinished.any() and (
            len(self._hits) >= stored_hits.PART_HITS
            or len(self._names) >= stored_hits.PART_SEQUENCES
        )

    def add_block(self, block: Arrival) -> None:
        totals = np.array([block.sequences.lengths, block.sizes])
        totals[:, :1] += self._unfinished[:, None]
        if block.unfinished:
            self._unfinished = totals[:, 0]
            return
        self._unfinished = np.zeros(2, np.int64)
        self._names += block.sequences.names
        self._descriptions += block.sequences.descriptions
        self._lengths.append(totals[0])
        self._sizes.append(totals[1])

    def add_findings(self, found: Findings) -> None:
        found.hits["sequence"] -= self._first
        found.hits["first_domain"] += len(self._domains)
        found.domains["first_step"] += len(self._steps)
        self._hits.append(found.hits)
        self._domains.append(found.domains)
        self._steps.append(found.steps)

    def close(self) -> tuple[Part, Indices]:
        """The hits, which have no verdicts yet, and the sizes of their sequences."""
        numbers = self._first + 1 + np.arange(len(self._names))
        sequences = SequenceColumns(self._names, self._descriptions, self._lengths.array(), numbers)
        arrays = self._hits.array(), self._domains.array(), self._steps.array()
        return Part(*arrays, sequences, np.empty(0)), self._sizes.array()
