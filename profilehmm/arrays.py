"""Array types, and helpers that work on whole columns of numbers or text."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Item = TypeVar("Item")
Integers = NDArray[np.integer[Any]]


def logarithm(probabilities: NDArray[Any]) -> NDArray[Any]:
    """The natural logarithm, which is −inf for 0, with no warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities))


class Lines(Sequence[str]):
    r"""Many texts in one buffer, each decoded only when it is read.

    Text `i` is the UTF-8 from `offsets[i]` to `offsets[i + 1]`, without its final line end.

    >>> Lines(b"a\n\nbc\n", np.array([0, 2, 3, 6]))[1:]
    ['', 'bc']
    """

    def __init__(self, buffer: bytes, offsets: Indices) -> None:
        self.buffer, self.offsets = buffer, offsets

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return self.buffer[self.offsets[rows] : self.offsets[rows + 1] - 1].decode()
        if rows and rows.step == 1:
            return Lines(self.buffer, self.offsets[rows.start : rows.stop + 1])
        return self.pick(np.array(rows, np.int64))

    def pick(self, rows: NDArray[Any]) -> list[str]:
        starts, stops = self.offsets[:-1][rows].tolist(), (self.offsets[1:][rows] - 1).tolist()
        return [self.buffer[start:stop].decode() for start, stop in zip(starts, stops, strict=True)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._own().decode().split("\n")[:-1])

    def __contains__(self, text: object) -> bool:
        return str(text).encode(errors="replace") in self.buffer and text in list(self)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Lines) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def _own(self) -> bytes:
        return self.buffer[self.offsets[0] : self.offsets[-1]]


def joined_texts(columns: Sequence[Sequence[str]]) -> Sequence[str]:
    """Concatenate columns of text. The result is `Lines` if every column is."""
    packed = [column for column in columns if isinstance(column, Lines)]
    if not packed or len(packed) < len(columns):
        return list(chain(*columns))
    sizes = np.concatenate([[0], *(np.diff(column.offsets) for column in packed)])
    return Lines(b"".join(column._own() for column in packed), sizes.cumsum())


def joined_optional(
    columns: Sequence[Sequence[Item]], sizes: Iterable[int], blank: Item
) -> list[Item]:
    """Concatenate columns that are empty where all their `sizes` items would be `blank`.

    >>> joined_optional([[], ["a"]], [2, 1], ""), joined_optional([[], []], [2, 1], "")
    (['', '', 'a'], [])
    """
    if not any(columns):
        return []
    return list(chain(*(c or [blank] * size for c, size in zip(columns, sizes, strict=True))))


def pick(items: Sequence[Item], indices: NDArray[Any]) -> list[Item]:
    """The items at these indices, as a list."""
    if isinstance(items, Lines):
        return cast(list[Item], items.pick(indices))
    if len(indices) < 2:  # for which `itemgetter` gives no tuple
        return [items[index] for index in indices.tolist()]
    return list(itemgetter(*indices.tolist())(items))


def looked_up(table: bytes, keys: NDArray[Any]) -> NDArray[np.uint8]:
    """`table[keys]` for keys of one byte, several times faster than numpy does it."""
    values = bytearray(np.ascontiguousarray(keys)).translate(table.ljust(256))
    return np.frombuffer(values, np.uint8).reshape(keys.shape)


def interleaved(first: list[str], *others: Iterable[str] | str) -> str:
    """Join columns of text row by row. A lone string is repeated in every row.

    >>> interleaved(["a", "b"], "=", ["1", "2"], ";")
    'a=1;b=2;'
    """
    step = 1 + len(others)
    pieces = [""] * (step * len(first))
    for place, column in enumerate([first, *others]):
        pieces[place::step] = [column] * len(first) if isinstance(column, str) else column
    return "".join(pieces)


def slices(count: int, size: int) -> Iterator[slice]:
    """Cut `count` rows into batches. Zero rows give one empty batch, so that headings appear."""
    return (slice(start, min(start + size, count)) for start in range(0, max(count, 1), size))


def spread(starts: NDArray[Any], sizes: NDArray[Any]) -> Indices:
    """The members of several ranges, end to end.

    >>> spread(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    members: Indices = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    members += np.arange(len(members))
    return members


def gathered(items: NDArray[Any], starts: Indices, stops: Indices) -> tuple[NDArray[Any], Indices]:
    """Concatenate several slices of an array. Returns the result and the slices' offsets in it.

    >>> gathered(np.arange(9), np.array([7, 2]), np.array([9, 5]))
    (array([7, 8, 2, 3, 4]), array([0, 2, 5]))
    """
    # Copying runs of bytes is much faster than indexing, above all for records.
    memory, is_apart = items.view(np.uint8).data, np.ones(len(starts) + 1, bool)
    is_apart[1:-1] = starts[1:] != stops[:-1]
    spans = np.array([starts[is_apart[:-1]], stops[is_apart[1:]]]) * items.itemsize
    joined = b"".join([memory[start:stop] for start, stop in zip(*spans.tolist(), strict=True)])
    return np.frombuffer(joined, items.dtype), np.append(0, (stops - starts).cumsum())


def runs(keys: NDArray[Any]) -> tuple[Indices, Indices]:
    """Where each run of equal keys starts, and its size. No key is negative."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return starts, np.diff(starts, append=len(keys))


def batches_of(starts: Indices, size: int, most: int = sys.maxsize) -> Iterator[slice]:
    """Group consecutive items, whose offsets are `starts`, into batches of at most `size`.

    A larger item is a batch by itself. No batch has more than `most` items.
    """
    first = 0
    while first < len(starts) - 1:
        stop = max(int(np.searchsorted(starts, starts[first] + size, "right")) - 1, first + 1)
        stop = min(stop, first + most)
        yield slice(first, stop)
        first = stop


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """As `np.unique`, which is slower for integers and takes 10 ms to load masked arrays.

    >>> distinct(np.array([3, 1, 3])).tolist()
    [1, 3]
    """
    ordered = np.sort(values, axis=None)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))
