"""What a search remembers of the sequences that it has read."""

import numpy as np

from profilehmm.model.hits import SequenceColumns
from profilehmm.model.sequences import Sequences
from profilehmm.model.spans import Indices
from profilehmm.pipeline.spool import Spool


class Inventory:
    """A sequence's *size* is what it adds to the size of the search."""

    def __init__(self) -> None:
        self.size = 0
        self._names, self._descriptions = list[str](), list[str]()
        self._lengths, self._sizes = Spool(np.int64), Spool(np.int64)
        self._unfinished = np.zeros(2, np.int64)  # its length and size so far

    def add(self, block: Sequences, sizes: Indices) -> None:
        self.size += int(sizes.sum())
        totals = np.array([block.lengths, sizes])
        totals[:, :1] += self._unfinished[:, None]
        if block.unfinished:
            self._unfinished = totals[:, 0]
            return
        self._unfinished = np.zeros(2, np.int64)
        self._names += block.names
        self._descriptions += block.descriptions
        self._lengths.append(totals[0])
        self._sizes.append(totals[1])

    def close(self) -> tuple[SequenceColumns, Indices]:
        """The sequences and their sizes."""
        columns = SequenceColumns(self._names, self._descriptions, self._lengths.array())
        return columns, self._sizes.array()

    def __len__(self) -> int:
        """The sequences that have been read whole."""
        return len(self._lengths)
