"""Many names or descriptions in one buffer. Most that a search reads are never looked at."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray


class Lines(Sequence[str]):
    r"""Text `i` is the UTF-8 from `offsets[i]` to `offsets[i + 1]`, less the line end there.

    >>> Lines(b"a\n\nbc\n", np.array([0, 2, 3, 6]))[1:]
    ['', 'bc']
    """

    def __init__(self, buffer: bytes, offsets: NDArray[np.int64]) -> None:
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
    """End to end; as `Lines`, if they all are."""
    packed = [column for column in columns if isinstance(column, Lines)]
    if not packed or len(packed) < len(columns):
        return list(chain(*columns))
    sizes = np.concatenate([[0], *(np.diff(column.offsets) for column in packed)])
    return Lines(b"".join(column._own() for column in packed), sizes.cumsum())
