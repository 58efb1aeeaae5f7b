"""Best paths, traced back through the cells of a sweep that keeps maxima.

A path gives each residue a number: k in match state k, −k in the insert state after it, and 0
outside the profile. Nodes count from 1, and those that a path leaves out are deleted.
"""

from typing import NamedTuple

import numpy as np

from profilehmm import simd
from profilehmm.aligner.dp.recurrence import AFTER, BEFORE, EDGES, END, Flanks, Grid
from profilehmm.aligner.dp.stripes import Stripes, place_of
from profilehmm.aligner.dp.weights import DD, DM, ENTRY, EXIT, II, MD, MM, OPEN, WIRES
from profilehmm.simd import View


class Trail(NamedTuple):
    """How far back a path is known."""

    step: int  # the number of the earliest residue so far
    arriving: float  # its cell, if it is in a match state
    seeking: bool  # whether a domain comes before it, if it is outside


NO_TRAIL = Trail(0, 0.0, True)


class _Row(NamedTuple):
    stripes: Stripes
    wires: View
    cells: View
    emitted: View


@simd.subroutine
def trace_slab(
    stripes: Stripes,
    wires: View,
    codes: View,
    flanks: Flanks,
    grid: Grid,
    rows: tuple[int, int],
    trail: Trail,
    path: View,
    firsts: View | None,
) -> Trail:
    """Carry the path back through the rows that the grid holds, and mark where domains start."""
    (start, stop), (step, arriving, seeking) = rows, trail
    for row in range(stop - 1, start - 1, -1):
        cells = simd.scalars(simd.vectors(grid.cells) + (row - start) * 2 * stripes.depth)
        emitted = simd.scalars(stripes.emissions + np.int64(codes[row]) * stripes.stride)
        here = _Row(stripes, wires, cells, emitted)
        below = simd.scalars(grid.edges) + (row + 1) * EDGES
        if step > 0:
            repeating = below[AFTER] + flanks.repeat
            begun = max(below[BEFORE], repeating) + flanks.begin
            step = _before_match(here, step - 1, arriving, begun)
            seeking = below[BEFORE] < repeating
            if firsts is not None:
                firsts[row + 1] = step == 0
        elif step < 0:
            node = -step - 1
            opened = _score(here, node, 0) + wires[node * WIRES + OPEN]
            step = step if _score(here, node, 1) + wires[node * WIRES + II] > opened else -step
        if step == 0 and seeking and (row == 0 or below[END - EDGES] >= below[AFTER]):
            step = _last_step(here)
        if step > 0:
            arriving = cells[place_of(stripes, step - 1)]
        path[row] = step
        if firsts is not None:
            firsts[row] = step > 0  # until the row before says otherwise
    return Trail(step, arriving, seeking)


@simd.inlined
def _score(row: _Row, node: int, insert: int) -> float:
    """The best score that ends with this residue in the node's match or insert state."""
    stripes = row.stripes
    place = insert * stripes.depth * simd.width(stripes.state) + place_of(stripes, node)
    return row.cells[place] + row.emitted[place]  # type: ignore[no-any-return]


@simd.inlined
def _last_step(row: _Row) -> int:
    step, best = 1, -np.inf
    for node in range(row.stripes.nodes):
        leaving = _score(row, node, 0) + row.wires[node * WIRES + EXIT]
        if leaving >= best:
            step, best = node + 1, leaving
    return step


@simd.inlined
def _before_match(row: _Row, node: int, arriving: float, begun: float) -> int:
    """This residue's number, given that the next one is in the node's match state."""
    if node == 0:
        return 0
    wire = row.wires + (node - 1) * WIRES
    matched = _score(row, node - 1, 0) + wire[MM]
    if matched >= arriving:
        return node
    inserted = _score(row, node - 1, 1)
    best, step = max(matched, inserted), -node if inserted > matched else node
    if best < arriving:
        skipping = wire[DM]
        for origin in range(node - 2, -1, -1):
            wire = row.wires + origin * WIRES
            deleted = _score(row, origin, 0) + wire[MD] + skipping
            if deleted > best:
                best, step = deleted, origin + 1
            skipping += wire[DD]
    return 0 if begun + row.wires[node * WIRES + ENTRY] > best else step
