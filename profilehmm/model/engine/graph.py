"""The inputs of the engine: a graph of states, and sequences of codes."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Floats, Indices, Integers


class Junctions(NamedTuple):
    """The places where a run of one state may change to another state, with weights in nats."""

    positions: Indices  # of the later run's first symbol, from 0
    sources: Indices
    targets: Indices
    weights: Floats


class Graph(NamedTuple):
    """Weighted edges between `size` states. State number `size` is the begin and the end."""

    size: int
    sources: Integers
    targets: Integers
    probabilities: Floats
    silent: Integers  # each comes after the silent states that lead to it

    @property
    def emitting(self) -> Integers:
        return np.delete(np.arange(self.size), self.silent)

    @property
    def starts(self) -> Integers:
        """Each state's range of edges, if they are in order of source."""
        return np.searchsorted(self.sources, np.arange(self.size + 2))

    @property
    def has_end(self) -> bool:
        return bool((self.targets == self.size).any())

    def dense(self) -> Floats:
        """Sources × targets, the last row being the begin and the last column the end."""
        matrix = np.zeros((self.size + 1, self.size + 1))
        matrix[self.sources, self.targets] = self.probabilities
        return matrix

    def reversed(self) -> "Graph":
        return Graph(self.size, self.targets, self.sources, self.probabilities, self.silent[::-1])

    def ended(self) -> "Graph":
        """This graph with an end state. If it had none, a path may stop anywhere at no cost."""
        if self.has_end:
            return self
        last = np.append(self.emitting, self.size)
        return self._replace(
            sources=np.append(self.sources, last),
            targets=np.append(self.targets, np.full_like(last, self.size)),
            probabilities=np.append(self.probabilities, np.ones(len(last))),
        )


class SymbolCodes(Protocol):
    """A sequence of codes: an array, or something that makes its slices when asked."""

    def __len__(self) -> int: ...

    def __getitem__(self, part: slice, /) -> Integers: ...

    def __array__(self) -> Integers: ...


class Stream:
    """Sequences end to end, with a separator before and after each."""

    def __init__(self, sequences: Sequence[SymbolCodes], separator: int) -> None:
        self.separator = separator
        self._following = [*sequences, np.empty(0, np.int32)]  # what follows each separator
        self.marks = list(accumulate((len(codes) + 1 for codes in sequences), initial=0))

    def __len__(self) -> int:
        return self.marks[-1] + 1

    def __getitem__(self, part: slice) -> Integers:
        first, stop = bisect(self.marks, part.start) - 1, bisect(self.marks, part.stop - 1)
        pieces: list[Any] = [np.array([self.separator], np.int32)] * (2 * (stop - first))
        pieces[1::2] = self._following[first:stop]
        for number in {first, stop - 1}:  # only these can be cut short
            offset, at = self.marks[number] + 1, 2 * (number - first) + 1
            pieces[at] = pieces[at][max(part.start - offset, 0) : part.stop - offset]
        begun = self.marks[first] < part.start
        return np.concatenate(pieces[begun:], dtype=np.int32, casting="unsafe")

    def separators(self, part: slice) -> Integers:
        """The offsets of the separators within a part of the stream."""
        first, stop = bisect(self.marks, part.start - 1), bisect(self.marks, part.stop - 1)
        return np.array([mark - part.start for mark in self.marks[first:stop]], int)

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """Each sequence's part of an array that runs alongside the stream."""
        return [values[before + 1 : after] for before, after in pairwise(self.marks)]
