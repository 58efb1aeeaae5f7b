"""Give a trained model's states their old names back.

States that the model's shape cannot tell apart may trade roles in training from a random start.
Of the renamings that keep every zero and tie, we want the one nearest to the given model.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from profilehmm.hmm.graph import Floats, Integers

if TYPE_CHECKING:
    from profilehmm.model.hmm import HMM

_PATIENCE = 20_000  # partial renamings to try; the search is exhaustive for small models


def matched_to(given: HMM, trained: HMM, keep_labels: bool) -> HMM:
    """`trained`, renamed. If labels were part of the data, states trade only within theirs."""
    search, graph = _Search(given, trained, keep_labels), given.graph
    roles = search.best_roles()
    edges = search.new[roles[graph.sources], roles[graph.targets]]
    return trained._with_parameters(edges, trained.emissions[roles[:-1]])


class _Search:
    """Branch and bound. `roles[s]` is the trained state that plays the given state `s`."""

    def __init__(self, given: HMM, trained: HMM, keep_labels: bool) -> None:
        self.given, self.size = given, len(given)
        self.old, self.new = given.graph.dense(), trained.graph.dense()
        ours, theirs = (model.emissions.reshape(self.size, -1) for model in (given, trained))
        allowed = self.old > 0
        degrees = [allowed.sum(0)[:-1], allowed.sum(1)[:-1], allowed.diagonal()[:-1]]
        shapes = np.column_stack(
            [ours > 0, *degrees, given.unknown_weights, given.labels.numbers * keep_labels]
        )
        kinds = np.unique(shapes, axis=0, return_inverse=True)[1]
        self.costs = np.full((self.size, self.size), np.inf)
        for state in range(self.size):
            alike = np.flatnonzero(kinds == kinds[state])
            loops = abs(self.new.diagonal()[alike] - self.old[state, state])
            differences = abs(theirs[alike] - ours[state]).sum(1) / given.alphabet.size**given.order
            self.costs[state, alike] = differences + loops
        self.least_to_come = np.append(self.costs.min(axis=1)[::-1].cumsum()[::-1], 0)

    def best_roles(self) -> Integers:
        """With a last entry for the begin and end, which keep their place."""
        best = np.arange(self.size + 1)
        roles = best.copy()
        lowest = sum(self._step_costs(best, state)[state] for state in range(self.size))
        stack = [self._options(roles, 0, 0.0)]
        for _ in range(_PATIENCE + self.size):
            if not stack:
                break
            state = len(stack) - 1
            cost, roles[state] = next(stack[-1], (np.inf, 0))
            if cost + self.least_to_come[state + 1] >= lowest - 1e-12:
                stack.pop()
            elif state + 1 < self.size:
                stack.append(self._options(roles, state + 1, cost))
            elif self._keeps_ties(roles):
                best, lowest = roles.copy(), cost
        return best

    def _options(self, roles: Integers, state: int, so_far: float) -> Iterator[tuple[float, int]]:
        costs = so_far + self._step_costs(roles, state)
        return ((costs[role], role) for role in np.argsort(costs, kind="stable"))

    def _step_costs(self, roles: Integers, state: int) -> Floats:
        """What each role would cost this state, given the roles of those before it."""
        placed, costs = np.append(np.arange(state), self.size), np.array(self.costs[state])
        costs[roles[:state]] = np.inf
        free = np.flatnonzero(costs < np.inf)
        for old, new in ((self.old, self.new), (self.old.T, self.new.T)):
            pairs = np.ix_(free, roles[placed])
            fits = ((old[pairs] > 0) == (old[state, placed] > 0)).all(axis=1)
            costs[free] += np.where(fits, abs(new[pairs] - old[state, placed]).sum(axis=1), np.inf)
        return costs

    def _keeps_ties(self, roles: Integers) -> bool:
        graph, ties = self.given.graph, self.given._ties
        edges = self.new[roles[graph.sources], roles[graph.targets]]
        leaders = ties.emissions[roles[:-1]]
        return bool(np.allclose(edges, edges[ties.edges], 1e-9, 0)) and np.array_equal(
            leaders, leaders[ties.emissions]
        )
