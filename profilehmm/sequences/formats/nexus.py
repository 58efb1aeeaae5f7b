"""The matrix of a NEXUS file. Import this where it is used, since it loads Biopython's parser."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from typing import Any, TextIO

from Bio.Nexus.Nexus import Nexus

from profilehmm.alphabet import DNA, PROTEIN
from profilehmm.sequences.formats.batch import Entry

_MATRIX_COMMANDS = ("dimensions", "format", "matrix")
_RESIDUE_SET = re.compile(r"""'[^'\n]*'|"[^"\n]*"|[{(]([A-Za-z][A-Za-z, ]*)[})]""")  # or a name


class _Matrix(Nexus):  # type: ignore[misc]
    """Parses only the matrix. Biopython would also parse trees, and fail at unknown commands."""

    def _parse_nexus_block(self, title: str, contents: list[str]) -> None:
        if title in ("taxa", "data", "characters"):
            wanted = [line for line in contents if line.lower().startswith(_MATRIX_COMMANDS)]
            super()._parse_nexus_block(title, wanted)

    def _format(self, options: dict[str, Any]) -> None:
        if "transpose" in options or "nolabels" in options:
            raise ValueError("each row must be a name and its residues; save it as FASTA")
        super()._format(options)
        self.valid_characters = string.printable  # letters are checked later, by the alphabet

    def _matrix(self, options: str) -> None:
        if self.matrix:
            raise ValueError("it holds a second matrix; give each its own file")
        if self.datatype == "standard":
            raise ValueError("its matrix holds traits, not residues")
        super()._matrix(_RESIDUE_SET.sub(self._ambiguity_code, options))

    def _ambiguity_code(self, found: re.Match[str]) -> str:
        """The narrowest letter that covers a set such as `{AG}`. A quoted name stays as it is."""
        if not found[1]:
            return found[0]
        alphabet = PROTEIN if self.datatype == "protein" else DNA
        wanted = alphabet.members[alphabet.encode(found[1].replace(",", ""))].any(axis=0)
        return alphabet.symbols[alphabet.members[:, wanted].all(axis=1).argmax()]


def nexus_entries(stream: TextIO) -> Iterator[Entry]:
    nexus = _Matrix(stream)
    if not nexus.matrix:
        raise ValueError("it has no DATA or CHARACTERS block with a MATRIX and an END")
    missing = nexus.missing if nexus.missing.isalpha() else "~"  # N and X keep their places
    marks = str.maketrans({nexus.missing: missing, nexus.gap: "-"})
    for name, row in zip(nexus.unaltered_taxlabels, nexus.matrix.values(), strict=True):
        yield "_".join(name.split()), "", str(row).translate(marks).encode()  # as NEXUS spells it
