"""States that share their emissions or their transitions, and go on sharing them in training."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from profilehmm.arrays import Floats, Integers
from profilehmm.errors import InputError
from profilehmm.model.engine.graph import Graph
from profilehmm.model.parameters import Axis

Groups = tuple[tuple[str, ...], ...]


class Ties(NamedTuple):
    """For each state's emissions, and for each edge, the index of its group's first member."""

    emissions: Integers
    edges: Integers

    @classmethod
    def of(
        cls, states: Axis, graph: Graph, table: Floats, emissions: Groups, transitions: Groups
    ) -> Ties:
        """Tied states' edges pair up in the order of the states, starting from each one itself."""
        ties = cls(np.arange(graph.size), np.arange(len(graph.sources)))
        for first, other in _pairs(states, emissions, "emissions"):
            _require_equal(states, first, other, table[first], table[other], "emissions")
            ties.emissions[other] = first
        for first, other in _pairs(states, transitions, "transitions"):
            ours, theirs = _onward(graph, first), _onward(graph, other)
            rows = graph.probabilities[ours], graph.probabilities[theirs]
            _require_equal(states, first, other, *rows, "transitions")
            ties.edges[theirs] = ours
        return ties


def as_groups(groups: Iterable[Iterable[str]]) -> Groups:
    groups = list(groups)
    if any(isinstance(group, str) for group in groups):
        raise InputError('ties are lists of states within a list, as in [["a", "b"], ["c", "d"]]')
    return tuple(tuple(map(str, group)) for group in groups)


def pooled(counts: Floats, groups: Integers) -> Floats:
    """Give each row the sum of its group's."""
    sums = np.zeros((groups.max() + 1, *counts.shape[1:]))
    np.add.at(sums, groups, counts)
    return sums[groups]


def _pairs(states: Axis, groups: Groups, what: str) -> Iterable[tuple[int, int]]:
    seen: set[str] = set()
    for group in groups:
        for name in group:
            if name in seen:
                raise InputError(f"state {name!r} is in tied {what} twice: merge its groups")
            seen.add(name)
        numbers = [states.number(name, f"tied {what}") for name in group]
        yield from ((numbers[0], other) for other in numbers[1:])


def _onward(graph: Graph, state: int) -> Integers:
    edges = np.arange(graph.starts[state], graph.starts[state + 1])
    targets = graph.targets[edges]
    distances = np.where(targets == graph.size, graph.size, (targets - state) % graph.size)
    return edges[np.argsort(distances)]


def _require_equal(
    states: Axis, first: int, other: int, ours: Floats, theirs: Floats, what: str
) -> None:
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=1e-6, atol=0):
        raise InputError(
            f"states {states.names[first]!r} and {states.names[other]!r} are tied, but their "
            f"{what} differ: make them equal, or untie them"
        )
