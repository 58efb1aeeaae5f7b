"""Regions that may hold several domains: draw alignments, and agree on their envelopes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.domains.clusters import FIELDS, cluster_domains, clustering_room
from profilehmm.aligner.domains.endings import endings_for, prepare_endings
from profilehmm.aligner.domains.null2 import COUNT, TALLY, add_to_tally, mean_odds
from profilehmm.aligner.domains.stochastic import (
    BLOCK,
    KEPT_BLOCKS,
    SAMPLES,
    WALK,
    Scratch,
    start_walks,
    walk_slab,
)
from profilehmm.aligner.dp.recurrence import (
    WHOLE_BYTES,
    Grid,
    count_slabs,
    flanks_for,
    slab_bounds,
    slabbed_grid,
    sweep,
    sweep_slab,
)
from profilehmm.aligner.dp.stripes import place_of, room_for, stripe
from profilehmm.aligner.dp.weights import WIRES, Tables
from profilehmm.aligner.records import SPAN
from profilehmm.simd import SUM

# A larger table may be cut into slabs. No sample can then wait for the one before to end, so each
# has random numbers of its own, which are not HMMER's.
_SERIAL_CELLS, _MOST_PADDING = WHOLE_BYTES // 8, 16


def split_regions(
    tables: Tables, members: NDArray[np.bool_], codes: NDArray[np.uint8], regions: NDArray[Any]
) -> NDArray[Any]:
    """The envelopes of all regions, in order. Sampled regions and their envelopes get a `bias`."""
    sampled = regions[regions["is_multidomain"]]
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
        np.empty(most_domains * FIELDS, np.int64),
        clustering_room(most_domains, SAMPLES, rows, tables.longest),
        np.empty(SAMPLES, WALK),
        simd.aligned(SAMPLES * TALLY, np.float32),
        simd.aligned(2 * (rows + BLOCK), np.uint32),
        simd.aligned(2 * BLOCK * KEPT_BLOCKS, np.uint32),
        np.empty(KEPT_BLOCKS, np.int64),
        endings_for(tables.longest, rows),
    )
    envelopes = np.zeros(len(regions) + (lengths + 32).sum(), SPAN)
    grid = slabbed_grid(lengths, nodes, np.float32)
    given = tables, members, codes, regions, _SERIAL_CELLS
    return envelopes[: _split(*given, grid, scratch, envelopes)]


@simd.kernel
def _split(
    tables: Tables,
    members: NDArray[Any],
    codes: NDArray[Any],
    regions: NDArray[Any],
    serial_cells: int,
    grid: Grid,
    scratch: Scratch,
    envelopes: NDArray[Any],
) -> int:
    flags, count, striped = simd.flush_denormals(), 0, -1
    biases = simd.scalars(grid.edges)  # which are spent by then
    node_tallies = simd.vectors_of(scratch.node_tallies, TALLY)
    tallies = simd.vectors_of(scratch.residue_tallies, TALLY)
    domains = simd.scalars(scratch.domains)
    for index in range(len(regions)):
        region = regions[index]
        if not region["is_multidomain"]:
            envelopes[count] = region
            count += 1
            continue
        first_node = tables.starts[region["profile"]]
        wires = simd.scalars(tables.wiring) + first_node * WIRES
        if region["profile"] != striped:
            striped = region["profile"]
            stripes = stripe(SUM, tables, striped, False, scratch.stripes)
            prepare_endings(scratch.endings, wires, stripes.nodes)
            node_tallies[0] = 0
            for node in range(stripes.nodes):
                scratch.places[node] = place_of(stripes, node)
                node_tallies[node + 1] = node_tallies[node]
                add_to_tally(node_tallies + node + 1, tables, first_node + node, np.float32(1))

        residues, length = simd.scalars(codes) + region["start"], region["stop"] - region["start"]
        flanks = flanks_for(SUM, region["length"], True)
        sweep(SUM, stripes, residues, length, flanks, grid, True, None, None)
        for row in range(length + 1):
            tallies[row] = 0
        start_walks(scratch, grid, flanks, length)
        serial = length * (stripes.nodes + _MOST_PADDING) <= serial_cells
        slabs, drawn = count_slabs(stripes, grid, length), 0
        for slab in range(slabs - 1, -1, -1):
            if slabs > 1:
                sweep_slab(SUM, stripes, residues, length, flanks, grid, True, None, None, slab)
            rows = slab_bounds(stripes, grid, length, slab)
            drawn = walk_slab(stripes, wires, residues, rows, serial, flanks, grid, scratch, drawn)

        # A residue's odds are the mean over samples: its domain's composition, or 1 outside.
        biases[0] = 0
        for row in range(length):
            tallies[row + 1] += tallies[row]
            tally = simd.scalars(tallies + row)
            odds = mean_odds(tally, members, residues[row]) + SAMPLES - tally[COUNT]
            biases[row + 1] = biases[row] + math.log(max(odds / SAMPLES, 1e-30))
        region["bias"] = biases[length]
        found = cluster_domains(domains, drawn, SAMPLES, length, stripes.nodes, scratch.clustering)
        for kept in range(found):
            start, stop = domains[kept * FIELDS], domains[kept * FIELDS + 1] + 1
            envelopes[count] = region
            envelope = envelopes[count]
            envelope["start"], envelope["stop"] = region["start"] + start, region["start"] + stop
            envelope["bias"] = biases[stop] - biases[start]
            count += 1
    simd.restore_flags(flags)
    return count
