"""`Hit` and `Domain`: one row of a result as an object.

Each is only a row number. A column is computed for a whole batch of rows when it is first read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np

from profilehmm.hits.columns import LazyTable, domain_columns, hit_columns
from profilehmm.hits.pairwise import Alignment, Alignments

if TYPE_CHECKING:
    from profilehmm.hits.hits import Hits

Value = TypeVar("Value")


class _Batch(dict[str, list[Any]]):
    """A run of the shown hits or domains, as lists by column. Rows are numbered within the run.

    A column that only DNA searches have is all None in other searches.
    """

    def __init__(
        self, found: Hits, rows: slice, columns: Callable[[Hits, slice], LazyTable]
    ) -> None:
        self.found, self.rows, self._columns = found, rows, columns

    def __missing__(self, name: str) -> list[Any]:
        column = self._table.get(name, np.full(self.rows.stop - self.rows.start, None))
        self[name] = column() if callable(column) else column.tolist()
        return self[name]

    @cached_property
    def _table(self) -> LazyTable:
        return self._columns(self.found, self.rows)

    @cached_property
    def domains(self) -> tuple[list[Domain], list[int]]:
        """For a batch of hits: all their domains, and where each hit's domains start."""
        offsets = self.found.shown.offsets[self.rows.start : self.rows.stop + 1]
        batch = _Batch(self.found, slice(int(offsets[0]), int(offsets[-1])), domain_columns)
        return list(Domain._all(batch)), (offsets - offsets[0]).tolist()

    @cached_property
    def alignments(self) -> Alignments:
        """For a batch of domains: their alignments."""
        return Alignments(self.found, self.rows)


class _Column(Generic[Value]):
    def __set_name__(self, owner: type, name: str) -> None:
        # A built-in property reads twice as fast as a descriptor written in Python.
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
    bias = _Column[float]()
    evalue = _Column[float]()
    log10_evalue = _Column[float]()
    included = _Column[bool]()
    model_coverage = _Column[float]()
    sequence_coverage = _Column[float]()
    model_length = _Column[int]()
    sequence_length = _Column[int]()
    sequence_number = _Column[int]()
    model_description = _Column[str]()
    sequence_description = _Column[str]()
    strand = _Column[str | None]()
    frame = _Column[int | None]()

    @property
    def source(self) -> str:
        return self._batch.found.source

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

    def _scores(self) -> str:
        strand, weak = f" ({self.strand})" * bool(self.strand), ", weak" * (not self.included)
        return f"{strand}: {self.bits:.1f} bits, E = {self.evalue:.2g}{weak}"


class Domain(_Match):
    """A stretch of a sequence that matches a family.

    Coordinates count from 1 and include both ends. In DNA they are on the plus strand. A domain
    also has the attributes of a `Hit`, but for `rank`, `domains` and `best_domain`, with its own
    scores and coverage; its `evalue` is HMMER's independent E-value.

    Attributes:
        ali_from: The first aligned position of the sequence.
        ali_to: The last aligned position.
        env_from: The first position of the envelope, within which the domain probably lies.
        env_to: The last position of the envelope.
        hmm_from: The first aligned node of the profile.
        hmm_to: The last aligned node.
        conditional_evalue: HMMER's c-Evalue, which counts only the reported sequences.
        accuracy: The mean posterior probability of the envelope's residues.
        identity: The share of the alignment's columns, gaps included, that have the profile's
            consensus residue.
    """

    __slots__ = ()

    ali_from = _Column[int]()
    ali_to = _Column[int]()
    env_from = _Column[int]()
    env_to = _Column[int]()
    hmm_from = _Column[int]()
    hmm_to = _Column[int]()
    conditional_evalue = _Column[float]()
    accuracy = _Column[float]()
    identity = _Column[float]()

    @property
    def alignment(self) -> Alignment:
        """The domain aligned to its profile, which `print` shows as HMMER does."""
        return Alignment(self._batch.alignments, self._row)

    @property
    def residues(self) -> str:
        """The sequence from `ali_from` to `ali_to`, on its own strand and translated if it was."""
        return self.alignment.residues.replace("-", "").upper()

    @property
    def hit(self) -> Hit:
        """The hit that this domain belongs to."""
        _, found, row = self._key()
        return found[int(found.shown.offsets.searchsorted(row, "right")) - 1]

    def __repr__(self) -> str:
        place = f"{self.sequence} {self.ali_from}-{self.ali_to}"
        return f"<Domain {self.model} at {place}{self._scores()}>"


class Hit(_Match):
    """A family and what matches it: a whole protein or reading frame, or one place in DNA.

    Attributes:
        sequence: The sequence's name.
        source: The name of the sequence's file.
        model: The family's name.
        accession: The family's accession, or "".
        clan: The family's clan, or "".
        rank: The place among the hits of its query, from 1.
        bits: The score.
        bias: The bits already taken off for biased composition (null2).
        evalue: The number of hits this good that are expected by chance.
        log10_evalue: Its logarithm, which keeps the order of E-values too small for a float.
        included: False for a weak hit, which is reported but misses the inclusion threshold.
        model_coverage: The share of the profile's nodes in shown domains, from 0 to 1.
        sequence_coverage: The share of the sequence in shown domains.
        model_length: The number of nodes.
        sequence_length: The number of residues.
        sequence_number: The sequence's place in the input, from 1.
        model_description: The family's description.
        sequence_description: The sequence's description.
        strand: "+" or "-" in DNA, and otherwise None.
        frame: In a translated search, 1 to 3 from the first base or −1 to −3 from the last.
        ali_from: In DNA, the first position of its shown domains.
        ali_to: In DNA, their last position.
    """

    __slots__ = ()

    rank = _Column[int]()
    ali_from = _Column[int | None]()
    ali_to = _Column[int | None]()

    @property
    def domains(self) -> list[Domain]:
        """The shown domains, from the start of the sequence or of its strand."""
        views, starts = self._batch.domains
        return views[starts[self._row] : starts[self._row + 1]]

    @property
    def best_domain(self) -> Domain | None:
        """The one of `domains` with the highest score, or None if no domain is shown."""
        return max(self.domains, key=lambda domain: domain.bits, default=None)

    def __repr__(self) -> str:
        place = f" {self.ali_from}-{self.ali_to}" * bool(self.strand)
        return f"<Hit {self.model} in {self.sequence}{place}{self._scores()}>"


def hit_views(found: Hits, rows: slice) -> Iterator[Hit]:
    return Hit._all(_Batch(found, rows, hit_columns))
