"""The step of a stochastic traceback from the end state E to a match or delete state.

HMMER's options are all those states of a row, in the order of its vectors of four. Many samples end
in the same rows, so a row's weights are put in that order once, and kept.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.weights import DD, EXIT, MD, WIRES
from profilehmm.simd import View

_LANES = 4  # of HMMER's vectors
_GROUP = 2 * _LANES  # the match states of a vector, then its delete states
_KEPT_WEIGHTS = 1 << 21


class Endings(NamedTuple):
    weights: NDArray[np.float64]  # for each kept row: its groups, then their running sums
    rows: NDArray[np.int64]  # which row is kept in each place
    exits: NDArray[np.float64]  # each node's weight of ending, which is 1 but in dual mode
    order: NDArray[np.int64]  # where each node's match state lies among a row's weights


def endings_for(nodes: int, rows: int) -> Endings:
    size = (nodes // _LANES + 2) * (_GROUP + 1)
    weights = np.empty(min(max(_KEPT_WEIGHTS, size), rows * size))
    return Endings(weights, np.empty(rows, np.int64), np.empty(nodes), np.empty(nodes, np.int64))


@simd.inlined
def _groups(nodes: int) -> int:
    return max((nodes + _LANES - 1) // _LANES, 2)


@simd.inlined
def prepare_endings(endings: Endings, wires: View, nodes: int) -> None:
    """For a new profile. Its EXIT weights include the paths through delete states."""
    groups, from_delete = _groups(nodes), 0.0
    for node in range(nodes - 1, -1, -1):
        wire = wires + node * WIRES
        endings.exits[node] = wire[EXIT] / (1 + wire[MD] * from_delete)
        endings.order[node] = node % groups * _GROUP + node // groups
        from_delete = 1 + wire[DD] * from_delete


@simd.inlined
def row_weights(
    endings: Endings, wires: View, places: View, nodes: int, cells: View, emitted: View, row: int
) -> View:
    """Those of a row whose match cells are `cells` times `emitted`."""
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
        deleted = deleted * wires[node * WIRES + DD] + matched * wires[node * WIRES + MD]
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
    while span > 1:  # bisection without a branch, which would be a coin toss
        half = span >> 1
        group, span = group + half * (sums[group + half - 1] <= target), span - half
    total, passed = sums[group - 1] if group else 0.0, 0
    for state in range(_GROUP - 1):
        total += weights[group * _GROUP + state]
        passed += total <= target
    return min(passed % _LANES * groups + group, nodes - 1), passed >= _LANES


@simd.inlined
def opening_share(endings: Endings, wires: View, weights: View, node: int) -> float:
    """The probability that a delete state of that row follows a match state."""
    opened = weights[endings.order[node - 1]] * wires[(node - 1) * WIRES + MD]
    return float(opened / weights[endings.order[node] + _LANES])
