"""Splitting multidomain regions into envelopes, by clustering stochastic tracebacks.

The counterpart in HMMER is `region_trace_ensemble`, in `p7_domaindef` (Eddy 2011).
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.domains.clusters import FIELDS, cluster_domains, clustering_scratch
from profilehmm.aligner.domains.endings import endings_for, prepare_endings
from profilehmm.aligner.domains.null2 import NULL2_COUNT, NULL2_SIZE, add_to_sums, mean_odds
from profilehmm.aligner.domains.stochastic import (
    CACHED_CHUNKS,
    CHUNK,
    SAMPLES,
    TRACEBACK,
    TracebackScratch,
    sample_block,
    start_tracebacks,
)
from profilehmm.aligner.dp.recurrence import (
    WHOLE_BYTES,
    DPMatrix,
    block_bounds,
    checkpointed_matrix,
    count_blocks,
    flanks_for,
    sweep,
    sweep_block,
)
from profilehmm.aligner.dp.stripes import place_of, stripe, stripes_scratch
from profilehmm.aligner.dp.weights import DP_COLUMNS, Tables
from profilehmm.aligner.generator import first_state
from profilehmm.aligner.records import SPAN
from profilehmm.arrays import Mask
from profilehmm.simd import SUM

# A larger matrix may be cut into checkpoint blocks. A traceback then cannot wait for the one before
# it to end, so each has random numbers of its own, which are not HMMER's.
_SERIAL_CELLS, _MOST_PADDING = WHOLE_BYTES // 8, 16


def split_regions(
    tables: Tables, members: Mask, codes: NDArray[np.uint8], regions: NDArray[Any], seed: int
) -> NDArray[Any]:
    """The envelopes of all regions, in order.

    Multidomain regions and their envelopes get their null2 `bias` here.
    """
    multidomain = regions[regions["is_multidomain"]]
    if not len(multidomain):
        return regions.copy()
    lengths = multidomain["stop"] - multidomain["start"]
    nodes = np.diff(tables.starts)[multidomain["profile"]]
    rows = int(lengths.max())
    most_domains = SAMPLES * (rows // 4 + 8)
    scratch = TracebackScratch(
        stripes_scratch(tables),
        np.empty(tables.longest, np.int64),
        simd.aligned((tables.longest + 1) * NULL2_SIZE, np.float32),
        simd.aligned((rows + 1) * NULL2_SIZE, np.float32),
        np.empty(most_domains * FIELDS, np.int64),
        clustering_scratch(most_domains, SAMPLES, rows, tables.longest),
        np.empty(SAMPLES, TRACEBACK),
        simd.aligned(SAMPLES * NULL2_SIZE, np.float32),
        simd.aligned(2 * (rows + CHUNK), np.uint32),
        simd.aligned(2 * CHUNK * CACHED_CHUNKS, np.uint32),
        np.empty(CACHED_CHUNKS, np.int64),
        endings_for(tables.longest, rows),
        first_state(seed),
    )
    envelopes = np.zeros(len(regions) + (lengths + 32).sum(), SPAN)
    matrix = checkpointed_matrix(lengths, nodes, np.float32)
    given = tables, members, codes, regions, _SERIAL_CELLS
    return envelopes[: _split(*given, matrix, scratch, envelopes)]


@simd.kernel
def _split(
    tables: Tables,
    members: NDArray[Any],
    codes: NDArray[Any],
    regions: NDArray[Any],
    serial_cells: int,
    matrix: DPMatrix,
    scratch: TracebackScratch,
    envelopes: NDArray[Any],
) -> int:
    flags, count, striped = simd.flush_denormals(), 0, -1
    biases = simd.scalars(matrix.specials)  # reused once the tracebacks are done
    node_sums = simd.vectors_of(scratch.node_sums, NULL2_SIZE)
    residue_sums = simd.vectors_of(scratch.residue_sums, NULL2_SIZE)
    domains = simd.scalars(scratch.domains)
    for index in range(len(regions)):
        region = regions[index]
        if not region["is_multidomain"]:
            envelopes[count] = region
            count += 1
            continue
        first_node = tables.starts[region["profile"]]
        transitions = simd.scalars(tables.transitions) + first_node * DP_COLUMNS
        if region["profile"] != striped:
            striped = region["profile"]
            stripes = stripe(SUM, tables, striped, False, scratch.stripes)
            prepare_endings(scratch.endings, transitions, stripes.nodes)
            node_sums[0] = 0
            for node in range(stripes.nodes):
                scratch.places[node] = place_of(stripes, node)
                node_sums[node + 1] = node_sums[node]
                add_to_sums(node_sums + node + 1, tables, first_node + node, np.float32(1))

        residues, length = simd.scalars(codes) + region["start"], region["stop"] - region["start"]
        flanks = flanks_for(SUM, region["length"], True)
        sweep(SUM, stripes, residues, length, flanks, matrix, True, None, None)
        for row in range(length + 1):
            residue_sums[row] = 0
        start_tracebacks(scratch, matrix, flanks, length)
        serial = length * (stripes.nodes + _MOST_PADDING) <= serial_cells
        blocks, drawn = count_blocks(stripes, matrix, length), 0
        for block in range(blocks - 1, -1, -1):
            if blocks > 1:
                sweep_block(SUM, stripes, residues, length, flanks, matrix, True, None, None, block)
            rows = block_bounds(stripes, matrix, length, block)
            drawn = sample_block(
                stripes, transitions, residues, rows, serial, flanks, matrix, scratch, drawn
            )

        # A residue's odds are the mean over samples: its domain's composition, or 1 outside.
        biases[0] = 0
        for row in range(length):
            residue_sums[row + 1] += residue_sums[row]
            sums = simd.scalars(residue_sums + row)
            odds = mean_odds(sums, members, residues[row]) + SAMPLES - sums[NULL2_COUNT]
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
