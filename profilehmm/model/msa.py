"""A multiple sequence alignment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from profilehmm.alphabet import Alphabet, Codes
from profilehmm.model.family import Family


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MSA(Family):
    """Aligned rows of codes. Each annotation is one character a column, or empty."""

    alphabet: Alphabet
    names: Sequence[str]
    rows: Codes  # sequences × columns
    descriptions: Sequence[str] = ()
    reference: str = ""  # Stockholm's RF line, or A2M's case as `x` and `.`
    structure: str = ""  # SS_cons
    mask: str = ""  # MM

    @property
    def width(self) -> int:
        return int(self.rows.shape[1])

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<MSA {self.name}: {len(self):,} {self.alphabet.name} rows, {self.width:,} columns>"
