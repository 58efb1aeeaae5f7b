"""The hits of a search of any size, of which only a part is in memory at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, distinct, pick
from profilehmm.hits.hits import Hits, Level, SequenceColumns, as_dataframe, stacked
from profilehmm.hits.limits import Limits
from profilehmm.hits.per_source import count_tables
from profilehmm.hits.records import Costs, joined, rank_keys, taken
from profilehmm.hits.selection import Resolve
from profilehmm.io.spill import ExternalSort, SpillFile
from profilehmm.io.text import distinct_names, distinct_words

if TYPE_CHECKING:
    import pandas as pd


PART_HITS, PART_SEQUENCES = 1 << 15, 1 << 15
_HASHES_AT_ONCE = 1 << 18


class Part(NamedTuple):
    """The fields in which one part of the `Hits` differs from the next."""

    hits: NDArray[Any]
    domains: NDArray[Any]
    steps: NDArray[Any]
    sequences: SequenceColumns
    domain_sizes: NDArray[np.float64]
    sources: Mapping[str, float] = {}

    @classmethod
    def of(cls, found: Hits) -> Part:
        return cls(*(getattr(found, name) for name in cls._fields))

    def like(self, found: Hits) -> Hits:
        own: dict[str, Any] = self._asdict()
        if self.sources:
            sizes = set(self.sources.values())
            own["search_size"] = sizes.pop() if len(sizes) == 1 else np.nan
            own["source"] = next(iter(self.sources)) if len(self.sources) == 1 else ""
        return replace(found, **own)

    def cut(self, rows: slice | Indices) -> Part:
        """Some of the hits, and no sequences but theirs."""
        hits, domains, steps = taken(self, rows)
        kept, hits["sequence"] = np.unique(hits["sequence"], return_inverse=True)
        sequences = self.sequences.take(kept)
        return Part(hits, domains, steps, sequences, self.domain_sizes[rows], self.sources)

    @classmethod
    def joined(cls, parts: Sequence[Part]) -> Part:
        """The parts end to end."""
        (hits, domains, steps), columns = joined(parts), [part.sequences for part in parts]
        starts = np.cumsum([0, *(len(column.names) for column in columns[:-1])])
        hits["sequence"] += starts.repeat([len(part.hits) for part in parts])
        sizes = np.concatenate([part.domain_sizes for part in parts])
        sources = {name: size for part in parts for name, size in part.sources.items()}
        return cls(hits, domains, steps, SequenceColumns.joined(columns), sizes, sources)


@dataclass(frozen=True, eq=False, repr=False)
class StoredHits:
    """The hits of a search as several `Hits`, of which only the first is held in memory.

    `scan_to_disk` and `search_to_disk` return it, and `write_hits` takes it. The other parts are in
    a temporary file; pickling reads them all.

    Each part has the E-values and inclusion of the whole search. It lists only its own `sequences`,
    but `sequence_number` is a sequence's place in the whole input. If several files were searched,
    the same holds for each file: their parts come in turn, and each part names its `source`.
    """

    first: Hits
    rest: SpillFile[Part] = field(default_factory=SpillFile)
    names: Sequence[str] | None = None  # of all sequences, to replace the names in the spill file

    @classmethod
    def of_files(cls, files: Iterable[tuple[str, StoredHits]]) -> StoredHits:
        """The results for one or more files, with their names, as one. They are taken in turn."""
        first, rest, costs, consensus = None, SpillFile[Part](), Costs(), dict[int, str]()
        for source, stored in files:
            costs.add(stored.first.costs)
            consensus |= stored.first.families.consensus
            for found in stored.by_sequence():
                sequences = found.sequences._replace(sources=[source] * len(found.sequences.names))
                sources = {source: found.search_size}
                part = Part.of(found)._replace(sequences=sequences, sources=sources)
                if first is None:
                    first = part.like(found)
                else:
                    rest.add(part)
        assert first is not None
        families = first.families._replace(consensus=consensus)
        return cls(replace(first, families=families, costs=dict(costs)), rest)

    def by_source(self) -> Iterator[tuple[str, StoredHits]]:
        """Each file's name and its hits, as a search of it alone gives them."""
        for parts in self._by_file():
            first = next(parts)
            yield first.source, StoredHits(first, SpillFile(map(Part.of, parts)))

    def _by_file(self) -> Iterator[Iterator[Hits]]:
        return (parts for _, parts in groupby(self.by_sequence(), lambda found: found.source))

    def showing(
        self, *, weak: bool | None = None, resolve: Resolve | None = None, **limits: Unpack[Limits]
    ) -> StoredHits:
        """As `Hits.showing`."""
        return replace(self, first=self.first.showing(weak=weak, resolve=resolve, **limits))

    def by_sequence(self) -> Iterator[Hits]:
        """The parts in the input's order. Each holds a run of sequences, with all their hits."""
        yield from self.first.by_source().values()
        for part in self.rest:
            if self.names:
                names = pick(self.names, part.sequences.numbers - 1)
                part = part._replace(sequences=part.sequences._replace(names=names))
            yield part.like(self.first)

    def by_rank(self) -> Iterator[Hits]:
        """The shown hits in parts, in the order that `scan` or `search` would give them."""
        if not self.rest:
            return self.by_sequence()
        return chain.from_iterable(map(self._ranked, self._by_file()))

    def _ranked(self, parts: Iterator[Hits]) -> Iterator[Hits]:
        resolved, profile, before = self.first.showing(resolve="none"), -1, 0
        for part in self._in_order(map(_shown, parts)):
            found, profiles = part.like(resolved), part.hits["profile"]
            if found.query == "profile" and len(profiles):  # a family's hits may span parts
                found = replace(found, ranked_before=before * (profiles[0] == profile))
                profile, before = profiles[-1], found.shown.ranks[-1]
            yield found

    def reported(self) -> Iterator[Hits]:
        """As `by_rank`, but the parts' raw arrays hold everything that HMMER would report."""
        if not self.rest:
            return self.by_sequence()
        files = ((Part.of(found).cut(slice(None)) for found in file) for file in self._by_file())
        return (part.like(self.first) for parts in files for part in self._in_order(parts))

    def by_query(self) -> Iterator[tuple[Hits, range]]:
        """As `reported`, but no query spans two parts. Each comes with its run of queries.

        The runs also hold the queries that have no hits.
        """
        if self.first.query == "sequence":
            yield from ((found, range(len(found.sequences.names))) for found in self.by_sequence())
            return
        held, start = [Part.of(self.first)] * (not self.rest), 0
        for part in map(Part.of, self.reported() if self.rest else ()):
            profiles = part.hits["profile"]
            if (last := int(profiles.max(initial=0))) > start:
                cut = int(profiles.searchsorted(last))
                ended = self._merged([*held, part.cut(slice(cut))])
                yield ended.like(self.first), range(start, last)
                held, part, start = [], part.cut(slice(cut, None)), last
            held.append(part)
        ended = self._merged(held) if held[1:] else held[0]
        yield ended.like(self.first), range(start, len(self.first.families.names))

    def whole(self) -> Hits:
        """All parts as one, in memory, with the sequences' names and descriptions as lists."""
        parts = [*map(Part.of, self.by_sequence())]
        part = self._as_one(parts) if parts[1:] else parts[0]
        names, descriptions = list(part.sequences.names), list(part.sequences.descriptions)
        sequences = part.sequences._replace(names=names, descriptions=descriptions)
        return part._replace(sequences=sequences).like(self.first)

    def all_shown(self) -> Hits:
        """The shown hits as one part, in memory. It lists only the sequences that have any."""
        if not self.rest:
            return self.first
        part = self._as_one([*map(_shown, self.by_sequence())])
        return part.like(self.first.showing(resolve="none"))

    def to_dataframe(self, per: Level = "hit", *, unmatched: bool = False) -> pd.DataFrame:
        """As `Hits.to_dataframe`. It reads all the parts into memory, unless it only counts."""
        if per == "source" and not unmatched:
            tables = count_tables(self.by_sequence(), self.first.families.names)
            return as_dataframe(stacked(tables))
        return self.whole().to_dataframe(per, unmatched=unmatched)

    def __repr__(self) -> str:
        parts, families = 1 + len(self.rest), len(self.first.families.names)
        return f"<StoredHits of {families:,} families, in {parts:,} part{'s' * (parts > 1)}>"

    def with_distinct_names(self) -> StoredHits:
        """Spaces become `_`, and a name that comes again gets `_2` and so on, with a warning.

        The sequences of several files are named `source|name`.
        """
        names = distinct_names(self.first.families.names, "family")
        first = replace(self.first, families=self.first.families._replace(names=names))
        if not first.sources:
            return replace(self, first=first)._with_distinct_sequences()
        parts = replace(self, first=first)._labelled()
        return StoredHits(next(parts).like(first), SpillFile(parts))

    def _labelled(self) -> Iterator[Part]:
        earlier = set[str]()
        for source, stored in self.by_source():
            [word] = distinct_names([source], "source", earlier)
            for found in stored._with_distinct_sequences().by_sequence():
                names = [f"{word}|{name}" for name in found.sequences.names]
                yield Part.of(found)._replace(sequences=found.sequences._replace(names=names))

    def _with_distinct_sequences(self) -> StoredHits:
        first = self.first
        if self.rest and _surely_distinct(found.sequences.names for found in self.by_sequence()):
            return self
        every = [name for found in self.by_sequence() for name in found.sequences.names]
        names = distinct_names(every, "sequence")
        sequences = first.sequences._replace(names=names[: len(first.sequences.names)])
        return StoredHits(replace(first, sequences=sequences), self.rest, names)

    def _in_order(self, parts: Iterator[Part]) -> Iterator[Part]:
        sorter = ExternalSort(
            PART_HITS, lambda part: len(part.hits), self._keys, Part.cut, self._merged
        )
        return sorter.sorted(parts) if self.first.query == "profile" else sorter.gathered(parts)

    def _keys(self, part: Part) -> NDArray[Any]:
        keys = rank_keys(part.hits, part.domains, part.sequences.numbers, self.first.query)
        return np.asarray(np.rec.fromarrays(keys[::-1]))

    def _merged(self, parts: Sequence[Part]) -> Part:
        """Parts of one file as one, in order."""
        part = Part.joined(parts)
        keys = rank_keys(part.hits, part.domains, part.sequences.numbers, self.first.query)
        order = np.lexsort(keys)
        return part._replace(hits=part.hits.take(order), domain_sizes=part.domain_sizes[order])

    def _as_one(self, parts: Sequence[Part]) -> Part:
        files = [self._merged([*own]) for _, own in groupby(parts, lambda part: part.sources)]
        return Part.joined(files) if files[1:] else files[0]


def _shown(found: Hits) -> Part:
    """Only the shown hits. Hidden domains become unreported, so that they stay hidden.

    The domains that beat them may be sorted into other parts.
    """
    domains, is_shown = found.domains.copy(), np.zeros(len(found.domains), bool)
    is_shown[found.shown.domains] = True
    for flag in ("reported", "included"):
        domains[flag] &= is_shown
    return Part.of(found)._replace(domains=domains).cut(found.shown.hits)


def _surely_distinct(batches: Iterable[Sequence[str]]) -> bool:
    """Whether `distinct_names` would change no name, judged from hashes to save memory."""
    hashes, count = SpillFile[NDArray[Any]](), 0
    for names in map(list, batches):
        if distinct_words(names) != names:
            return False
        hashes.add(_union([np.fromiter(map(hash, names), np.int64, len(names))]))
        count += len(names)
    sorter = ExternalSort[NDArray[Any]](
        _HASHES_AT_ONCE, len, np.asarray, lambda a, rows: a[rows], _union
    )
    return sum(map(len, sorter.sorted(hashes))) == count


def _union(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return distinct(np.concatenate(parts))
