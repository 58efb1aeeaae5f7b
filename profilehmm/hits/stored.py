"""The hits of a search of any size, of which only a part is in memory at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, distinct, pick
from profilehmm.hits.hits import Hits, Level, SequenceColumns
from profilehmm.hits.records import joined, rank_keys, taken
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

    @classmethod
    def of(cls, found: Hits) -> Part:
        return cls(*(getattr(found, name) for name in cls._fields))

    def like(self, found: Hits) -> Hits:
        return replace(found, **self._asdict())

    def cut(self, rows: slice | Indices) -> Part:
        """Some of the hits, and no sequences but theirs."""
        hits, domains, steps = taken(self, rows)
        kept, hits["sequence"] = np.unique(hits["sequence"], return_inverse=True)
        return Part(hits, domains, steps, self.sequences.take(kept), self.domain_sizes[rows])


@dataclass(frozen=True, eq=False, repr=False)
class StoredHits:
    """The hits of a search as several `Hits`, of which only the first is held in memory.

    `scan_to_disk` and `search_to_disk` return it, and `write_hits` takes it. The other parts are in
    a temporary file; pickling reads them all.

    Each part has the E-values and inclusion of the whole search. It lists only its own `sequences`,
    but `sequence_number` is a sequence's place in the whole input.
    """

    first: Hits
    rest: SpillFile[Part] = field(default_factory=SpillFile)
    names: Sequence[str] | None = None  # of all sequences, to replace the names in the spill file

    def showing(self, *, weak: bool | None = None, resolve: Resolve | None = None) -> StoredHits:
        """As `Hits.showing`."""
        return replace(self, first=self.first.showing(weak=weak, resolve=resolve))

    def by_sequence(self) -> Iterator[Hits]:
        """The parts in the input's order. Each holds a run of sequences, with all their hits."""
        yield self.first
        for part in self.rest:
            if self.names:
                names = pick(self.names, part.sequences.numbers - 1)
                part = part._replace(sequences=part.sequences._replace(names=names))
            yield part.like(self.first)

    def by_rank(self) -> Iterator[Hits]:
        """The shown hits in parts, in the order that `scan` or `search` would give them."""
        if not self.rest:
            yield self.first
            return
        resolved, profile, before = self.first.showing(resolve="none"), -1, 0
        for part in self._in_order(map(_shown, self.by_sequence())):
            found, profiles = part.like(resolved), part.hits["profile"]
            if found.query == "profile" and len(profiles):  # a family's hits may span parts
                found = replace(found, ranked_before=before * (profiles[0] == profile))
                profile, before = profiles[-1], found.shown.ranks[-1]
            yield found

    def reported(self) -> Iterator[Hits]:
        """As `by_rank`, but the parts' raw arrays hold everything that HMMER would report."""
        if not self.rest:
            return iter([self.first])
        parts = (Part.of(found).cut(slice(None)) for found in self.by_sequence())
        return (part.like(self.first) for part in self._in_order(parts))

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
        part = self._merged(parts) if self.rest else parts[0]
        names, descriptions = list(part.sequences.names), list(part.sequences.descriptions)
        sequences = part.sequences._replace(names=names, descriptions=descriptions)
        return part._replace(sequences=sequences).like(self.first)

    def all_shown(self) -> Hits:
        """The shown hits as one part, in memory. It lists only the sequences that have any."""
        if not self.rest:
            return self.first
        part = self._merged([*map(_shown, self.by_sequence())])
        return part.like(self.first.showing(resolve="none"))

    def to_dataframe(self, per: Level = "hit", *, unmatched: bool = False) -> pd.DataFrame:
        """As `Hits.to_dataframe`. It reads all the parts into memory."""
        return self.whole().to_dataframe(per, unmatched=unmatched)

    def __repr__(self) -> str:
        parts, families = 1 + len(self.rest), len(self.first.families.names)
        return f"<StoredHits of {families:,} families, in {parts:,} part{'s' * (parts > 1)}>"

    def with_distinct_names(self) -> StoredHits:
        """Spaces become `_`, and a name that comes again gets `_2` and so on, with a warning."""
        first = self.first
        families = first.families._replace(names=distinct_names(first.families.names, "family"))
        if self.rest and _surely_distinct(found.sequences.names for found in self.by_sequence()):
            return replace(self, first=replace(first, families=families))
        every = [name for found in self.by_sequence() for name in found.sequences.names]
        names = distinct_names(every, "sequence")
        sequences = first.sequences._replace(names=names[: len(first.sequences.names)])
        return StoredHits(replace(first, families=families, sequences=sequences), self.rest, names)

    def _in_order(self, parts: Iterator[Part]) -> Iterator[Part]:
        sorter = ExternalSort(
            PART_HITS, lambda part: len(part.hits), self._keys, Part.cut, self._merged
        )
        return sorter.sorted(parts) if self.first.query == "profile" else sorter.gathered(parts)

    def _keys(self, part: Part) -> NDArray[Any]:
        keys = rank_keys(part.hits, part.domains, part.sequences.numbers, self.first.query)
        return np.asarray(np.rec.fromarrays(keys[::-1]))

    def _merged(self, parts: Sequence[Part]) -> Part:
        (hits, domains, steps), columns = joined(parts), [part.sequences for part in parts]
        starts = np.cumsum([0, *(len(column.names) for column in columns[:-1])])
        hits["sequence"] += starts.repeat([len(part.hits) for part in parts])
        sequences = SequenceColumns.joined(columns)
        order = np.lexsort(rank_keys(hits, domains, sequences.numbers, self.first.query))
        sizes = np.concatenate([part.domain_sizes for part in parts])
        return Part(hits.take(order), domains, steps, sequences, sizes[order])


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
