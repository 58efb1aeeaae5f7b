"""Traceback of the best path, for Viterbi and optimal accuracy: HMMER's `p7_GTrace`.

A path gives each residue a number: k in match state k, −k in the insert state after it, and 0
outside the profile. Nodes count from 1, and those that a path leaves out are deleted.
"""

from typing import NamedTuple

import numpy as np

from profilehmm import simd
from profilehmm.aligner.dp.recurrence import AFTER, BEFORE, END, SPECIALS, DPMatrix, Flanks
from profilehmm.aligner.dp.stripes import Stripes, place_of
from profilehmm.aligner.dp.weights import (
    DP_COLUMNS,
    DP_DD,
    DP_DM,
    DP_ENTRY,
    DP_EXIT,
    DP_II,
    DP_MD,
    DP_MM,
    DP_OPEN,
)
from profilehmm.simd import View


class TraceState(NamedTuple):
    """Where a traceback stands, between two checkpoint blocks."""

    step: int  # the number of the earliest residue traced so far
    arriving: float  # that residue's cell, if it is in a match state
    seeking: bool  # whether a domain comes before that residue, if it is outside the profile


TRACE_START = TraceState(0, 0.0, True)


class _Row(NamedTuple):
    stripes: Stripes
    transitions: View
    cells: View
    emitted: View


@simd.subroutine
def trace_block(
    stripes: Stripes,
    transitions: View,
    codes: View,
    flanks: Flanks,
    matrix: DPMatrix,
    rows: tuple[int, int],
    state: TraceState,
    path: View,
    firsts: View | None,
) -> TraceState:
    """Trace the path back through one checkpoint block, and mark where domains start."""
    (start, stop), (step, arriving, seeking) = rows, state
    for row in range(stop - 1, start - 1, -1):
        cells = simd.scalars(simd.vectors(matrix.cells) + (row - start) * 2 * stripes.depth)
        emitted = simd.scalars(stripes.emissions + np.int64(codes[row]) * stripes.stride)
        here = _Row(stripes, transitions, cells, emitted)
        below = simd.scalars(matrix.specials) + (row + 1) * SPECIALS
        if step > 0:
            repeating = below[AFTER] + flanks.repeat
            begun = max(below[BEFORE], repeating) + flanks.begin
            step = _before_match(here, step - 1, arriving, begun)
            seeking = below[BEFORE] < repeating
            if firsts is not None:
                firsts[row + 1] = step == 0
        elif step < 0:
            node = -step - 1
            t = transitions + node * DP_COLUMNS
            opened = _score(here, node, 0) + t[DP_OPEN]
            step = step if _score(here, node, 1) + t[DP_II] > opened else -step
        if step == 0 and seeking and (row == 0 or below[END - SPECIALS] >= below[AFTER]):
            step = _last_step(here)
        if step > 0:
            arriving = cells[place_of(stripes, step - 1)]
        path[row] = step
        if firsts is not None:
            firsts[row] = step > 0  # provisional: corrected when the row before is traced
    return TraceState(step, arriving, seeking)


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
        leaving = _score(row, node, 0) + row.transitions[node * DP_COLUMNS + DP_EXIT]
        if leaving >= best:
            step, best = node + 1, leaving
    return step


@simd.inlined
def _before_match(row: _Row, node: int, arriving: float, begun: float) -> int:
    """This residue's number, given that the next one is in the node's match state."""
    if node == 0:
        return 0
    t = row.transitions + (node - 1) * DP_COLUMNS
    matched = _score(row, node - 1, 0) + t[DP_MM]
    if matched >= arriving:
        return node
    inserted = _score(row, node - 1, 1)
    best, step = max(matched, inserted), -node if inserted > matched else node
    if best < arriving:
        skipping = t[DP_DM]
        for origin in range(node - 2, -1, -1):
            t = row.transitions + origin * DP_COLUMNS
            deleted = _score(row, origin, 0) + t[DP_MD] + skipping
            if deleted > best:
                best, step = deleted, origin + 1
            skipping += t[DP_DD]
    return 0 if begun + row.transitions[node * DP_COLUMNS + DP_ENTRY] > best else step
