"""Regions that may hold several domains: draw alignments, and agree on their envelopes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.clusters import FIELDS, cluster_domains
from profilehmm.aligner.null2 import COUNT, TALLY, add_to_tally, mean_odds
from profilehmm.aligner.records import SPAN
from profilehmm.aligner.recurrence import (
    AFTER,
    EDGES,
    SCALE,
    Grid,
    count_slabs,
    flanks_for,
    slab_bounds,
    slabbed_grid,
    sweep,
    sweep_slab,
)
from profilehmm.aligner.stripes import place_of, room_for, stripe
from profilehmm.aligner.tables import WIRES, Tables
from profilehmm.aligner.walks import SAMPLES, WALK, Scratch, start_walks, walk_slab
from profilehmm.simd import SUM


def split_regions(
    tables: Tables, members: NDArray[np.bool_], codes: NDArray[np.uint8], regions: NDArray[Any]
) -> NDArray[Any]:
    """The envelopes of all regions, in order. Sampled regions and their envelopes get a `bias`."""
    sampled = regions[regions["sampled"] > 0]
    if not len(sampled):
        return regions.copy()
    lengths, nodes = sampled["stop"] - sampled["start"], np.diff(tables.starts)[sampled["profile"]]
    rows = int(lengths.max())
    most_domains = SAMPLES * (rows // 4 + 8)
    scratch = Scratch(
        room_for(tables),
        np.empty(tables.longest, np.int64),
        simd.aligned((tables.longest + 1) * TALLY, np.float32),
        simd.aligned((rows + 1) * TALLY, np.float32),
        np.empty(rows + 1),
        np.empty(most_domains * FIELDS, np.int64),
        np.empty(2 * most_domains + rows + 2, np.int64),
        np.empty(SAMPLES, WALK),
        simd.aligned(SAMPLES * TALLY, np.float32),
    )
    envelopes = np.zeros(len(regions) + (lengths + 32).sum(), SPAN)
    grid = slabbed_grid(lengths, nodes, np.float32)
    return envelopes[: _split(tables, members, codes, regions, grid, scratch, envelopes)]


@simd.kernel
def _split(
    tables: Tables,
    members: NDArray[Any],
    codes: NDArray[Any],
    regions: NDArray[Any],
    grid: Grid,
    scratch: Scratch,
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
        start_walks(scratch, length)
        slabs, drawn = count_slabs(stripes, grid, length), 0
        for slab in range(slabs - 1, -1, -1):
            if slabs > 1:
                sweep_slab(SUM, stripes, residues, length, flanks, grid, True, None, None, slab)
            top, _ = slab_bounds(stripes, grid, length, slab)
            drawn = walk_slab(stripes, wires, residues, top, flanks, grid, scratch, drawn)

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
