"""Alignments in blocks of `name residues` lines: Clustal, and the rows of Stockholm."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from itertools import chain
from typing import Any, TextIO

from profilehmm.errors import InputWarning
from profilehmm.io.batch import Batch, excerpt, fault


class Rows:
    """Joins the pieces of rows. Two rows of one block that share a name stay apart."""

    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.pieces: dict[tuple[str, int], list[str]] = {}
        self.lines: list[int] = []
        self.in_block: dict[str, int] = {}

    def add(self, fields: list[str], line: int) -> None:
        if len(fields) != 2:
            cause = "is not a name and a row of residues, with no space inside either"
            raise fault(self.origin, line, f"{excerpt(' '.join(fields))} {cause}")
        name, piece = fields
        count = self.in_block[name] = self.in_block.get(name, 0) + 1
        if pieces := self.pieces.get((name, count)):
            pieces.append(piece)
        else:
            self.pieces[name, count] = [piece]
            self.lines.append(line)

    def end_block(self) -> None:
        self.in_block.clear()

    def batch(self, descriptions: Mapping[str, str] = {}, **annotation: Any) -> Batch:
        if twin := next((name for name, count in self.pieces if count > 1), None):
            message = f"{self.origin}: rows named {excerpt(twin)} share a block and are kept apart"
            warnings.warn(f"{message}; blocks need a blank line between them", InputWarning, 2)
        names = [name for name, _ in self.pieces]
        texts = ["".join(pieces).encode() for pieces in self.pieces.values()]
        described = [descriptions.get(name, "") for name in names]
        return Batch(self.origin, names, described, texts, self.lines, annotation)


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
