"""Stochastic traceback: alignments drawn at random, back through the Forward cells.

Each step takes one of HMMER's random numbers and has its options in HMMER's order, so the samples
are HMMER's own, at any vector width. Most steps only go on along a diagonal or a flank. For those,
the numbers that do so are worked out once, and a block of steps is tested at a time.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.domains.clusters import FIELDS, FIRST, FIRST_NODE, LAST, LAST_NODE, SAMPLE
from profilehmm.aligner.domains.endings import Endings, draw_ending, opening_share, row_weights
from profilehmm.aligner.domains.null2 import COUNT, TALLY
from profilehmm.aligner.dp.recurrence import AFTER, BEFORE, EDGES, END, SHRINK, Flanks, Grid
from profilehmm.aligner.dp.stripes import Stripes
from profilehmm.aligner.dp.weights import DD, DM, ENTRY, II, MD, MM, OPEN, WIRES
from profilehmm.aligner.generator import FIRST_STATE, MULTIPLIER, STATES, leaps
from profilehmm.simd import View

SAMPLES = 200
BLOCK = 8  # rows, from the last to the first, with a lane for each
KEPT_BLOCKS = 4096
_SCATTER = 149  # keeps the blocks of neighbouring diagonals from displacing each other
# Step n of a block is BLOCK + n. The lanes before the row at hand are ignored.
_FACTORS, _ADDENDS = (np.append(np.zeros(BLOCK, np.uint32), part) for part in leaps(BLOCK))

# A sample's traceback, which pauses where a slab begins. It is in `node` at `row`, or in a flank
# before that row. `arriving` is a match state's Forward weight before its emission.
_OUTSIDE, _ENDING, _MATCHING, _INSERTING, _DONE = range(5)
WALK = np.dtype(
    [(name, np.int64) for name in ("phase", "state", "row", "node", "last_row", "last_node")]
    + [("arriving", float)]
)


class Scratch(NamedTuple):
    stripes: NDArray[np.float32]
    places: NDArray[np.int64]  # of each node, in a row of cells
    node_tallies: NDArray[np.float32]  # summed over the nodes before each node
    residue_tallies: NDArray[np.float32]  # the change from one residue to the next
    domains: NDArray[np.int64]
    clustering: NDArray[np.int64]
    walks: NDArray[Any]
    walk_tallies: NDArray[np.float32]  # of the domain that each walk is in
    # For each block, the least random state that goes on from each row, then how many do.
    flank_blocks: NDArray[np.uint32]
    diagonal_blocks: NDArray[np.uint32]
    diagonal_keys: NDArray[np.int64]  # which block is kept in each place
    endings: Endings


class _Slab(NamedTuple):
    """The Forward cells of rows `top` to `bottom` − 1, and what their weights are made of."""

    top: int
    bottom: int
    nodes: int
    padded: int
    cells: View
    edges: View
    emissions: View
    residues: View
    places: View
    wires: View
    begin: float


@simd.inlined
def start_walks(scratch: Scratch, grid: Grid, flanks: Flanks, length: int) -> None:
    for sample in range(SAMPLES):
        walk = scratch.walks[sample]
        walk["phase"], walk["row"], walk["state"] = _OUTSIDE, length, FIRST_STATE * (sample + 1)
    for row in range(length):
        edge = simd.scalars(grid.edges) + row * EDGES
        looping = edge[AFTER] * flanks.loop
        block = simd.scalars(scratch.flank_blocks) + row // BLOCK * 2 * BLOCK
        _set_lane(block, row, 0.0, looping, looping + edge[END])


@simd.subroutine
def walk_slab(
    stripes: Stripes,
    wires: View,
    residues: View,
    rows: tuple[int, int],
    in_series: bool,
    flanks: Flanks,
    grid: Grid,
    scratch: Scratch,
    drawn: int,
) -> int:
    """Take each walk back through those rows. Returns how many domains have been drawn by then.

    `in_series`, each walk goes on with the random numbers where the one before ended.
    """
    top, padded = rows[0], stripes.depth * simd.width(stripes.state)
    cells, edges = simd.scalars(grid.cells) + -2 * top * padded, simd.scalars(grid.edges)
    emissions, places = simd.scalars(stripes.emissions), simd.scalars(scratch.places)
    parts = cells, edges, emissions, residues, places, wires
    slab = _Slab(top, rows[1], stripes.nodes, padded, *parts, flanks.begin)
    node_tallies = simd.vectors_of(scratch.node_tallies, TALLY)
    tallies = simd.vectors_of(scratch.residue_tallies, TALLY)
    walk_tallies = simd.vectors_of(scratch.walk_tallies, TALLY)
    for place in range(KEPT_BLOCKS):
        scratch.diagonal_keys[place] = STATES - 1  # no block has that number
    for row in range(rows[1]):
        scratch.endings.rows[row] = -1

    state = FIRST_STATE
    for sample in range(SAMPLES):
        walk, tally = scratch.walks[sample], walk_tallies[sample]
        phase, row, node, arriving = walk["phase"], walk["row"], walk["node"], walk["arriving"]
        state = state if in_series else walk["state"] % STATES
        while phase != _DONE:
            if phase == _OUTSIDE:
                row, state = _leave_flank(scratch, row, state)
                phase = _ENDING
            if top and row - (phase != _ENDING) < top:
                break
            if phase == _ENDING:
                node, state = _end_domain(slab, scratch.endings, row, state)
                walk["last_row"], walk["last_node"], tally = row, node, node_tallies[0]
            elif phase == _INSERTING:
                tally += node_tallies[node + 1] - node_tallies[node]
                row, state = row - 1, _next(state)
                opened = _matched(slab, row, node) * wires[node * WIRES + OPEN]
                extended = _inserted(slab, row, node) * wires[node * WIRES + II]
                if row and state / STATES * (opened + extended) >= opened:
                    continue
            else:
                steps, state = _follow_diagonal(slab, scratch, row, node, state)
                if steps:
                    row, node = row - steps, node - steps
                    arriving = cells[2 * row * padded + places[node]]
                    if top and row == top:
                        break
                tally -= node_tallies[node]
                origin, is_inserted, state = _draw_origin(slab, row, node, arriving, state)
                if origin < 0:
                    if (drawn + 1) * FIELDS <= len(scratch.domains):
                        domain, drawn = simd.scalars(scratch.domains) + drawn * FIELDS, drawn + 1
                        domain[FIRST], domain[LAST] = row, walk["last_row"]
                        domain[FIRST_NODE], domain[LAST_NODE] = node, walk["last_node"]
                        domain[SAMPLE], mean = sample, tally / tally[COUNT]
                        tallies[row + 1] += mean  # HMMER leaves a domain's first residue out
                        tallies[walk["last_row"] + 1] -= mean
                    edge, state = edges + row * EDGES, _next(state)
                    is_later = state / STATES * (edge[BEFORE] + edge[AFTER]) >= edge[BEFORE]
                    phase = _OUTSIDE if is_later and row else _DONE
                    continue
                row, node = row - 1, origin
                if is_inserted:
                    phase = _INSERTING
                    continue
            phase, arriving = _MATCHING, cells[2 * row * padded + places[node]]
            tally += node_tallies[node + 1]
        walk["phase"], walk["state"], walk["row"], walk["node"] = phase, state, row, node
        walk["arriving"], walk_tallies[sample] = arriving, tally
    return drawn


@simd.inlined
def _next(state: int) -> int:
    return (state * MULTIPLIER + 1) & STATES - 1


@simd.inlined
def _matched(slab: _Slab, row: int, node: int) -> float:
    place = slab.places[node]
    emitted = slab.emissions[slab.residues[row] * slab.padded + place]
    return np.float64(slab.cells[2 * row * slab.padded + place]) * np.float64(emitted)


@simd.inlined
def _inserted(slab: _Slab, row: int, node: int) -> float:
    """With the transition on to the next match state."""
    return np.float64(slab.cells[(2 * row + 1) * slab.padded + slab.places[node]])


@simd.inlined
def _entering(slab: _Slab, row: int, node: int) -> float:
    edge = slab.edges + row * EDGES
    return float((edge[BEFORE] + edge[AFTER]) * slab.begin * slab.wires[node * WIRES + ENTRY])


@simd.inlined
def _set_lane(block: View, row: int, before: float, weight: float, total: float) -> None:
    """The states that choose an option of that weight, after options that weigh `before`."""
    scale, lane = STATES / total if total > 0 else 0.0, BLOCK - 1 - row % BLOCK
    least = min(before * scale, STATES - 1)
    block[lane], block[BLOCK + lane] = int(least), int(min(weight * scale, STATES - 1 - least))


@simd.inlined
def _go_on(block: View, row: int, state: int) -> tuple[int, int, bool]:
    """How many steps from `row` go on, the state after those, and whether they end the block."""
    lane, ranges = BLOCK - 1 - row % BLOCK, simd.vectors_of(block, BLOCK)
    factors, addends = simd.scalars(_FACTORS) + BLOCK, simd.scalars(_ADDENDS) + BLOCK
    states = simd.windows(factors, BLOCK)[1 - lane] * state + simd.windows(addends, BLOCK)[1 - lane]
    stops = (simd.bits(states - ranges[0] >= ranges[1]) | 1 << BLOCK) >> lane
    steps = simd.count_trailing_zeros(stops)
    state = (np.int64(factors[steps]) * state + addends[steps]) & STATES - 1
    return steps, state, lane + steps == BLOCK


@simd.inlined
def _leave_flank(scratch: Scratch, row: int, state: int) -> tuple[int, int]:
    """From the C or J state before `row` to the residue at which a domain ends."""
    row, goes_on = row - 1, True
    while goes_on:
        block = simd.scalars(scratch.flank_blocks) + row // BLOCK * 2 * BLOCK
        steps, state, goes_on = _go_on(block, row, state)
        row -= steps
    return row, _next(state)


@simd.inlined
def _follow_diagonal(
    slab: _Slab, scratch: Scratch, row: int, node: int, state: int
) -> tuple[int, int]:
    """How many steps lead from match state to match state, within the slab."""
    start, diagonal, goes_on = row, node - row, True
    while goes_on:
        number, keys = row // BLOCK, simd.scalars(scratch.diagonal_keys)
        key, place = diagonal * STATES + number, (diagonal * _SCATTER + number) % KEPT_BLOCKS
        block = simd.scalars(scratch.diagonal_blocks) + place * 2 * BLOCK
        if keys[place] != key:
            keys[place] = key
            _fill_block(slab, block, number * BLOCK, diagonal)
        steps, state, goes_on = _go_on(block, row, state)
        row -= steps
    return start - row, state


@simd.subroutine
def _fill_block(slab: _Slab, block: View, first: int, diagonal: int) -> None:
    simd.vectors_of(block, BLOCK)[1] = 0
    stop = min(first + BLOCK, slab.bottom, slab.nodes - diagonal)
    for row in range(max(first, slab.top + 1, 1 - diagonal), stop):
        node = row + diagonal
        onward = slab.wires[(node - 1) * WIRES + MM] * slab.edges[row * EDGES + SHRINK]
        matched = _matched(slab, row - 1, node - 1) * onward
        arriving = slab.cells[2 * row * slab.padded + slab.places[node]]
        _set_lane(block, row, _entering(slab, row, node), matched, arriving)


@simd.inlined
def _end_domain(slab: _Slab, endings: Endings, row: int, state: int) -> tuple[int, int]:
    """From E to the last match state of a domain."""
    cells = slab.cells + 2 * row * slab.padded
    emitted = slab.emissions + slab.residues[row] * slab.padded
    weights = row_weights(endings, slab.wires, slab.places, slab.nodes, cells, emitted, row)
    state = _next(state)
    node, is_deleted = draw_ending(weights, slab.nodes, state / STATES)
    while is_deleted and node:
        state = _next(state)
        is_deleted = state / STATES >= opening_share(endings, slab.wires, weights, node)
        node -= 1
    return node, state


@simd.inlined
def _draw_origin(
    slab: _Slab, row: int, node: int, arriving: float, state: int
) -> tuple[int, bool, int]:
    """The node of the residue before a match state, or −1 for B, and whether it is inserted.

    Delete states have no cells: their weight is what the other options leave.
    """
    state, entering = _next(state), _entering(slab, row, node)
    target = state / STATES * arriving - entering
    if target < 0 or row == 0 or node == 0:
        return -1, False, state
    shrink, origin = slab.edges[row * EDGES + SHRINK], node - 1
    matched = _matched(slab, row - 1, origin) * slab.wires[origin * WIRES + MM] * shrink
    undeleted = matched + _inserted(slab, row - 1, origin) * shrink
    if target < undeleted or origin == 0:
        return origin, matched <= target < undeleted, state
    deleted, skipping = arriving - entering - undeleted, slab.wires[origin * WIRES + DM] * shrink
    while True:
        origin, state = origin - 1, _next(state)
        opened = _matched(slab, row - 1, origin) * slab.wires[origin * WIRES + MD] * skipping
        if state / STATES * deleted < opened or origin == 0:
            return origin, False, state
        deleted, skipping = deleted - opened, skipping * slab.wires[origin * WIRES + DD]
