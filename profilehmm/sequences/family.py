"""What is known about a family besides its residues. It passes from alignment to profile."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from profilehmm.sequences.accessions import is_from_rfam

CutoffKind = Literal["GA", "TC", "NC"]  # gathering, trusted and noise


class Cutoff(NamedTuple):
    """The least scores, in bits, that a curator accepts."""

    sequence: float
    domain: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Family:
    """An empty string means that a value is not known."""

    name: str
    accession: str = ""
    description: str = ""
    cutoffs: Mapping[CutoffKind, Cutoff] = field(default_factory=dict)
    clan: str = ""  # the clan's accession
    nested: tuple[str, ...] = ()  # names or accessions of families that may lie inside this one

    @property
    def gathering(self) -> Cutoff | None:
        """The cutoff that decides inclusion by default."""
        return None if is_from_rfam(self.accession) else self.cutoffs.get("GA")
