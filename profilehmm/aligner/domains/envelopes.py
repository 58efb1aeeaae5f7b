"""Each envelope on its own: its score as one domain, its composition bias and its alignment."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.domains.null2 import COUNT, TALLY, add_to_tally, mean_odds
from profilehmm.aligner.dp.accuracy import (
    AccuracyScratch,
    alignment_for,
    sweep_accuracy,
    trace_accuracy,
)
from profilehmm.aligner.dp.posteriors import (
    BOUNDS,
    DISAGREEMENT,
    Passes,
    find_bounds,
    slab_posteriors,
)
from profilehmm.aligner.dp.recurrence import Grid, count_slabs, flanks_for, slabbed_grid, sweep
from profilehmm.aligner.dp.stripes import place_of, room_for, stripe
from profilehmm.aligner.dp.weights import WIRES, Tables
from profilehmm.simd import BEST, SUM


class _Scratch(NamedTuple):
    stripes: NDArray[np.float32]
    mirror: NDArray[np.float32]
    allowed: NDArray[np.float32]
    bounds: NDArray[np.float64]
    tally: NDArray[np.float32]
    alignment: AccuracyScratch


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
    forward, backward = (slabbed_grid(lengths, nodes, np.float32) for _ in range(2))
    allowed = tables.allowed(SUM.zero)
    scratch = _Scratch(
        room_for(tables),
        room_for(tables),
        room_for(allowed),
        np.empty(lengths.max() * BOUNDS),
        simd.aligned(TALLY, np.float32),
        alignment_for(backward),
    )
    _score(tables, allowed, members, codes, envelopes, forward, backward, scratch, steps)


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
    alignment = scratch.alignment
    path, confidence = simd.scalars(alignment.path), simd.scalars(alignment.confidence)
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
        if total == -np.inf or (envelope["skips_null2"] and not len(steps)):
            continue
        mirrored = sweep(SUM, mirror, residues, length, flanks, backward, True, None, None)
        find_bounds(SUM, forward, backward, length, flanks, total, bounds)
        passes = Passes(
            SUM, stripes, mirror, residues, length, flanks, forward, backward, bounds, None
        )
        aligning = len(steps) > 0 and abs(total - mirrored) <= DISAGREEMENT
        simd.vectors_of(tally, TALLY)[0] = 0
        for slab in range(count_slabs(stripes, forward, length)):
            slab_posteriors(passes, slab)
            for node in range(0 if envelope["skips_null2"] else stripes.nodes):
                uses = simd.scalars(stripes.state)[place_of(stripes, node)]
                add_to_tally(tally, tables, first_node + node, uses)
            if aligning:
                sweep_accuracy(BEST, possible, passes, alignment, slab)

        if not envelope["skips_null2"]:
            unmatched, product = length - tally[COUNT], 1.0
            for row in range(length):
                product *= (mean_odds(tally, members, residues[row]) + unmatched) / length
                if row % 16 == 15 or row == length - 1:
                    envelope["bias"] += math.log(product)
                    product = 1.0
        if not aligning:
            continue

        wires = simd.scalars(allowed.wiring) + first_node * WIRES
        envelope["accuracy"] = trace_accuracy(BEST, possible, wires, passes, alignment) / length
        for row in range(length):
            step = steps[envelope["first_step"] + row]
            step["node"], step["confidence"] = path[row], int(confidence[row] * 10 + 0.5)
            odds = tables.emissions[first_node + max(path[row], 1) - 1, 0, residues[row]]
            step["code"], step["favoured"] = residues[row], path[row] > 0 and odds > 1
    simd.restore_flags(flags)
