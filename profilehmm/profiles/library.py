"""Many profiles of one alphabet, as the columns that a search needs before any hit is found."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from profilehmm import aligner
from profilehmm.aligner.modes import Plan7
from profilehmm.alphabet import Alphabet
from profilehmm.arrays import Floats, Indices, Mask
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.accessions import is_from_rfam
from profilehmm.sequences.family import Cutoff, CutoffKind

CUTOFF_KINDS: tuple[CutoffKind, ...] = get_args(CutoffKind)


class Searchable(Plan7, Protocol):
    """What a search reads of a profile that has passed its filters."""

    @property
    def consensus(self) -> str: ...


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Library:
    """Entry `i` of each column belongs to one profile; `fetch(i)` loads the whole of it.

    `load` gives several profiles at once, as far as a search reads them, which is far cheaper.
    """

    alphabet: Alphabet
    names: Sequence[str]
    accessions: Sequence[str]
    descriptions: Sequence[str]
    clans: Sequence[str]
    nested: Sequence[tuple[str, ...]]
    lengths: Indices
    max_lengths: Indices  # 0 where unknown
    calibrations: Floats  # profiles × the fields of `Calibration`; NaN where unknown
    compositions: NDArray[np.float32]  # profiles × residues; NaN where unknown
    cutoffs: Floats  # profiles × (GA, TC, NC) × (sequence, domain); NaN where unknown
    filter_table: NDArray[np.int8]  # see `aligner.filter_table`
    fetch: Callable[[int], Profile]
    load: Callable[[Iterable[int]], Sequence[Searchable]]

    @classmethod
    def of(cls, profiles: Sequence[Profile]) -> Library:
        """The library of one or more profiles that are in memory."""
        return cls(
            **columns_of(profiles[0].alphabet, [vars(profile) for profile in profiles]),
            lengths=np.array([len(profile) for profile in profiles]),
            filter_table=aligner.filter_table(profiles),
            **_held(profiles),
        )

    @cached_property
    def table_starts(self) -> Indices:
        """The row of the filter table at which each profile starts, and then the table's length."""
        return np.concatenate([[0], np.cumsum(self.lengths + 1)])

    @cached_property
    def from_rfam(self) -> Mask:
        if not self.alphabet.is_nucleic:
            return np.zeros(len(self), bool)
        return np.array([*map(is_from_rfam, self.accessions)], bool)

    def part(self, start: int, stop: int) -> Library:
        """Profiles `start` to `stop - 1`, sharing this library's memory."""
        others = ("alphabet", "filter_table", "fetch", "load")
        names = [field.name for field in fields(self) if field.name not in others]
        return replace(
            self,
            filter_table=self.filter_table[self.table_starts[start] : self.table_starts[stop]],
            fetch=lambda index: self.fetch(start + index),
            load=lambda indices: self.load([start + index for index in indices]),
            **{name: getattr(self, name)[start:stop] for name in names},
        )

    def in_memory(self) -> Library:
        """With every profile loaded, so that it can be pickled."""
        return replace(self, **_held([*map(self.fetch, range(len(self)))]))

    def keeping(self) -> Library:
        """One that keeps what it loads, for the next block of sequences."""
        kept: dict[int, Searchable] = {}

        def load(indices: Iterable[int]) -> list[Searchable]:
            wanted = list(indices)
            missing = [index for index in wanted if index not in kept]
            kept.update(zip(missing, self.load(missing), strict=True))
            return [kept[index] for index in wanted]

        return replace(self, load=load)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<Library of {len(self):,} {self.alphabet.name} profiles>"


def columns_of(alphabet: Alphabet, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The columns of a `Library` that copy these fields of profiles."""
    no_cutoff, no_composition = Cutoff(np.nan, np.nan), np.full(alphabet.size, np.nan)
    compositions = (row.get("composition") for row in rows)
    return {
        "alphabet": alphabet,
        "names": [row["name"] for row in rows],
        "accessions": [row.get("accession", "") for row in rows],
        "descriptions": [row.get("description", "") for row in rows],
        "clans": [row.get("clan", "") for row in rows],
        "nested": [row["nested"] for row in rows],
        "max_lengths": np.array([row.get("max_length") or 0 for row in rows]),
        "calibrations": np.array([row["calibration"] or [np.nan] * 6 for row in rows]),
        "compositions": np.array(
            [no_composition if own is None else own for own in compositions], np.float32
        ),
        "cutoffs": np.array(
            [[row["cutoffs"].get(kind, no_cutoff) for kind in CUTOFF_KINDS] for row in rows]
        ),
    }


def _held(profiles: Sequence[Profile]) -> dict[str, Any]:
    return {"fetch": profiles.__getitem__, "load": partial(_chosen, profiles)}


def _chosen(profiles: Sequence[Profile], indices: Iterable[int]) -> list[Profile]:
    return [profiles[index] for index in indices]
