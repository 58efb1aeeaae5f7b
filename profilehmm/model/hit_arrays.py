"""Hits, their domains and their steps: three arrays, each of which points into the next."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, Mask, gathered, spread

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
