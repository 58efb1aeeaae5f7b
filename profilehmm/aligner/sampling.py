"""Regions that may hold several domains: draw alignments, and let their domains agree on envelopes.

The random numbers depend only on a sample's number, never on threads, order or vector width.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.clusters import FIELDS, cluster_domains
from profilehmm.aligner.null2 import COUNT, TALLY, add_to_tally, mean_odds
from profilehmm.aligner.records import SPAN
from profilehmm.aligner.recurrence import (
    AFTER,
    BEFORE,
    EDGES,
    SCALE,
    SHRINK,
    Flanks,
    Grid,
    flanks_for,
    grid_for,
    sweep,
)
from profilehmm.aligner.stripes import STRIPED_WIRES, Stripes, place_of, room_for, row_size, stripe
from profilehmm.aligner.tables import DD, DM, ENTRY, EXIT, II, MD, MM, OPEN, WIRES, Tables
from profilehmm.simd import SUM, View

SAMPLES = 150  # HMMER draws 200. At 100, the clusters of tandem repeats begin to fall apart.


class _Scratch(NamedTuple):
    stripes: NDArray[np.float32]
    places: NDArray[np.int64]  # of each node, in a row of cells
    node_tallies: NDArray[np.float32]  # summed over the nodes before each node
    residue_tallies: NDArray[np.float32]  # the change from one residue to the next
    finished: NDArray[np.float64]  # ln P(a domain has ended before each residue), unnormalised
    domains: NDArray[np.int64]
    clustering: NDArray[np.int64]


def split_regions(
    tables: Tables, members: NDArray[np.bool_], codes: NDArray[np.uint8], regions: NDArray[Any]
) -> NDArray[Any]:
    """The envelopes of all regions, in order. Sampled regions and their envelopes get a `bias`."""
    sampled = regions[regions["sampled"] > 0]
    if not len(sampled):
        return regions.copy()
    lengths, nodes = sampled["stop"] - sampled["start"], np.diff(tables.starts)[sampled["profile"]]
    rows, cells = int(lengths.max()), int((lengths * row_size(nodes, np.float32)).max())
    most_domains = SAMPLES * (rows // 4 + 8)
    scratch = _Scratch(
        room_for(tables),
        np.empty(tables.longest, np.int64),
        simd.aligned((tables.longest + 1) * TALLY, np.float32),
        simd.aligned((rows + 1) * TALLY, np.float32),
        np.empty(rows + 1),
        np.empty(most_domains * FIELDS, np.int64),
        np.empty(2 * most_domains + rows + 2, np.int64),
    )
    envelopes = np.zeros(len(regions) + (lengths + 32).sum(), SPAN)
    grid = grid_for(rows, cells, np.float32)
    return envelopes[: _split(tables, members, codes, regions, grid, scratch, envelopes)]


@simd.kernel
def _split(
    tables: Tables,
    members: NDArray[Any],
    codes: NDArray[Any],
    regions: NDArray[Any],
    grid: Grid,
    scratch: _Scratch,
    envelopes: NDArray[Any],
) -> int:
    flags, count, striped = simd.flush_denormals(), 0, -1
    edges, finished = simd.scalars(grid.edges), simd.scalars(scratch.finished)
    node_tallies = simd.vectors_of(scratch.node_tallies, TALLY)
    tallies = simd.vectors_of(scratch.residue_tallies, TALLY)
    domains = simd.scalars(scratch.domains)
    for index in range(len(regions)):
        region = regions[index]
        if not region["sampled"]:
            envelopes[count] = region
            count += 1
            continue
        first_node = tables.starts[region["profile"]]
        if region["profile"] != striped:
            striped = region["profile"]
            stripes = stripe(SUM, tables, striped, False, scratch.stripes)
            node_tallies[0] = 0
            for node in range(stripes.nodes):
                scratch.places[node] = place_of(stripes, node)
                node_tallies[node + 1] = node_tallies[node]
                add_to_tally(node_tallies + node + 1, tables, first_node + node, np.float32(1))

        residues, length = simd.scalars(codes) + region["start"], region["stop"] - region["start"]
        flanks = flanks_for(SUM, region["length"], True)
        sweep(SUM, stripes, residues, length, flanks, grid, True, None, None)
        for row in range(length + 1):
            edge = edges + row * EDGES
            finished[row] = math.log(edge[AFTER]) + edge[SCALE] - row * math.log(flanks.loop)
            tallies[row] = 0
        wires = simd.scalars(tables.wiring) + first_node * WIRES
        drawn = _draw_samples(stripes, wires, residues, length, flanks, grid, scratch)

        # A residue's odds are the mean over samples: its domain's composition, or 1 outside.
        finished[0] = 0
        for row in range(length):
            tallies[row + 1] += tallies[row]
            tally = simd.scalars(tallies + row)
            odds = mean_odds(tally, members, residues[row]) + SAMPLES - tally[COUNT]
            finished[row + 1] = finished[row] + math.log(max(odds / SAMPLES, 1e-30))
        region["bias"] = finished[length]
        for kept in range(cluster_domains(domains, drawn, SAMPLES, length, scratch.clustering)):
            start, stop = domains[kept * FIELDS], domains[kept * FIELDS + 1] + 1
            envelopes[count] = region
            envelope = envelopes[count]
            envelope["start"], envelope["stop"] = region["start"] + start, region["start"] + stop
            envelope["bias"] = finished[stop] - finished[start]
            count += 1
    simd.restore_flags(flags)
    return count


@simd.inlined
def _random(seed: int) -> tuple[int, float]:
    """SplitMix64: the next seed, and a number between 0 and 1."""
    state = np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(state)), (int(np.int64(mixed >> np.uint64(32))) + 0.5) / 2**32


@simd.subroutine
def _draw_samples(
    stripes: Stripes,
    wires: View,
    residues: View,
    length: int,
    flanks: Flanks,
    grid: Grid,
    scratch: _Scratch,
) -> int:
    """Walk back through the Forward cells, domain by domain. Returns how many were drawn."""
    edges, finished = simd.scalars(grid.edges), simd.scalars(scratch.finished)
    places, domains = simd.scalars(scratch.places), simd.scalars(scratch.domains)
    node_tallies = simd.vectors_of(scratch.node_tallies, TALLY)
    tallies = simd.vectors_of(scratch.residue_tallies, TALLY)
    cells, emissions = simd.scalars(grid.cells), simd.scalars(stripes.emissions)
    padded, drawn = stripes.depth * simd.width(stripes.state), 0

    for sample in range(SAMPLES):
        seed, stop = sample << 32, length
        while finished[stop] > -np.inf and (drawn + 1) * FIELDS <= len(scratch.domains):
            seed, chance = _random(seed)
            row = last_row = _first_above(finished, stop, finished[stop] + math.log(chance)) - 1
            seed, chance = _random(seed)
            node = last_node = _draw_end(stripes, grid, residues, row, chance)
            tally = node_tallies[0]
            while True:
                # One number decides how far the run of match states goes, and what precedes it.
                seed, chance = _random(seed)
                arriving = cells[2 * row * padded + places[node]]
                target, weight, matched = chance * arriving, 1.0, 0.0
                tally += node_tallies[node + 1]
                while row and node:
                    place, shrink = places[node - 1], edges[row * EDGES + SHRINK]
                    step = emissions[residues[row - 1] * padded + place] * shrink
                    step *= wires[(node - 1) * WIRES + MM]
                    matched = weight * step * cells[2 * (row - 1) * padded + place]
                    if target >= matched:
                        break
                    row, node, weight = row - 1, node - 1, weight * step
                tally -= node_tallies[node]
                if not (row and node):
                    break

                edge, above = edges + row * EDGES, cells + 2 * (row - 1) * padded
                entering = (edge[BEFORE] + edge[AFTER]) * flanks.begin * wires[node * WIRES + ENTRY]
                rest = ((target - matched) / weight - entering) / edge[SHRINK]
                if rest < 0:
                    break
                rest -= above[padded + places[node - 1]]
                if rest < 0:
                    row, node = row - 1, node - 1
                    while row:  # inside an insertion
                        tally += node_tallies[node + 1] - node_tallies[node]
                        row -= 1
                        cell, wire = cells + (2 * row * padded + places[node]), wires + node * WIRES
                        emitted = emissions[residues[row] * padded + places[node]]
                        opened = cell[0] * emitted * wire[OPEN]
                        seed, chance = _random(seed)
                        if chance * (opened + cell[padded] * wire[II]) <= opened:
                            break
                    continue
                origin, skipping = node - 1, np.float64(wires[(node - 1) * WIRES + DM])
                while origin and rest >= 0:
                    origin -= 1
                    place, wire = places[origin], wires + origin * WIRES
                    emitted = emissions[residues[row - 1] * padded + place]
                    rest -= above[place] * emitted * wire[MD] * skipping
                    skipping *= wire[DD]
                if rest >= 0:
                    break  # only rounding gets here
                row, node = row - 1, origin

            domain = domains + drawn * FIELDS
            domain[0], domain[1], domain[2], domain[3] = row, last_row, node, last_node
            drawn += 1
            mean = tally / tally[COUNT]
            tallies[row + 1] += mean  # HMMER leaves a domain's first residue out
            tallies[last_row + 1] -= mean
            edge, stop = edges + row * EDGES, row
            seed, chance = _random(seed)
            if chance * (edge[BEFORE] + edge[AFTER]) <= edge[BEFORE]:
                break
    return drawn


@simd.inlined
def _first_above(rising: View, last: int, target: float) -> int:
    low, high = 1, last
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if rising[middle] > target else (middle + 1, high)
    return low


@simd.inlined
def _draw_end(stripes: Stripes, grid: Grid, residues: View, row: int, chance: float) -> int:
    """The last node of a domain that ends at this residue: first its lane, then its vector."""
    arriving = simd.vectors(grid.cells) + 2 * row * stripes.depth
    emitted = stripes.emissions + np.int64(residues[row]) * stripes.stride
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
