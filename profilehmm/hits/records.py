"""Hits, their domains and their steps: three arrays, each of which points into the next."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, Mask, gathered, spread

if TYPE_CHECKING:
    pass

_VERDICT = [
    ("bits", np.float32),
    ("bias", np.float32),  # the bits already taken off for biased composition
    ("log_p", np.float64),  # ln P(a random sequence scores this much)
    ("reported", np.bool_),
    ("included", np.bool_),  # by the gathering cutoff, where the family has one
    ("significant", np.bool_),  # what HMMER's tables count as included
]
HIT = np.dtype(
    [
        ("profile", np.int32),
        ("sequence", np.int64),  # an index into `Hits.sequences`
        *_VERDICT,
        ("expected", np.float32),  # number of domains
        ("regions", np.int32),
        ("multidomain", np.int32),  # regions that may hold several domains
        ("overlaps", np.int32),  # envelopes that overlap the one before
        ("first_domain", np.int64),
        ("domains", np.int32),
    ]
)
# Coordinates count from 1 and include both ends. In DNA they are bases of the plus strand.
DOMAIN = np.dtype(
    [
        *_VERDICT,
        ("hmm_from", np.int32),
        ("hmm_to", np.int32),
        ("ali_from", np.int64),
        ("ali_to", np.int64),
        ("env_from", np.int64),
        ("env_to", np.int64),
        ("strand", np.int8),  # 1 or −1, or 0 in a protein
        ("accuracy", np.float32),
        ("first_step", np.int64),
        ("steps", np.int32),  # in its alignment
    ]
)


class KindTraits(NamedTuple):
    """What the hits of one kind of search are like."""

    has_strands: bool
    bases_per_residue: int  # of the sequence, for each residue of an alignment
    hit_is_domain: bool  # as in nhmmer; otherwise a hit is a sequence, with any number of domains


KindName = Literal["protein", "nucleotide", "translated"]
KINDS: dict[KindName, KindTraits] = {
    "protein": KindTraits(False, 1, False),
    "nucleotide": KindTraits(True, 1, True),
    "translated": KindTraits(True, 3, False),
}


class StageCost(NamedTuple):
    taken: int
    passed: int
    seconds: float


Arrays = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


class Linked(Protocol):
    @property
    def hits(self) -> NDArray[Any]: ...
    @property
    def domains(self) -> NDArray[Any]: ...
    @property
    def steps(self) -> NDArray[Any]: ...


def rank_keys(
    hits: NDArray[Any], domains: NDArray[Any], numbers: Indices, query: str
) -> list[NDArray[Any]]:
    """What puts hits in order, from the least to the most important. `numbers` order sequences."""
    sides = numbers[hits["sequence"]], hits["profile"]
    ours, theirs = sides if query == "sequence" else sides[::-1]
    place = (domains[name][hits["first_domain"]] for name in ("strand", "ali_from"))
    return [*place, theirs, -hits["bits"], hits["log_p"], ours]


def taken(whole: Linked, rows: slice | Indices | Mask) -> Arrays:
    """Some of the hits, with no domains or steps but their own."""
    hits = whole.hits.take(np.arange(len(whole.hits))[rows])
    domains = whole.domains.take(spread(hits["first_domain"], hits["domains"]))
    hits["first_domain"] = hits["domains"].cumsum() - hits["domains"]
    if not len(whole.steps):
        return hits, domains, whole.steps
    starts = domains["first_step"]
    steps, offsets = gathered(whole.steps, starts, starts + domains["steps"])
    domains["first_step"] = offsets[:-1]
    return hits, domains, steps


def joined(parts: Sequence[Linked]) -> Arrays:
    """Several sets of the arrays, end to end."""
    columns = [[p.hits for p in parts], [p.domains for p in parts], [p.steps for p in parts]]
    hits, domains, steps = (np.concatenate(column, dtype=column[0].dtype) for column in columns)
    sizes = np.array([[*map(len, column)] for column in columns])
    starts = sizes.cumsum(axis=1) - sizes
    hits["first_domain"] += starts[1].repeat(sizes[0])
    domains["first_step"] += starts[2].repeat(sizes[1])
    return hits, domains, steps


class Costs(dict[str, StageCost]):
    """Each note charges a stage for this thread's processor time since the note before."""

    def __init__(self) -> None:
        self._clock = time.thread_time()

    def note(self, stage: str, taken: int, passed: int) -> None:
        self._clock, before = time.thread_time(), self._clock
        self.add({stage: StageCost(taken, passed, self._clock - before)})

    def add(self, other: Mapping[str, StageCost]) -> None:
        for stage, cost in other.items():
            taken, passed, seconds = self.get(stage, (0, 0, 0.0))
            self[stage] = StageCost(
                taken + cost.taken, passed + cost.passed, seconds + cost.seconds
            )
