"""What a search found, as columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet

Query = Literal["sequence", "profile"]  # what `scan` and `search` each rank the other kind for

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
        ("sampled", np.int32),  # regions that may hold several domains
        ("overlaps", np.int32),  # envelopes that overlap the one before
        ("first_domain", np.int64),
        ("domains", np.int32),
    ]
)

# Coordinates count from 1 and include both ends.
DOMAIN = np.dtype(
    [
        *_VERDICT,
        ("hmm_from", np.int32),
        ("hmm_to", np.int32),
        ("ali_from", np.int64),
        ("ali_to", np.int64),
        ("env_from", np.int64),
        ("env_to", np.int64),
        ("accuracy", np.float32),
        ("first_step", np.int64),  # its alignment is the next ali_to − ali_from + 1 steps
    ]
)


class FamilyColumns(NamedTuple):
    """Every profile that was searched with."""

    names: Sequence[str]
    accessions: Sequence[str]
    descriptions: Sequence[str]
    clans: Sequence[str]
    nested: Sequence[tuple[str, ...]]
    lengths: NDArray[np.int64]
    consensus: Mapping[int, str]  # of those with hits


class SequenceColumns(NamedTuple):
    """Every sequence that was searched, in the order read."""

    names: Sequence[str]
    descriptions: Sequence[str]
    lengths: NDArray[np.int64]


class StageCost(NamedTuple):
    taken: int
    passed: int
    seconds: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hits:
    """The reported hits, query by query and best first. A hit's domains run left to right."""

    query: Query
    alphabet: Alphabet
    families: FamilyColumns
    sequences: SequenceColumns
    hits: NDArray[Any]  # of HIT
    domains: NDArray[Any]  # of DOMAIN, reported or not, in no order beyond that within a hit
    steps: NDArray[Any]  # of `aligner.records.STEP`
    search_size: float  # Z: an E-value is P times this
    domain_sizes: NDArray[np.float64]  # domZ of each hit, for conditional E-values
    costs: Mapping[str, StageCost]

    def __len__(self) -> int:
        return len(self.hits)
