"""The matrix of a NEXUS file. Import this where it is used, since it loads Biopython's parser."""

from __future__ import annotations

import string
from collections.abc import Iterator
from typing import Any, TextIO

from Bio.Nexus.Nexus import Nexus

from profilehmm.sequences.formats.batch import Entry

_MATRIX_COMMANDS = ("dimensions", "format", "matrix")


class _Matrix(Nexus):  # type: ignore[misc]
    """Biopython would also parse trees and sets, and fail at any command that it does not know."""

    def _parse_nexus_block(self, title: str, contents: list[str]) -> None:
        if title in ("taxa", "data", "characters"):
            wanted = [line for line in contents if line.lower().startswith(_MATRIX_COMMANDS)]
            super()._parse_nexus_block(title, wanted)

    def _format(self, options: dict[str, Any]) -> None:
        if "transpose" in options or "nolabels" in options:
            raise ValueError("each row must be a name and its residues; save it as FASTA")
        super()._format(options)
        self.valid_characters = string.printable  # the alphabet judges them, as in other formats

    def _matrix(self, options: str) -> None:
        if self.matrix:
            raise ValueError("it holds a second matrix; give each its own file")
        if self.datatype == "standard":
            raise ValueError("its matrix holds traits, not residues")
        super()._matrix(options)


def nexus_entries(stream: TextIO) -> Iterator[Entry]:
    nexus = _Matrix(stream)
    if not nexus.matrix:
        raise ValueError("it has no DATA or CHARACTERS block with a MATRIX and an END")
    missing = nexus.missing if nexus.missing.isalpha() else "~"  # N and X keep their places
    marks = str.maketrans({nexus.missing: missing, nexus.gap: "-"})
    for name, row in zip(nexus.unaltered_taxlabels, nexus.matrix.values(), strict=True):
        yield "_".join(name.split()), "", str(row).translate(marks).encode()  # `_` is its space
