"""Each envelope on its own: its score as one domain, its composition bias and its alignment."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.null2 import COUNT, TALLY, add_to_tally, mean_odds
from profilehmm.aligner.paths import most_accurate
from profilehmm.aligner.posteriors import BOUNDS, find_bounds, find_posteriors
from profilehmm.aligner.recurrence import Grid, flanks_for, grid_for, sweep
from profilehmm.aligner.stripes import place_of, room_for, row_size, stripe
from profilehmm.aligner.tables import WIRES, Tables
from profilehmm.simd import BEST, SUM

DISAGREEMENT = 0.05  # nats between Forward and Backward that mean float32 lost a path


class _Scratch(NamedTuple):
    stripes: NDArray[np.float32]
    mirror: NDArray[np.float32]
    allowed: NDArray[np.float32]
    bounds: NDArray[np.float64]
    tally: NDArray[np.float32]
    positions: NDArray[np.int32]
    path: NDArray[np.int32]
    confidence: NDArray[np.float32]


def score_envelopes(
    tables: Tables,
    members: NDArray[np.bool_],
    codes: NDArray[np.uint8],
    envelopes: NDArray[Any],
    steps: NDArray[Any],
) -> None:
    """Fills in the envelopes, which come in order of profile, and their steps if there are any.

    An envelope's accuracy stays 0 if float32 was not enough for it.
    """
    lengths = envelopes["stop"] - envelopes["start"]
    nodes = np.diff(tables.starts)[envelopes["profile"]]
    rows, cells = int(lengths.max()), int((lengths * row_size(nodes, np.float32)).max())
    allowed = tables.allowed(SUM.zero)
    scratch = _Scratch(
        room_for(tables),
        room_for(tables),
        room_for(allowed),
        np.empty(rows * BOUNDS),
        simd.aligned(TALLY, np.float32),
        np.arange(rows, dtype=np.int32),
        np.empty(rows, np.int32),
        np.empty(rows, np.float32),
    )
    grids = grid_for(rows, cells, np.float32), grid_for(rows, cells, np.float32)
    _score(tables, allowed, members, codes, envelopes, *grids, scratch, steps)


@simd.kernel
def _score(
    tables: Tables,
    allowed: Tables,
    members: NDArray[Any],
    codes: NDArray[Any],
    envelopes: NDArray[Any],
    forward: Grid,
    backward: Grid,
    scratch: _Scratch,
    steps: NDArray[Any],
) -> None:
    flags, striped = simd.flush_denormals(), -1
    bounds, tally = simd.scalars(scratch.bounds), simd.scalars(scratch.tally)
    path, confidence = simd.scalars(scratch.path), simd.scalars(scratch.confidence)
    for index in range(len(envelopes)):
        envelope = envelopes[index]
        first_node = tables.starts[envelope["profile"]]
        if envelope["profile"] != striped:
            striped = envelope["profile"]
            stripes = stripe(SUM, tables, striped, False, scratch.stripes)
            mirror = stripe(SUM, tables, striped, True, scratch.mirror)
            possible = stripe(BEST, allowed, striped, False, scratch.allowed)
        residues = simd.scalars(codes) + envelope["start"]
        length = envelope["stop"] - envelope["start"]
        flanks = flanks_for(SUM, envelope["length"], False)
        total = sweep(SUM, stripes, residues, length, flanks, forward, True, None, None)
        envelope["forward"] = total
        if total == -np.inf or (envelope["sampled"] and not len(steps)):
            continue
        mirrored = sweep(SUM, mirror, residues, length, flanks, backward, True, None, None)
        find_bounds(SUM, forward, backward, length, flanks, total, bounds)
        find_posteriors(SUM, stripes, residues, length, forward, backward, bounds, None)

        if not envelope["sampled"]:
            simd.vectors_of(tally, TALLY)[0] = 0
            for node in range(stripes.nodes):
                uses = simd.scalars(stripes.state)[place_of(stripes, node)]
                add_to_tally(tally, tables, first_node + node, uses)
            unmatched, product = length - tally[COUNT], 1.0
            for row in range(length):
                product *= (mean_odds(tally, members, residues[row]) + unmatched) / length
                if row % 16 == 15 or row == length - 1:
                    envelope["bias"] += math.log(product)
                    product = 1.0
        if not len(steps) or abs(total - mirrored) > DISAGREEMENT:
            continue

        wires = simd.scalars(allowed.wiring) + first_node * WIRES
        positions = simd.scalars(scratch.positions)
        right = most_accurate(
            BEST, possible, wires, length, forward, backward, bounds, positions, path, confidence
        )
        envelope["accuracy"] = right / length
        for row in range(length):
            step = steps[envelope["first_step"] + row]
            step["node"], step["confidence"] = path[row], int(confidence[row] * 10 + 0.5)
            odds = tables.emissions[first_node + max(path[row], 1) - 1, 0, residues[row]]
            step["code"], step["favoured"] = residues[row], path[row] > 0 and odds > 1
    simd.restore_flags(flags)
