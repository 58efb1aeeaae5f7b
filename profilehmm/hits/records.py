"""The arrays behind `Hits`, the traits of each kind of search, and the costs of its stages.

A `HIT` points to a run of `DOMAIN` records, and each of those to a run of alignment steps.
"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, Mask, gathered, spread

_SCORE_FIELDS = [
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
        *_SCORE_FIELDS,
        ("expected", np.float32),  # the expected number of domains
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
        *_SCORE_FIELDS,
        ("hmm_from", np.int32),
        ("hmm_to", np.int32),
        ("ali_from", np.int64),
        ("ali_to", np.int64),
        ("env_from", np.int64),
        ("env_to", np.int64),
        ("strand", np.int8),  # 1 or −1, or 0 in a protein
        ("accuracy", np.float32),
        ("identity", np.float64),  # kept here, since the steps may be left out
        ("first_step", np.int64),
        ("steps", np.int32),  # the residues in its alignment
    ]
)


Arrays = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


class KindTraits(NamedTuple):
    """What the hits of one kind of search are like."""

    has_strands: bool
    bases_per_residue: int  # 3 in a translated search
    hit_is_domain: bool  # as in nhmmer; otherwise a hit is a sequence, with any number of domains


KindName = Literal["protein", "nucleotide", "translated"]
KINDS: dict[KindName, KindTraits] = {
    "protein": KindTraits(False, 1, False),
    "nucleotide": KindTraits(True, 1, True),
    "translated": KindTraits(True, 3, False),
}


class HitArrays(Protocol):
    """Anything that holds hits, their domains, and the domains' alignment steps."""

    @property
    def hits(self) -> NDArray[Any]: ...
    @property
    def domains(self) -> NDArray[Any]: ...
    @property
    def steps(self) -> NDArray[Any]: ...


def rank_keys(
    hits: NDArray[Any], domains: NDArray[Any], numbers: Indices, query: str
) -> list[NDArray[Any]]:
    """The keys by which `np.lexsort` ranks hits. `numbers` gives the order of the sequences."""
    sides = numbers[hits["sequence"]], hits["profile"]
    ours, theirs = sides if query == "sequence" else sides[::-1]
    place = (domains[name][hits["first_domain"]] for name in ("strand", "ali_from"))
    return [*place, theirs, -hits["bits"], hits["log_p"], ours]


def taken(whole: HitArrays, rows: slice | Indices | Mask) -> Arrays:
    """The arrays cut down to some of the hits, with only those hits' domains and steps."""
    hits = whole.hits.take(np.arange(len(whole.hits))[rows])
    domains = whole.domains.take(spread(hits["first_domain"], hits["domains"]))
    hits["first_domain"] = hits["domains"].cumsum() - hits["domains"]
    if not len(whole.steps):
        return hits, domains, whole.steps
    starts = domains["first_step"]
    steps, offsets = gathered(whole.steps, starts, starts + domains["steps"])
    domains["first_step"] = offsets[:-1]
    return hits, domains, steps


def joined(parts: Sequence[HitArrays]) -> Arrays:
    """Several sets of the arrays, end to end."""
    columns = [[p.hits for p in parts], [p.domains for p in parts], [p.steps for p in parts]]
    hits, domains, steps = (np.concatenate(column, dtype=column[0].dtype) for column in columns)
    sizes = np.array([[*map(len, column)] for column in columns])
    starts = sizes.cumsum(axis=1) - sizes
    hits["first_domain"] += starts[1].repeat(sizes[0])
    domains["first_step"] += starts[2].repeat(sizes[1])
    return hits, domains, steps


class StageCost(NamedTuple):
    """How many items a stage of the search took in and passed on, and its processor time."""

    taken: int
    passed: int
    seconds: float


class Costs(dict[str, StageCost]):
    """Costs by stage. `note` charges a stage with this thread's time since the previous `note`."""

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
