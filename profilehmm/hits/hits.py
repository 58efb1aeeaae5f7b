"""`Hits`: the result of a search, held as arrays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet
from profilehmm.arrays import distinct, joined_optional, joined_texts, pick, runs, slices
from profilehmm.display import ROWS_IN_A_NOTEBOOK, as_html
from profilehmm.errors import InputError, check_choice
from profilehmm.hits.columns import (
    NUMBER_FORMATS,
    Table,
    along_sequences,
    as_read,
    domain_columns,
    evaluated,
    hit_columns,
)
from profilehmm.hits.limits import Limits, checked_limits
from profilehmm.hits.pairwise import steps_of
from profilehmm.hits.per_sequence import SequenceSummary
from profilehmm.hits.per_source import count_tables
from profilehmm.hits.records import KINDS, KindName, KindTraits, StageCost, taken
from profilehmm.hits.selection import Resolve, Selection, select
from profilehmm.hits.views import Hit, hit_views
from profilehmm.sequences.msa import MSA
from profilehmm.sequences.stacking import stack

if TYPE_CHECKING:
    import pandas as pd


Query = Literal["sequence", "profile"]  # the query of `scan`, and of `search`
Level = Literal["hit", "domain", "sequence", "source"]  # what a table has a row for

ROWS_AT_ONCE = 1 << 14


class FamilyColumns(NamedTuple):
    """Every profile that was searched with."""

    names: Sequence[str]
    accessions: Sequence[str]
    descriptions: Sequence[str]
    clans: Sequence[str]
    nested: Sequence[tuple[str, ...]]
    lengths: NDArray[np.int64]
    consensus: Mapping[int, str]  # only of the profiles that have hits


class SequenceColumns(NamedTuple):
    """Every sequence that was searched, in the order read."""

    names: Sequence[str]
    descriptions: Sequence[str]
    lengths: NDArray[np.int64]
    numbers: NDArray[np.int64]  # their places in the input, from 1
    accessions: Sequence[str] = ()  # empty if none has one
    stopped: bytes = b""  # as in `Sequences`
    sources: Sequence[str] = ()  # empty unless several files were searched

    @classmethod
    def joined(cls, parts: Sequence[SequenceColumns]) -> SequenceColumns:
        sizes = [len(part.names) for part in parts]
        return cls(
            joined_texts([part.names for part in parts]),
            joined_texts([part.descriptions for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.numbers for part in parts]),
            joined_optional([part.accessions for part in parts], sizes, ""),
            bytes(joined_optional([part.stopped for part in parts], sizes, 0)),
            [source for part in parts for source in part.sources],
        )

    def take(self, rows: NDArray[Any]) -> SequenceColumns:
        return SequenceColumns(
            pick(self.names, rows),
            pick(self.descriptions, rows),
            self.lengths[rows],
            self.numbers[rows],
            self.accessions and pick(self.accessions, rows),
            self.stopped and bytes(pick(self.stopped, rows)),
            self.sources and pick(self.sources, rows),
        )

    def labels(self, rows: NDArray[Any]) -> list[str]:
        """The names where no column can give their files: `source|name`, if there are several."""
        names = pick(self.names, rows)
        if not self.sources:
            return names
        return list(map("|".join, zip(pick(self.sources, rows), names, strict=True)))

    def names_of_parts(self, sequences: NDArray[Any], domains: NDArray[Any]) -> list[str]:
        """`name/from-to`, as Pfam and HMMER call the aligned part of a sequence."""
        parts = zip(self.labels(sequences), *as_read(domains, "ali").tolist(), strict=True)
        return [f"{name}/{first}-{last}" for name, first, last in parts]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hits(Sequence[Hit]):
    """The hits of a search, query by query and best first, as a sequence of `Hit` objects.

    Iteration and tables give the shown hits, which `showing` chooses. The raw arrays `hits` and
    `domains` always hold everything that HMMER would report.

    Attributes:
        families: The `names`, `accessions`, `descriptions`, `clans` and `lengths` of every profile
            searched with.
        sequences: The `names`, `descriptions` and `lengths` of every sequence searched.
        search_size: HMMER's Z, the number of comparisons behind the E-values. It is NaN if that
            differs between files.
        sources: If a folder or a list of files was searched, each one's name and Z, in order. The
            hits then come file by file, and every table starts with the column `source`.
        costs: For each stage of the search, what it took in and passed on, and its seconds.

    Examples:
        >>> import profilehmm as ph
        >>> hits = ph.scan("alignments/globin.sto", "examples/queries.fa")
        >>> hits[0]
        <Hit globin in tr|P91593|P91593_CHIPA: ... bits, E = ...>
        >>> hits.to_dataframe("sequence")["architecture"].tolist()
        ['globin']
    """

    query: Query
    kind: KindName
    alphabet: Alphabet  # of the profiles and the alignments
    families: FamilyColumns
    sequences: SequenceColumns
    hits: NDArray[Any]  # of HIT
    domains: NDArray[Any]  # of DOMAIN, reported or not; each hit's are consecutive
    steps: NDArray[Any]  # of `aligner.records.STEP`
    search_size: float  # Z: an E-value is P times this
    domain_sizes: NDArray[np.float64]  # domZ of each hit, for conditional E-values
    costs: Mapping[str, StageCost]
    weak: bool = True  # whether what is reported but not included is shown
    resolve: Resolve = "none"
    limits: Limits = field(default_factory=Limits)
    ranked_before: int = 0  # hits of the first query, in earlier parts of a `StoredHits`
    sources: Mapping[str, float] = field(default_factory=dict)
    source: str = ""  # the name of the file, if all the sequences are of one

    def __post_init__(self) -> None:
        check_choice("resolution", self.resolve, Resolve)

    @property
    def traits(self) -> KindTraits:
        return KINDS[self.kind]

    @cached_property
    def shown(self) -> Selection:
        return select(self)

    def showing(
        self, *, weak: bool | None = None, resolve: Resolve | None = None, **limits: Unpack[Limits]
    ) -> Hits:
        """The same search with another choice of hits shown. None keeps a setting as it is.

        Args:
            weak: Whether to show the hits that are reported but not included.
            resolve: "none" keeps all domains. "clans" keeps the best of the domains that overlap
                within a clan, and "all" does the same across all families.
            **limits: `min_model_coverage`, `min_sequence_coverage`, `min_identity`, `max_i_evalue`
                and `max_overlap`, as in `SearchOptions`. 0 lifts a minimum.
        """
        weak, resolve = self.weak if weak is None else weak, resolve or self.resolve
        limits = self.limits | checked_limits(limits)
        if (weak, resolve, limits) == (self.weak, self.resolve, self.limits):
            return self
        return replace(self, weak=weak, resolve=resolve, limits=limits)

    def by_source(self) -> dict[str, Hits]:
        """The hits of each file, as a search of it alone gives them."""
        return {found.source: found for found in self._files}

    @property
    def _files(self) -> list[Hits]:
        return self._split if len(self.sources) > 1 else [self]

    @cached_property
    def _split(self) -> list[Hits]:
        sizes = Counter(self.sequences.sources)
        starts = np.cumsum([0, *(sizes[source] for source in self.sources)])
        first_hits = starts.searchsorted(self.hits["sequence"], "right").searchsorted(
            np.arange(len(starts)), "right"
        )

        def file(index: int, source: str) -> Hits:
            rows = slice(*first_hits[index : index + 2])
            hits, domains, steps = taken(self, rows)
            hits["sequence"] -= starts[index]
            return replace(
                self,
                sequences=self.sequences.take(np.arange(*starts[index : index + 2])),
                hits=hits,
                domains=domains,
                steps=steps,
                domain_sizes=self.domain_sizes[rows],
                search_size=self.sources[source],
                sources={source: self.sources[source]},
                source=source,
            )

        return [file(index, source) for index, source in enumerate(self.sources)]

    def columns(self, per: Level = "hit", *, unmatched: bool = False) -> Table:
        """The table of the shown hits as a dict of columns, which needs no pandas.

        Args:
            per: What a row is: a "hit", a "domain", a "sequence", or a "source" with a column
                for each family that counts its included hits.
            unmatched: With `per="sequence"`, also list the sequences that have no included hit.
        """
        if per == "source" or self.sources:
            return stacked(self.batches(per, unmatched=unmatched))
        count, columns = self._table(per, unmatched)
        return columns(slice(0, count))

    def batches(self, per: Level = "hit", *, unmatched: bool = False) -> Iterator[Table]:
        """`columns`, some thousands of rows at a time."""
        if per == "source" and not unmatched:
            return count_tables(self._files, self.families.names)
        if len(self.sources) > 1:
            return chain.from_iterable(f.batches(per, unmatched=unmatched) for f in self._files)
        count, columns = self._table(per, unmatched)
        return (self._with_source(columns(rows)) for rows in slices(count, ROWS_AT_ONCE))

    def _with_source(self, table: Table) -> Table:
        return (
            {"source": [self.source] * len(table["sequence"]), **table} if self.sources else table
        )

    def to_dataframe(self, per: Level = "hit", *, unmatched: bool = False) -> pd.DataFrame:
        """`columns` as a DataFrame. Unknown text is empty, and unknown numbers are NaN.

        Args:
            per: What a row is: a "hit", a "domain", a "sequence", or a "source" with a column
                for each family that counts its included hits.
            unmatched: With `per="sequence"`, also list the sequences that have no included hit.
        """
        return as_dataframe(self.columns(per, unmatched=unmatched))

    def to_alignments(self) -> Iterator[MSA]:
        """An alignment of each family's included domains, with rows named `sequence/from-to`.

        A family with no included domain gives no alignment.
        """
        shown, families = self.showing(weak=False).shown, self.families
        order = np.argsort(self.hits["profile"][shown.owners], kind="stable")
        for start, size in zip(*runs(self.hits["profile"][shown.owners[order]]), strict=True):
            rows = order[start : start + size]
            hits, domains = self.hits[shown.owners[rows]], self.domains[shown.domains[rows]]
            profile, (steps, offsets) = hits["profile"][0], steps_of(self, domains)
            names = self.sequences.names_of_parts(hits["sequence"], domains)
            about = pick(self.sequences.descriptions, hits["sequence"])
            msa = stack(self.alphabet, int(families.lengths[profile]), steps, offsets, names, about)
            yield replace(
                msa,
                name=families.names[profile],
                accession=families.accessions[profile],
                description=families.descriptions[profile],
            )

    def _table(self, per: Level, unmatched: bool) -> tuple[int, Callable[[slice], Table]]:
        check_choice("level", per, Level)
        if per == "sequence":
            summary = SequenceSummary(self, unmatched)
            return len(summary), summary.columns
        if unmatched:
            raise InputError("unmatched sequences can be listed only in the table per sequence")
        if per == "hit":
            return len(self), lambda rows: evaluated(hit_columns(self, rows))
        count = len(self.shown.domains)
        order = along_sequences(self) if self.query == "sequence" else np.arange(count)
        return count, lambda rows: evaluated(domain_columns(self, order[rows]))

    def __len__(self) -> int:
        return len(self.shown.hits)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            number = int(self._first_rows.searchsorted(rows, "right")) - 1
            row = rows - int(self._first_rows[number])
            return next(hit_views(self._files[number], slice(row, row + 1)))
        if rows and rows.step == 1 and len(self._files) == 1:
            return list(hit_views(self, slice(rows.start, rows.stop)))
        return [self[row] for row in rows]

    @cached_property
    def _first_rows(self) -> NDArray[np.int64]:
        return np.cumsum([0, *map(len, self._files)])

    def __iter__(self) -> Iterator[Hit]:
        return chain.from_iterable(
            hit_views(found, rows)
            for found in self._files
            for rows in slices(len(found), ROWS_AT_ONCE)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        return f"<Hits: {self._summary()}>"

    def _summary(self) -> str:
        hits = self.hits[self.shown.hits]
        weak = np.count_nonzero(~hits["included"])
        return (
            f"{len(hits):,}{f' ({weak:,} weak)' * bool(weak)} between "
            f"{len(distinct(hits['sequence'])):,} of {len(self.sequences.names):,} sequences and "
            f"{len(distinct(hits['profile'])):,} of {len(self.families.names):,} families"
            + f", in {len(self.sources):,} files"
            * (len(self.sources) > 1)
        )

    def _repr_html_(self) -> str:
        import pandas as pd

        table = stacked(
            found._with_source(evaluated(hit_columns(found, slice(0, min(len(found), left)))))
            for found, before in zip(self._files, self._first_rows.tolist(), strict=False)
            if (left := ROWS_IN_A_NOTEBOOK - before) > 0
        )
        places = ["ali_from", "ali_to", "strand"] if self.traits.has_strands else []
        names = ["source"] * bool(self.sources)
        names += ["sequence", "model", *places, "bits", "evalue", "included", "domains"]
        names += ["model_coverage", "sequence_coverage", "model_description"]
        cells = {n: [format(v, NUMBER_FORMATS.get(n, "")) for v in table[n]] for n in names}
        more = f"; the first {ROWS_IN_A_NOTEBOOK} are shown" * (len(self) > ROWS_IN_A_NOTEBOOK)
        return as_html(f"Hits: {self._summary()}{more}", pd.DataFrame(cells, dtype="string"))


def stacked(tables: Iterable[Table]) -> Table:
    """Tables with the same columns, one below another."""
    parts: list[dict[str, Any]] = list(tables)
    return {
        name: [cell for part in parts for cell in part[name]]
        if isinstance(column, list)
        else np.concatenate([part[name] for part in parts])
        for name, column in parts[0].items()
    }


def as_dataframe(table: Table) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(
        {name: pd.array(c, "string") if isinstance(c, list) else c for name, c in table.items()}
    )


def without_rows(alphabet: Alphabet, nodes: int, name: str) -> MSA:
    """The alignment of a family that has no included domain."""
    rows = np.empty((0, nodes), np.uint8)
    return MSA(
        name=name, alphabet=alphabet, names=[], rows=rows, reference="x" * nodes, confidence=rows
    )
