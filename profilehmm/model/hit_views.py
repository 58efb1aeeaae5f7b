"""One row of a result as an object: a hit holds domains, and a domain its alignment.

A view is only a row number. Its values are worked out for a whole batch when one is first read.
"""

from __future__ import annotations

from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from profilehmm.model.hit_columns import Table, domain_columns, hit_columns
from profilehmm.model.pairwise import Alignment, alignments

if TYPE_CHECKING:
    from profilehmm.model.hits import Hits

Value = TypeVar("Value")


class _Batch:
    """A run of the hits that are shown, and their domains. Rows count within it."""

    def __init__(self, found: Hits, rows: slice) -> None:
        self.found, self.rows = found, rows
        offsets = found.shown.offsets[rows.start : rows.stop + 1]
        self.domain_rows = slice(int(offsets[0]), int(offsets[-1]))
        self.offsets = offsets - offsets[0]

    @cached_property
    def hits(self) -> _Lists:
        return _Lists(hit_columns(self.found, self.rows))

    @cached_property
    def domains(self) -> _Lists:
        return _Lists(domain_columns(self.found, self.domain_rows))

    @cached_property
    def domain_views(self) -> list[Domain]:
        return list(map(Domain, repeat(self), repeat(self.domains), range(self.offsets[-1])))

    @cached_property
    def bounds(self) -> list[int]:
        return list(self.offsets.tolist())

    @cached_property
    def alignments(self) -> list[Alignment]:
        return alignments(self.found, self.domain_rows).each()


class _Lists(dict[str, list[Any]]):
    """A table's columns as lists. One that only searches of DNA have is otherwise all None."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __missing__(self, name: str) -> list[Any]:
        column = self.table.get(name, [None] * len(self.table["bits"]))
        self[name] = column.tolist() if isinstance(column, np.ndarray) else column
        return self[name]


class _Column(Generic[Value]):
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, view: _Match | None, owner: type) -> Value:
        return view._columns[self.name][view._row] if view else self  # type: ignore[return-value]


class _Match:
    __slots__ = ("_batch", "_columns", "_row")

    sequence = _Column[str]()
    model = _Column[str]()
    accession = _Column[str]()
    clan = _Column[str]()
    bits = _Column[float]()
    bias = _Column[float]()  # the bits already taken off for biased composition
    evalue = _Column[float]()
    log10_evalue = _Column[float]()  # keeps the order of E-values that are too small for a float
    included = _Column[bool]()
    model_coverage = _Column[float]()  # from 0 to 1
    sequence_coverage = _Column[float]()
    model_length = _Column[int]()
    sequence_length = _Column[int]()
    sequence_number = _Column[int]()  # its place in the input, from 1
    model_description = _Column[str]()
    sequence_description = _Column[str]()
    strand = _Column[str | None]()  # + or -, in DNA
    frame = _Column[int | None]()  # translated: 1 to 3 from the first base, −1 to −3 from the last

    def __init__(self, batch: _Batch, columns: _Lists, row: int) -> None:
        self._batch, self._columns, self._row = batch, columns, row

    def _key(self) -> tuple[type, Hits, int]:
        rows = self._batch.rows if isinstance(self, Hit) else self._batch.domain_rows
        return type(self), self._batch.found, rows.start + self._row

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Match) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _verdict(self) -> str:
        strand, weak = f" ({self.strand})" * bool(self.strand), ", weak" * (not self.included)
        return f"{strand}: {self.bits:.1f} bits, E = {self.evalue:.2g}{weak}"


class Domain(_Match):
    """A stretch of a sequence that matches a family. Coordinates count from 1, ends included."""

    __slots__ = ()

    ali_from = _Column[int]()
    ali_to = _Column[int]()
    env_from = _Column[int]()
    env_to = _Column[int]()
    hmm_from = _Column[int]()
    hmm_to = _Column[int]()
    conditional_evalue = _Column[float]()
    accuracy = _Column[float]()  # the mean posterior probability of the envelope's residues

    @property
    def alignment(self) -> Alignment:
        return self._batch.alignments[self._row]

    @property
    def residues(self) -> str:
        """The sequence from `ali_from` to `ali_to`, on its own strand and translated if it was."""
        return self.alignment.residues.replace("-", "").upper()

    @property
    def hit(self) -> Hit:
        row = int(self._batch.offsets.searchsorted(self._row, "right")) - 1
        return Hit(self._batch, self._batch.hits, row)

    def __repr__(self) -> str:
        place = f"{self.sequence} {self.ali_from}-{self.ali_to}"
        return f"<Domain {self.model} at {place}{self._verdict()}>"


class Hit(_Match):
    """A family and what matches it: a whole protein or reading frame, or one place in DNA."""

    __slots__ = ()

    rank = _Column[int]()  # among the hits of its query, from 1
    ali_from = _Column[int | None]()  # in DNA
    ali_to = _Column[int | None]()

    @property
    def domains(self) -> list[Domain]:
        """In the order in which they are read."""
        bounds = self._batch.bounds
        return self._batch.domain_views[bounds[self._row] : bounds[self._row + 1]]

    def __repr__(self) -> str:
        place = f" {self.ali_from}-{self.ali_to}" * bool(self.strand)
        return f"<Hit {self.model} in {self.sequence}{place}{self._verdict()}>"


def hit_views(found: Hits, rows: slice) -> list[Hit]:
    batch = _Batch(found, rows)
    return list(map(Hit, repeat(batch), repeat(batch.hits), range(rows.stop - rows.start)))
