"""Alignments in blocks of `name residues` lines: Clustal, and the rows of Stockholm."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping
from itertools import chain, count
from typing import Any, TextIO

from profilehmm.errors import InputWarning, excerpt, fault
from profilehmm.sequences.formats.batch import Batch


class InterleavedRows:
    """Joins the pieces of rows, block by block."""

    def __init__(self, origin: str) -> None:
        self.origin = origin
        # An entry for each line. A second row of one name is keyed by the name and a number.
        self.names: list[bytes] = []
        self.pieces: list[bytes] = []
        self.lines: list[int] = []
        self._block_start = 0

    def __bool__(self) -> bool:
        return bool(self.names)

    def add(self, fields: list[str], line: int) -> None:
        if len(fields) != 2:
            cause = "is not a name and a row of residues, with no space inside either"
            raise fault(self.origin, line, f"{excerpt(' '.join(fields))} {cause}")
        self.names.append(fields[0].encode())
        self.pieces.append(fields[1].encode())
        self.lines.append(line)

    def end_block(self) -> None:
        block = self.names[self._block_start :]
        if len(set(block)) < len(block):
            self.names[self._block_start :] = _numbered_repeats(block)
        self._block_start = len(self.names)

    def batch(self, descriptions: Mapping[str, str] = {}, **annotation: Any) -> Batch:
        self.end_block()
        keys, texts, lines = self.names, self.pieces, self.lines
        if len(set(keys)) < len(keys):
            rows, lines = dict[bytes, list[bytes]](), []
            for key, piece, line in zip(keys, texts, self.lines, strict=True):
                if key in rows:
                    rows[key].append(piece)
                else:
                    rows[key] = [piece]
                    lines.append(line)
            keys, texts = list(rows), list(map(b"".join, rows.values()))
        joined = b"\n".join(keys).decode()
        if " " in joined:
            repeated = excerpt(joined.partition(" ")[0].rpartition("\n")[2])
            message = f"{self.origin}: rows named {repeated} share a block and are kept apart"
            warnings.warn(message, InputWarning, stacklevel=2)
            joined = re.sub(" .*", "", joined)
        names = joined.split("\n") if keys else []
        described = [descriptions.get(n, "") for n in names] if descriptions else [""] * len(names)
        return Batch(self.origin, names, described, texts, lines, annotation)


def _numbered_repeats(names: list[bytes]) -> list[bytes]:
    """Give each repeat of a name in one block a number, which makes it a row of its own.

    If all the names repeat in order, these are several blocks with no blank line between them.
    """
    distinct = list(dict.fromkeys(names))
    if len(distinct) > 1 and names == distinct * (len(names) // len(distinct)):
        return names
    counters = {name: count() for name in distinct}
    return [b"%b %d" % (name, use) if (use := next(counters[name])) else name for name in names]


def read_clustal(stream: TextIO, origin: str, line: int) -> Batch:
    """Clustal with any program's header or none. Biopython takes only the headers that it knows."""
    rows = InterleavedRows(origin)
    first = stream.readline()
    is_header = first.lstrip().startswith("CLUSTAL") or " alignment" in first
    for number, text in enumerate(chain(["" if is_header else first], stream), line):
        fields = text.split()
        if not text.strip(" \t\n*:."):  # blank, or the marks of conserved columns
            rows.end_block()
        elif fields and not fields[0].startswith("#"):
            is_counted = len(fields) == 3 and fields[2].isdigit()
            rows.add(fields[:2] if is_counted else fields, number)
    return rows.batch()
