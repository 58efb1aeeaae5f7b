"""What is known about a family besides its residues. It passes from alignment to profile."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from profilehmm.sequences.accessions import is_from_rfam

CutoffKind = Literal["GA", "TC", "NC"]  # gathering, trusted and noise
ScoreType = Literal["full", "domain"]  # KOfam's words for the score that a threshold is for

UNREACHABLE_BITS = 999_999.0  # finite, so that HMMER's files can hold it
_CLEAR_DOMAIN_BITS = 10.0  # chance gives this to about one sequence in 10,000


class Cutoff(NamedTuple):
    """The lowest bit scores that a curator accepts, for a whole sequence and for a domain.

    If `sequence` is −inf, a hit is judged by the score of its best domain instead.
    """

    sequence: float
    domain: float

    @classmethod
    def of(cls, bits: float, score_type: ScoreType | None = None) -> Cutoff:
        """One threshold: for the full sequence, for its best domain, or by default for both levels.

        >>> Cutoff.of(60.0, "full"), Cutoff.of(60.0, "domain")
        (Cutoff(sequence=60.0, domain=10.0), Cutoff(sequence=-inf, domain=60.0))
        """
        if score_type == "full":  # several domains may share the score, so each needs far less
            return cls(bits, min(bits, _CLEAR_DOMAIN_BITS))
        return cls(-math.inf if score_type == "domain" else bits, bits)

    @property
    def is_by_domain(self) -> bool:
        return self.sequence == -math.inf

    @property
    def finite(self) -> Cutoff:
        """The nearest cutoff that HMMER can apply."""
        return Cutoff.of(self.domain) if self.is_by_domain else self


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
