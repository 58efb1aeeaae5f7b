"""Best paths: by score (Viterbi) or by summed posteriors (optimal accuracy).

A path gives each residue a number: k in match state k, −k in the insert state after it, and 0
outside the profile. Nodes count from 1, and those that a path leaves out are deleted.
"""

import numpy as np

from profilehmm import simd
from profilehmm.aligner.posteriors import BOUNDS, ENDS, STARTS
from profilehmm.aligner.recurrence import AFTER, BEFORE, EDGES, END, Flanks, Grid, sweep
from profilehmm.aligner.stripes import Stripes, place_of
from profilehmm.aligner.tables import DD, DM, ENTRY, EXIT, II, MD, MM, OPEN, WIRES
from profilehmm.simd import Semiring, View


@simd.inlined
def _score(stripes: Stripes, codes: View, grid: Grid, row: int, node: int, insert: int) -> float:
    """The best score that ends with this residue in the node's match or insert state."""
    place = insert * stripes.depth * simd.width(stripes.state) + place_of(stripes, node)
    cells = simd.scalars(simd.vectors(grid.cells) + row * 2 * stripes.depth)
    emitted = simd.scalars(stripes.emissions + np.int64(codes[row]) * stripes.stride)
    return cells[place] + emitted[place]  # type: ignore[no-any-return]


@simd.subroutine
def trace_domain(
    stripes: Stripes, wires: View, codes: View, stop: int, flanks: Flanks, grid: Grid, path: View
) -> int:
    """Write the last domain before residue `stop` into the path, and return its first residue."""
    edges, row = simd.scalars(grid.edges), stop - 1
    while row and edges[row * EDGES + END] < edges[(row + 1) * EDGES + AFTER]:
        row -= 1
    node, best = 0, -np.inf
    for last in range(stripes.nodes):
        leaving = _score(stripes, codes, grid, row, last, 0) + wires[last * WIRES + EXIT]
        if leaving >= best:
            node, best = last, leaving

    while True:
        path[row] = node + 1
        if row == 0 or node == 0:
            return row
        edge, wire = edges + row * EDGES, wires + (node - 1) * WIRES
        outside = max(edge[BEFORE], edge[AFTER] + flanks.repeat)
        entered = outside + flanks.begin + wires[node * WIRES + ENTRY]
        matched = _score(stripes, codes, grid, row - 1, node - 1, 0) + wire[MM]
        cells = simd.scalars(simd.vectors(grid.cells) + row * 2 * stripes.depth)
        arriving = cells[place_of(stripes, node)]
        if matched >= arriving:
            row, node = row - 1, node - 1
            continue
        inserted = _score(stripes, codes, grid, row - 1, node - 1, 1)
        best, previous = max(matched, inserted), node - 1
        if best < arriving:
            skipping = wire[DM]
            for origin in range(node - 2, -1, -1):
                wire = wires + origin * WIRES
                deleted = _score(stripes, codes, grid, row - 1, origin, 0) + wire[MD] + skipping
                if deleted > best:
                    best, previous = deleted, origin
                skipping += wire[DD]
        if entered > best:
            return row
        inserting = previous == node - 1 and inserted > matched
        row, node, wire = row - 1, previous, wires + previous * WIRES
        while inserting and row:
            path[row] = -node - 1
            row -= 1
            opened = _score(stripes, codes, grid, row, node, 0) + wire[OPEN]
            inserting = _score(stripes, codes, grid, row, node, 1) + wire[II] > opened


@simd.subroutine
def most_accurate(
    ring: Semiring,
    allowed: Stripes,
    wires: View,
    length: int,
    posteriors: Grid,
    spare: Grid,
    bounds: View,
    positions: View,
    path: View,
    confidence: View,
) -> float:
    """The one-domain path with the most residues expected to be right; returns that number.

    This is Viterbi with each residue as a symbol of its own, whose scores are its posteriors.
    """
    loops = simd.scalars(posteriors.edges)
    to_start = ended = 0.0
    for row in range(length):
        mirror = length - 1 - row
        loops[2 * mirror] = to_start if to_start > 0 else -np.inf
        loops[2 * row + 1] = ended if ended > 0 else -np.inf
        to_start += bounds[mirror * BOUNDS + STARTS]
        ended += bounds[row * BOUNDS + ENDS]
        path[row] = 0

    nodes, depth, _, wiring, links, state, _, _ = allowed
    scores = simd.weights(posteriors.cells, ring)
    stripes = Stripes(nodes, depth, False, wiring, links, state, scores, 2 * depth)
    flanks = Flanks(0.0, 0.0, -np.inf, 0.0)
    accuracy = sweep(ring, stripes, positions, length, flanks, spare, True, True, loops)
    first = trace_domain(stripes, wires, positions, length, flanks, spare, path)
    for row in range(length):
        node = path[row]
        if node:
            states = simd.scalars(scores + (2 * row + (node < 0)) * depth)
            confidence[row] = max(0, states[place_of(stripes, abs(node) - 1)])
        else:
            confidence[row] = max(0, loops[2 * row + (row > first)])
    return accuracy
