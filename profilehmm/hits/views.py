"""One row of a result as an object: a hit holds domains, and a domain its alignment.

A view is only a row number. Its values are worked out for a whole batch when one is first read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np

from profilehmm.hits.columns import Draft, domain_columns, hit_columns
from profilehmm.hits.pairwise import Alignment, Alignments

if TYPE_CHECKING:
    from profilehmm.hits.hits import Hits

Value = TypeVar("Value")


class _Batch(dict[str, list[Any]]):
    """A run of the hits or domains that are shown, as lists by column. Rows count within it.

    A column that only searches of DNA have is otherwise all None.
    """

    def __init__(self, found: Hits, rows: slice, columns: Callable[[Hits, slice], Draft]) -> None:
        self.found, self.rows, self._columns = found, rows, columns

    def __missing__(self, name: str) -> list[Any]:
        column = self._draft.get(name, np.full(self.rows.stop - self.rows.start, None))
        self[name] = column() if callable(column) else column.tolist()
        return self[name]

    @cached_property
    def _draft(self) -> Draft:
        return self._columns(self.found, self.rows)

    @cached_property
    def domains(self) -> tuple[list[Domain], list[int]]:
        """Of the hits; and where each hit's start among them."""
        offsets = self.found.shown.offsets[self.rows.start : self.rows.stop + 1]
        batch = _Batch(self.found, slice(int(offsets[0]), int(offsets[-1])), domain_columns)
        return list(Domain._all(batch)), (offsets - offsets[0]).tolist()

    @cached_property
    def alignments(self) -> Alignments:
        """Of the domains."""
        return Alignments(self.found, self.rows)


class _Column(Generic[Value]):
    def __set_name__(self, owner: type, name: str) -> None:
        """A property is twice as fast as a descriptor of ours."""
        setattr(owner, name, property(lambda view: view._batch[name][view._row]))

    if TYPE_CHECKING:

        def __get__(self, view: _Match, owner: type) -> Value: ...


class _Match:
    __slots__ = ("_batch", "_row")
    _batch: _Batch
    _row: int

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

    @classmethod
    def _all(cls, batch: _Batch) -> Iterator[Self]:
        for row in range(batch.rows.stop - batch.rows.start):
            view = cls()  # an `__init__` would double the cost
            view._batch, view._row = batch, row
            yield view

    def _key(self) -> tuple[type, Hits, int]:
        return type(self), self._batch.found, self._batch.rows.start + self._row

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
        return Alignment(self._batch.alignments, self._row)

    @property
    def residues(self) -> str:
        """The sequence from `ali_from` to `ali_to`, on its own strand and translated if it was."""
        return self.alignment.residues.replace("-", "").upper()

    @property
    def hit(self) -> Hit:
        _, found, row = self._key()
        return found[int(found.shown.offsets.searchsorted(row, "right")) - 1]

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
        views, starts = self._batch.domains
        return views[starts[self._row] : starts[self._row + 1]]

    def __repr__(self) -> str:
        place = f" {self.ali_from}-{self.ali_to}" * bool(self.strand)
        return f"<Hit {self.model} in {self.sequence}{place}{self._verdict()}>"


def hit_views(found: Hits, rows: slice) -> Iterator[Hit]:
    return Hit._all(_Batch(found, rows, hit_columns))
