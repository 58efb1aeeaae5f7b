"""Easel's SSI index, as in `.h3i` and `.ssi` files: where each profile of a file begins.

It has sorted tables of names with offsets, and of accessions with names. Numbers are big-endian.
"""

from __future__ import annotations

import bisect
import os
import struct
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from profilehmm.errors import InputError
from profilehmm.io.streams import PathLike, open_bytes
from profilehmm.profiles.formats.hmmer.binary import c_string

_MAGIC = 0xD3D3C9B3
# Magic, flags and an offset's size; the counts of files, names and accessions; then the widths of
# those three kinds of key, and the sizes of their rows. The offsets of the three tables follow.
_HEAD = struct.Struct(">IIIHQQ3I3I")
_STARTS = struct.Struct(">3Q")
_FILE_ROW = bytes(16)  # a format, flags and line lengths, which only files of sequences have
_PLACE = struct.Struct(">HQ16x")  # the file's number and the offset


class Key(NamedTuple):
    name: str
    accession: str
    offset: int


def index_bytes(path: PathLike, keys: Sequence[Key]) -> bytes:
    """The index of the file at `path`, in which no name or accession may come twice."""
    names = sorted((c_string(key.name), key.offset) for key in keys)
    accessions = sorted((c_string(k.accession), c_string(k.name)) for k in keys if k.accession)
    for what, rows in ("name", names), ("accession", accessions):
        for key, count in Counter(row[0] for row in rows).most_common(1):
            if count > 1:
                raise InputError(
                    f"{count} profiles of {path} have the {what} {key[:-1].decode()}, "
                    "and an index needs each to be unique"
                )
    file_width = len(os.fsencode(path)) + 1
    width, other = (max((len(row[0]) for row in rows), default=0) for rows in (names, accessions))
    sizes = file_width + len(_FILE_ROW), width + _PLACE.size, other + width
    start = _HEAD.size + _STARTS.size
    parts = [
        _HEAD.pack(_MAGIC, 0, 8, 1, len(names), len(accessions), file_width, width, other, *sizes),
        _STARTS.pack(start, start + sizes[0], start + sizes[0] + sizes[1] * len(names)),
        os.fsencode(Path(path).name).ljust(file_width, b"\0") + _FILE_ROW,
        *(name.ljust(width, b"\0") + _PLACE.pack(0, offset) for name, offset in names),
        *(key.ljust(other, b"\0") + name.ljust(width, b"\0") for key, name in accessions),
    ]
    return b"".join(parts)


class Index:
    """An index that has been read. `len` is its number of profiles."""

    def __init__(self, path: PathLike) -> None:
        with open_bytes(path) as stream:
            self._content = content = stream.read()
        head = content[: _HEAD.size + _STARTS.size].ljust(_HEAD.size + _STARTS.size)
        magic, _, self._offset_size, _, names, accessions, _, *sizes = _HEAD.unpack_from(head)
        width, other_width, _, size, other_size = sizes
        layout = ">3Q" if self._offset_size == 8 else ">3I"
        _, start, other_start = struct.unpack_from(layout, head, _HEAD.size)
        is_sound = (
            magic == _MAGIC
            and self._offset_size in (4, 8)
            and size >= width + 2 + self._offset_size
            and other_size >= max(other_width + width, 1)
            and max(start + names * size, other_start + accessions * other_size) <= len(content)
        )
        if not is_sound:
            raise InputError(f"{path} is damaged, or is no SSI index: remove it, or make it again")
        self._names = range(start, start + names * size, size), width
        self._accessions = (
            range(other_start, other_start + accessions * other_size, other_size),
            other_width,
        )

    def __len__(self) -> int:
        return len(self._names[0])

    def offset_of(self, key: str) -> int | None:
        """Where the profile with this name, or else this accession, begins."""
        wanted = key.encode(errors="replace")
        at = self._after(wanted, *self._names)
        if at is None and (alias := self._after(wanted, *self._accessions)):
            at = self._after(self._key_at(alias, self._names[1]), *self._names)
        return at and int.from_bytes(self._content[at + 2 : at + 2 + self._offset_size], "big")

    def _after(self, key: bytes, rows: range, width: int) -> int | None:
        """The place of what follows the key in its row."""
        row = bisect.bisect_left(rows, key, key=lambda at: self._key_at(at, width))
        is_found = row < len(rows) and self._key_at(rows[row], width) == key
        return rows[row] + width if is_found else None

    def _key_at(self, at: int, width: int) -> bytes:
        return self._content[at : at + width].partition(b"\0")[0]
