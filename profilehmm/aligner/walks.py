"""Alignments drawn at random, by walking back through the Forward cells.

The random numbers depend only on a sample's number, never on threads, order or vector width.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.clusters import FIELDS
from profilehmm.aligner.null2 import COUNT, TALLY
from profilehmm.aligner.recurrence import (
    AFTER,
    BEFORE,
    EDGES,
    SHRINK,
    Flanks,
    Grid,
)
from profilehmm.aligner.stripes import STRIPED_WIRES, Stripes
from profilehmm.aligner.tables import DD, DM, ENTRY, EXIT, II, MD, MM, OPEN, WIRES
from profilehmm.simd import View

SAMPLES = 150  # HMMER draws 200. At 100, the clusters of tandem repeats begin to fall apart.

# A sample's walk back through the Forward cells, which pauses where a slab begins. `row` is the
# earliest residue that it has settled, and the phase says what is to be drawn for the one before.
_OUTSIDE, _ENDING, _MATCHING, _INSERTING, _DONE = range(5)
WALK = np.dtype(
    [(name, np.int64) for name in ("phase", "seed", "row", "node", "last_row", "last_node")]
    + [("target", float), ("weight", float)]
)


class Scratch(NamedTuple):
    stripes: NDArray[np.float32]
    places: NDArray[np.int64]  # of each node, in a row of cells
    node_tallies: NDArray[np.float32]  # summed over the nodes before each node
    residue_tallies: NDArray[np.float32]  # the change from one residue to the next
    finished: NDArray[np.float64]  # ln P(a domain has ended before each residue), unnormalised
    domains: NDArray[np.int64]
    clustering: NDArray[np.int64]
    walks: NDArray[Any]
    walk_tallies: NDArray[np.float32]  # of the domain that each walk is in


@simd.inlined
def start_walks(scratch: Scratch, length: int) -> None:
    for sample in range(SAMPLES):
        walk = scratch.walks[sample]
        walk["phase"], walk["seed"], walk["row"] = _OUTSIDE, sample << 32, length


@simd.inlined
def _random(seed: int) -> tuple[int, float]:
    """SplitMix64: the next seed, and a number between 0 and 1."""
    state = np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(state)), (int(np.int64(mixed >> np.uint64(32))) + 0.5) / 2**32


@simd.subroutine
def walk_slab(
    stripes: Stripes,
    wires: View,
    residues: View,
    top: int,
    flanks: Flanks,
    grid: Grid,
    scratch: Scratch,
    drawn: int,
) -> int:
    """Take each walk back to row `top`. Returns how many domains have been drawn by then."""
    edges, finished = simd.scalars(grid.edges), simd.scalars(scratch.finished)
    places, domains = simd.scalars(scratch.places), simd.scalars(scratch.domains)
    node_tallies = simd.vectors_of(scratch.node_tallies, TALLY)
    tallies = simd.vectors_of(scratch.residue_tallies, TALLY)
    walk_tallies = simd.vectors_of(scratch.walk_tallies, TALLY)
    padded, emissions = stripes.depth * simd.width(stripes.state), simd.scalars(stripes.emissions)
    cells = simd.scalars(grid.cells) + -2 * top * padded

    for sample in range(SAMPLES):
        walk, tally = scratch.walks[sample], walk_tallies[sample]
        phase, seed, row, node = walk["phase"], walk["seed"], walk["row"], walk["node"]
        target, weight = walk["target"], walk["weight"]
        while phase != _DONE and (row > top or top == 0):
            if phase == _OUTSIDE:
                if not finished[row] > -np.inf:
                    break
                seed, chance = _random(seed)
                row = _first_above(finished, row, finished[row] + math.log(chance))
                phase = _ENDING
                continue
            if phase == _ENDING:
                row, tally = row - 1, node_tallies[0]
                seed, chance = _random(seed)
                node = _draw_end(stripes, cells + 2 * row * padded, residues[row], chance)
                walk["last_row"], walk["last_node"] = row, node
            elif phase == _INSERTING:
                tally += node_tallies[node + 1] - node_tallies[node]
                row -= 1
                cell, wire = cells + (2 * row * padded + places[node]), wires + node * WIRES
                opened = cell[0] * emissions[residues[row] * padded + places[node]] * wire[OPEN]
                seed, chance = _random(seed)
                if row and chance * (opened + cell[padded] * wire[II]) > opened:
                    continue
            else:
                matched = 0.0
                while row > top and node:
                    place, shrink = places[node - 1], edges[row * EDGES + SHRINK]
                    step = emissions[residues[row - 1] * padded + place] * shrink
                    step *= wires[(node - 1) * WIRES + MM]
                    matched = weight * step * cells[2 * (row - 1) * padded + place]
                    if target >= matched:
                        break
                    row, node, weight = row - 1, node - 1, weight * step
                if row == top and top:
                    break
                tally -= node_tallies[node]
                edge, origin, inserted = edges + row * EDGES, -1, False
                if row and node:
                    begun = (edge[BEFORE] + edge[AFTER]) * flanks.begin
                    entering = begun * wires[node * WIRES + ENTRY]
                    rest = ((target - matched) / weight - entering) / edge[SHRINK]
                    above = cells + 2 * (row - 1) * padded
                    emitted = emissions + residues[row - 1] * padded
                    origin, inserted = _draw_gap(wires, places, above, padded, emitted, node, rest)
                if origin < 0:
                    if (drawn + 1) * FIELDS <= len(scratch.domains):
                        domain, drawn = domains + drawn * FIELDS, drawn + 1
                        domain[0], domain[1] = row, walk["last_row"]
                        domain[2], domain[3] = node, walk["last_node"]
                        mean = tally / tally[COUNT]
                        tallies[row + 1] += mean  # HMMER leaves a domain's first residue out
                        tallies[walk["last_row"] + 1] -= mean
                    seed, chance = _random(seed)
                    is_first = chance * (edge[BEFORE] + edge[AFTER]) <= edge[BEFORE]
                    phase = _DONE if is_first else _OUTSIDE
                    continue
                row, node = row - 1, origin
                if inserted and row:
                    phase = _INSERTING
                    continue
            # One number decides how far the run of match states goes, and what precedes it.
            seed, chance = _random(seed)
            phase, target, weight = _MATCHING, chance * cells[2 * row * padded + places[node]], 1.0
            tally += node_tallies[node + 1]
        walk["phase"], walk["seed"], walk["row"], walk["node"] = phase, seed, row, node
        walk["target"], walk["weight"], walk_tallies[sample] = target, weight, tally
    return drawn


@simd.inlined
def _draw_gap(
    wires: View, places: View, above: View, padded: int, emitted: View, node: int, rest: float
) -> tuple[int, bool]:
    """The node of the residue before a run of matches, or −1, and whether it is inserted."""
    if rest < 0:
        return -1, False
    rest -= above[padded + places[node - 1]]
    if rest < 0:
        return node - 1, True
    skipping = np.float64(wires[(node - 1) * WIRES + DM])
    for origin in range(node - 2, -1, -1):
        place, wire = places[origin], wires + origin * WIRES
        rest -= above[place] * emitted[place] * wire[MD] * skipping
        if rest < 0:
            return origin, False
        skipping *= wire[DD]
    return -1, False  # only rounding gets here


@simd.inlined
def _first_above(rising: View, last: int, target: float) -> int:
    low, high = 1, last
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if rising[middle] > target else (middle + 1, high)
    return low


@simd.inlined
def _draw_end(stripes: Stripes, cells: View, code: int, chance: float) -> int:
    """The last node of a domain that ends in this row of cells: first its lane, then its vector."""
    arriving, emitted = simd.vectors(cells), stripes.emissions + np.int64(code) * stripes.stride
    exits, lanes = stripes.wiring + EXIT, simd.width(arriving)
    ends = simd.splat(arriving, 0)
    for q in range(stripes.depth):
        ends += arriving[q] * emitted[q] * exits[q * STRIPED_WIRES]
    rest, lane = chance * simd.total(ends), 0
    while lane < lanes - 1 and rest >= ends[lane]:
        rest, lane = rest - ends[lane], lane + 1
    for q in range(stripes.depth):
        weight = simd.scalars(arriving + q)[lane] * simd.scalars(emitted + q)[lane]
        rest -= weight * simd.scalars(exits + q * STRIPED_WIRES)[lane]
        if rest < 0:
            break
    return min(lane * stripes.depth + q, stripes.nodes - 1)
