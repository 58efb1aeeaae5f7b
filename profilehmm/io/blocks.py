"""Alignments in blocks of `name residues` lines: Clustal, and the rows of Stockholm."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from itertools import chain, count
from typing import Any, TextIO

from profilehmm.errors import InputWarning
from profilehmm.io.batch import Batch, excerpt, fault


class Rows:
    """Joins the pieces of rows, block by block."""

    def __init__(self, origin: str) -> None:
        self.origin = origin
        self._block: list[tuple[str, str, int]] = []  # name, piece and line
        self._rows: dict[tuple[str, int], list[str]] = {}  # by name, and which use of it
        self._lines: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._block or self._rows)

    def add(self, fields: list[str], line: int) -> None:
        if len(fields) != 2:
            cause = "is not a name and a row of residues, with no space inside either"
            raise fault(self.origin, line, f"{excerpt(' '.join(fields))} {cause}")
        self._block.append((fields[0], fields[1], line))

    def end_block(self) -> None:
        uses = _uses([name for name, _, _ in self._block])
        for (name, piece, line), use in zip(self._block, uses, strict=True):
            if pieces := self._rows.get((name, use)):
                pieces.append(piece)
            else:
                self._rows[name, use] = [piece]
                self._lines.append(line)
        self._block.clear()

    def batch(self, descriptions: Mapping[str, str] = {}, **annotation: Any) -> Batch:
        self.end_block()
        if twin := next((name for name, use in self._rows if use > 1), None):
            message = f"{self.origin}: rows named {excerpt(twin)} share a block and are kept apart"
            warnings.warn(message, InputWarning, stacklevel=2)
        names = [name for name, _ in self._rows]
        texts = ["".join(pieces).encode() for pieces in self._rows.values()]
        described = [descriptions.get(name, "") for name in names]
        return Batch(self.origin, names, described, texts, self._lines, annotation)


def _uses(names: list[str]) -> list[int]:
    """Which row of its name each line belongs to, from 1.

    Names that all come round again are blocks with no blank line between them. Any other repeat
    is a row of its own.
    """
    distinct = list(dict.fromkeys(names))
    if len(distinct) > 1 and names == distinct * (len(names) // len(distinct)):
        return [1] * len(names)
    counters = {name: count(1) for name in distinct}
    return [next(counters[name]) for name in names]


def read_clustal(stream: TextIO, origin: str, line: int) -> Batch:
    """Clustal with any program's header or none. Biopython takes only the headers that it knows."""
    rows = Rows(origin)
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
