"""What is known about a family besides its residues. It passes from alignment to profile."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from profilehmm.sequences.accessions import is_from_rfam

CutoffKind = Literal["GA", "TC", "NC"]  # gathering, trusted and noise


class Cutoff(NamedTuple):
    """The lowest bit scores that a curator accepts, for a whole sequence and for a domain."""

    sequence: float
    domain: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Family:
    """The annotation that an `MSA` and a `Profile` share. An unknown value is empty.

    Attributes:
        name: The family's name, one word.
        accession: Such as `PF00018.31`.
        description: One line of text.
        cutoffs: The gathering (`GA`), trusted (`TC`) and noise (`NC`) cutoffs that it has.
        clan: The accession of its clan.
        nested: Names or accessions of the families whose domains may lie inside this one's.
    """

    name: str
    accession: str = ""
    description: str = ""
    cutoffs: Mapping[CutoffKind, Cutoff] = field(default_factory=dict)
    clan: str = ""
    nested: tuple[str, ...] = ()

    @property
    def gathering(self) -> Cutoff | None:
        """The cutoff that decides inclusion by default: `GA`, unless it is Rfam's."""
        return None if is_from_rfam(self.accession) else self.cutoffs.get("GA")
