"""One row of a result as an object: a hit holds domains, and a domain its alignment."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from profilehmm.model.hit_columns import Table, domain_columns, hit_columns
from profilehmm.model.pairwise import Alignment

if TYPE_CHECKING:
    from profilehmm.model.hits import Hits


@dataclass(frozen=True, repr=False, kw_only=True)
class _Match:
    sequence: str
    family: str
    accession: str
    clan: str
    bits: float
    bias: float  # the bits already taken off for biased composition
    evalue: float
    log10_evalue: float  # which keeps the order of E-values that are too small for a float
    included: bool
    profile_coverage: float  # from 0 to 1
    sequence_coverage: float
    profile_length: int
    sequence_length: int
    sequence_number: int  # its place in the input, from 1
    family_description: str
    sequence_description: str
    strand: str = ""  # + or -, in DNA
    frame: int = 0  # of translated DNA: 1 to 3 from its first base, −1 to −3 from its last
    _found: Hits
    _row: int

    def _strand(self) -> str:
        return self.strand and f" ({self.strand})"

    def _verdict(self) -> str:
        return f"{self.bits:.1f} bits, E = {self.evalue:.2g}{'' if self.included else ', weak'}"


@dataclass(frozen=True, repr=False, kw_only=True)
class Domain(_Match):
    """A stretch of a sequence that matches a family. Coordinates count from 1, ends included."""

    ali_from: int
    ali_to: int
    env_from: int
    env_to: int
    hmm_from: int
    hmm_to: int
    conditional_evalue: float
    accuracy: float  # the mean posterior probability of the envelope's residues

    @property
    def alignment(self) -> Alignment:
        return Alignment.of(self._found, self._row)

    @property
    def residues(self) -> str:
        """The sequence from `ali_from` to `ali_to`, on its own strand and translated if it was."""
        return self.alignment.residues.replace("-", "").upper()

    @property
    def hit(self) -> Hit:
        return self._found[int(self._found.shown.offsets.searchsorted(self._row, "right")) - 1]

    def __repr__(self) -> str:
        place = f"{self.sequence} {self.ali_from}-{self.ali_to}{self._strand()}"
        return f"<Domain {self.family} at {place}: {self._verdict()}>"


@dataclass(frozen=True, repr=False, kw_only=True)
class Hit(_Match):
    """A family and what matches it: a whole protein or reading frame, or one place in DNA."""

    rank: int  # among the hits of its query, from 1
    ali_from: int | None = None  # in DNA
    ali_to: int | None = None

    @property
    def domains(self) -> list[Domain]:
        """In the order in which they are read."""
        rows = slice(*self._found.shown.offsets[self._row : self._row + 2].tolist())
        table = domain_columns(self._found, rows)
        return [Domain(**fields) for fields in _records(self._found, rows, table)]

    def __repr__(self) -> str:
        place = f" {self.ali_from}-{self.ali_to}{self._strand()}" * bool(self.strand)
        return f"<Hit {self.family} in {self.sequence}{place}: {self._verdict()}>"


def hit_views(found: Hits, rows: slice) -> list[Hit]:
    table = hit_columns(found, rows)
    del table["domains"]  # a view has the domains themselves
    return [Hit(**fields) for fields in _records(found, rows, table)]


def _records(found: Hits, rows: slice, table: Table) -> Iterator[dict[str, Any]]:
    lists = [c.tolist() if isinstance(c, np.ndarray) else c for c in table.values()]
    for row, values in enumerate(zip(*lists, strict=True), rows.start):
        yield dict(zip(table, values, strict=True), _found=found, _row=row)
