"""The step of a stochastic traceback from the end state E: HMMER's `select_e`.

The options are all the match and delete states of a row, in the order of HMMER's vectors of four.
Many samples end in the same rows, so a row's weights are put in that order once, and cached.
"""

from typing import NamedTuple

import numpy as np

from profilehmm import simd
from profilehmm.aligner.dp.weights import DP_COLUMNS, DP_DD, DP_EXIT, DP_MD
from profilehmm.arrays import Floats, Indices
from profilehmm.simd import View

_LANES = 4  # of HMMER's vectors
_GROUP = 2 * _LANES  # the match states of a vector, then its delete states
_KEPT_WEIGHTS = 1 << 21


class Endings(NamedTuple):
    weights: Floats  # for each cached row: its groups, then their running sums
    rows: Indices  # which row is cached in each place
    exits: Floats  # each node's weight of ending, which is 1 except in dual mode
    order: Indices  # where each node's match state lies among a row's weights


def endings_for(nodes: int, rows: int) -> Endings:
    size = (nodes // _LANES + 2) * (_GROUP + 1)
    weights = np.empty(min(max(_KEPT_WEIGHTS, size), rows * size))
    return Endings(weights, np.empty(rows, np.int64), np.empty(nodes), np.empty(nodes, np.int64))


@simd.inlined
def _groups(nodes: int) -> int:
    return max((nodes + _LANES - 1) // _LANES, 2)


@simd.inlined
def prepare_endings(endings: Endings, transitions: View, nodes: int) -> None:
    """Set up for a new profile, taking the paths through delete states out of its exit weights."""
    groups, from_delete = _groups(nodes), 0.0
    for node in range(nodes - 1, -1, -1):
        t = transitions + node * DP_COLUMNS
        endings.exits[node] = t[DP_EXIT] / (1 + t[DP_MD] * from_delete)
        endings.order[node] = node % groups * _GROUP + node // groups
        from_delete = 1 + t[DP_DD] * from_delete


@simd.inlined
def row_weights(
    endings: Endings,
    transitions: View,
    places: View,
    nodes: int,
    cells: View,
    emitted: View,
    row: int,
) -> View:
    """The weights of ending in each state of a row, whose match cells are `cells` × `emitted`."""
    groups, order = _groups(nodes), simd.scalars(endings.order)
    size = groups * (_GROUP + 1)
    place = np.uint32(row) % np.uint32(len(endings.weights) // size)
    weights = simd.scalars(endings.weights) + place * size
    if endings.rows[place] == row:
        return weights
    endings.rows[place] = row
    for group in range(groups):
        simd.vectors_of(weights, _GROUP)[group] = 0
    exits, deleted = simd.scalars(endings.exits), 0.0
    for node in range(nodes):
        matched = exits[node] * cells[places[node]] * emitted[places[node]]
        weights[order[node]], weights[order[node] + _LANES] = matched, deleted
        t = transitions + node * DP_COLUMNS
        deleted = deleted * t[DP_DD] + matched * t[DP_MD]
    total = 0.0
    for group in range(groups):
        total += simd.total(simd.vectors_of(weights, _GROUP)[group])
        weights[groups * _GROUP + group] = total
    return weights


@simd.inlined
def draw_ending(weights: View, nodes: int, chance: float) -> tuple[int, bool]:
    """The last node of a domain, and whether it is deleted."""
    groups = _groups(nodes)
    sums = weights + groups * _GROUP
    target, group, span = chance * sums[groups - 1], 0, groups
    while span > 1:  # bisection without a branch, which the processor could not predict
        half = span >> 1
        group, span = group + half * (sums[group + half - 1] <= target), span - half
    total, passed = sums[group - 1] if group else 0.0, 0
    for state in range(_GROUP - 1):
        total += weights[group * _GROUP + state]
        passed += total <= target
    return min(passed % _LANES * groups + group, nodes - 1), passed >= _LANES


@simd.inlined
def opening_share(endings: Endings, transitions: View, weights: View, node: int) -> float:
    """The probability that the node's delete state follows a match state, in this row."""
    opened = weights[endings.order[node - 1]] * transitions[(node - 1) * DP_COLUMNS + DP_MD]
    return float(opened / weights[endings.order[node] + _LANES])
