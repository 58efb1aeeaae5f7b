"""Forward and Backward combined: where domains start and end, and which state emits a residue."""

import math
from typing import Any, NamedTuple

import numpy as np

from profilehmm import simd
from profilehmm.aligner.dp.recurrence import (
    AFTER,
    BEFORE,
    EDGES,
    END,
    SCALE,
    Flanks,
    Grid,
    count_slabs,
    slab_bounds,
    sweep_slab,
)
from profilehmm.aligner.dp.stripes import STRIPED_WIRES, Stripes
from profilehmm.aligner.dp.weights import OPEN
from profilehmm.simd import Semiring, View

DISAGREEMENT = 0.05  # nats between Forward and Backward that mean float32 lost a path


# For each residue: the probabilities that a domain starts and that one ends there, and the weight
# that turns a product of Forward and Backward cells into a probability.
STARTS, ENDS, NORMALISER = range(3)
BOUNDS = 3


class Passes(NamedTuple):
    """Forward and Backward over one sequence, both swept, and their bounds."""

    ring: Semiring
    stripes: Stripes
    mirror: Stripes
    codes: View
    length: int
    flanks: Flanks
    forward: Grid
    backward: Grid
    bounds: View
    inserts_emit: bool | None


@simd.subroutine
def find_bounds(
    ring: Semiring,
    forward: Grid,
    backward: Grid,
    length: int,
    flanks: Flanks,
    total_nats: float,
    bounds: View,
) -> None:
    offset, known_scale, factor = flanks.finish_nats - total_nats, -1.0, 0.0
    for row in range(length):
        left = simd.scalars(forward.edges) + row * EDGES
        right = simd.scalars(backward.edges) + (length - 1 - row) * EDGES
        bound = bounds + row * BOUNDS
        if ring.one:
            if left[SCALE] + right[SCALE] != known_scale:
                known_scale = left[SCALE] + right[SCALE]
                factor = math.exp(min(known_scale + offset, 80.0))
            bound[STARTS] = (left[BEFORE] + left[AFTER] * flanks.repeat) * right[END] * factor
            bound[ENDS] = (right[BEFORE] + right[AFTER] * flanks.repeat) * left[END] * factor
            bound[NORMALISER] = factor / flanks.begin
        else:
            bound[STARTS] = _outside(left, flanks, right[END] + offset)
            bound[ENDS] = _outside(right, flanks, left[END] + offset)
            bound[NORMALISER] = offset - flanks.begin


@simd.inlined
def _outside(edge: View, flanks: Flanks, rest_nats: float) -> float:
    return math.exp(edge[BEFORE] + rest_nats) + math.exp(edge[AFTER] + flanks.repeat + rest_nats)


@simd.subroutine
def slab_posteriors(passes: Passes, slab: int) -> None:
    """`find_posteriors` for one slab. A table of one slab can be asked only once."""
    ring, stripes, mirror, codes, length, flanks, forward, backward, bounds, inserts_emit = passes
    if count_slabs(stripes, forward, length) > 1:
        sweep_slab(ring, stripes, codes, length, flanks, forward, True, inserts_emit, None, slab)
        sweep_slab(ring, mirror, codes, length, flanks, backward, True, inserts_emit, None, slab)
    start, stop = slab_bounds(stripes, forward, length, slab)
    codes, bounds = codes + start, bounds + start * BOUNDS
    find_posteriors(ring, stripes, codes, stop - start, forward, backward, bounds, inserts_emit)


@simd.subroutine
def find_posteriors(
    ring: Semiring,
    stripes: Stripes,
    codes: View,
    length: int,
    forward: Grid,
    backward: Grid,
    bounds: View,
    inserts_emit: bool | None,
) -> None:
    """Turn the Forward cells into posterior probabilities, with −inf for the impossible.

    `stripes.state` is left holding how many residues each match state is expected to emit.
    """
    depth = stripes.depth
    usage, reopen = simd.vectors(stripes.state), stripes.state + depth
    for q in range(depth):
        usage[q] = 0
        # Both directions have paid for opening an insertion.
        opening = simd.vectors(stripes.wiring)[q * STRIPED_WIRES + OPEN]
        undone = 1 / opening if ring.one else 0 - opening
        reopen[q] = simd.where(opening > ring.zero, undone, ring.zero)
    for row in range(length):
        left = simd.weights(forward.cells, ring) + row * 2 * depth
        right = simd.weights(backward.cells, ring) + (length - row) * 2 * depth
        emitted = stripes.emissions + np.int64(codes[row]) * stripes.stride
        normaliser = simd.splat(left, bounds[row * BOUNDS + NORMALISER])
        # In the mirror image, an insert state belongs to the node after it.
        mirrored = simd.shift_down(simd.reverse(right[-1]), 1, ring.zero)
        for q in range(depth - 1, -1, -1):
            match = left[q] * normaliser * emitted[q] * simd.reverse(right[-1 - depth - q])
            insert = left[depth + q] * normaliser * reopen[q] * mirrored
            if inserts_emit is not None:
                insert *= emitted[depth + q]
            mirrored = simd.reverse(right[-1 - q])
            usage[q] += simd.unweighted(match)
            left[q], left[depth + q] = _probability(match), _probability(insert)


@simd.inlined
def _probability(weight: Any) -> Any:
    probability = simd.unweighted(weight)
    return simd.where(probability > 0, simd.minimum(probability, 1), -np.inf)
