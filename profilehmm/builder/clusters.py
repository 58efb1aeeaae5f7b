"""Grouping rows by their identity, for sequence weights and the effective number of sequences.

The counterparts are Easel's `esl_msacluster_SingleLinkage` and `esl_msaweight_GSC`. Both compare
every pair of rows.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from profilehmm.arrays import Floats, Indices
from profilehmm.builder.rows import Rows


class _Identities:
    """The identical residues of two rows, as a share of the shorter one's."""

    def __init__(self, rows: Rows) -> None:
        self.codes, self.is_residue = rows.codes, rows.codes < rows.alphabet.stop
        self.lengths = np.maximum(rows.lengths, 1)

    def between(self, row: int, others: Indices) -> Floats:
        same = ((self.codes[others] == self.codes[row]) & self.is_residue[row]).sum(axis=1)
        return np.asarray(same / np.minimum(self.lengths[others], self.lengths[row]))


def clusters(rows: Rows, least_identity: float) -> Indices:
    """Each row's cluster by single linkage, numbered from 0."""
    identities, numbers = _Identities(rows), np.empty(len(rows), np.int64)
    free, count = np.arange(len(rows)), 0
    while len(free):
        members, free = [int(free[0])], free[1:]
        for row in members:
            is_linked = identities.between(row, free) >= least_identity
            members += free[is_linked].tolist()
            free = free[~is_linked]
        numbers[members], count = count, count + 1
    return numbers


def tree_weights(rows: Rows) -> Floats:
    """Each branch's length, shared among the rows below it (Gerstein, Sonnhammer and Chothia 1994).

    The tree's nodes are numbered from the leaves up.
    """
    leaves, identities = np.arange(len(rows)), _Identities(rows)
    joins = list(
        _upgma(1 - np.array([identities.between(row, leaves) for row in range(len(rows))]))
    )
    heights, branches, below, weights = np.zeros((4, 2 * len(rows) - 1))
    for node, (pair, _, height) in enumerate(joins, len(rows)):
        heights[node], branches[pair] = height, np.maximum(height - heights[pair], 0)
        below[node] = (branches[pair] + below[pair]).sum()
    for node, (pair, sizes, _) in reversed(list(enumerate(joins, len(rows)))):
        shares = branches[pair] + below[pair] if below[node] else sizes
        weights[pair] = branches[pair] + weights[node] * shares / shares.sum()
    return np.asarray(weights[leaves])


def _upgma(distances: Floats) -> Iterator[tuple[Indices, Indices, float]]:
    """Each join's two nodes, their numbers of leaves, and its height. `distances` is overwritten.

    Ties are common, and the first pair wins. So the rows are kept in Easel's order, in which the
    pair trades places with the last two.
    """
    leaves = len(distances)
    nodes, sizes = np.arange(leaves), np.ones(leaves, np.int64)
    np.fill_diagonal(distances, np.inf)
    for last in range(leaves - 1, 0, -1):
        distances = distances[: last + 1, : last + 1]
        row = int(distances.min(axis=1).argmin())
        pair = [row, int(distances[row].argmin())]
        yield nodes[pair], sizes[pair], float(distances[row].min()) / 2
        for places in ([pair[1], last], [row, last - 1]):
            for table in (nodes, sizes, distances, distances.T):
                table[places] = table[places[::-1]]
        joined = sizes[last - 1] + sizes[last]
        mean = (sizes[last - 1] * distances[-2] + sizes[last] * distances[-1]) / joined
        distances[-2] = distances[:, -2] = mean
        nodes[last - 1], sizes[last - 1] = 2 * leaves - 1 - last, joined
