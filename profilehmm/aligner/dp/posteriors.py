"""Posterior decoding: HMMER's `p7_DomainDecoding` and `p7_Decoding` (Durbin et al. 1998).

Forward and Backward together say where domains start and end, and which state emits each residue.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from profilehmm import simd
from profilehmm.aligner.dp.recurrence import (
    AFTER,
    BEFORE,
    END,
    SCALE,
    SPECIALS,
    DPMatrix,
    Flanks,
    block_bounds,
    count_blocks,
    sweep_block,
)
from profilehmm.aligner.dp.stripes import STRIPED_COLUMNS, Stripes
from profilehmm.aligner.dp.weights import DP_OPEN
from profilehmm.simd import Semiring, View

DISAGREEMENT = 0.05  # nats; if Forward and Backward differ by more, float32 lost a path

# The *bounds* of each residue: the probabilities that a domain starts and that one ends there, and
# the weight that turns a product of Forward and Backward cells into a probability.
STARTS, ENDS, NORMALISER = range(3)
BOUNDS = 3


class Passes(NamedTuple):
    """The finished Forward and Backward sweeps of one sequence, and its bounds."""

    semiring: Semiring
    stripes: Stripes
    mirror: Stripes
    codes: View
    length: int
    flanks: Flanks
    forward: DPMatrix
    backward: DPMatrix
    bounds: View
    inserts_emit: bool | None


@simd.subroutine
def find_bounds(
    semiring: Semiring,
    forward: DPMatrix,
    backward: DPMatrix,
    length: int,
    flanks: Flanks,
    total_nats: float,
    bounds: View,
) -> None:
    offset, known_scale, factor = flanks.finish_nats - total_nats, -1.0, 0.0
    for row in range(length):
        left = simd.scalars(forward.specials) + row * SPECIALS
        right = simd.scalars(backward.specials) + (length - 1 - row) * SPECIALS
        bound = bounds + row * BOUNDS
        if semiring.one:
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
def _outside(special: View, flanks: Flanks, rest_nats: float) -> float:
    return math.exp(special[BEFORE] + rest_nats) + math.exp(
        special[AFTER] + flanks.repeat + rest_nats
    )


@simd.subroutine
def block_posteriors(passes: Passes, block: int) -> None:
    """`find_posteriors` for one checkpoint block.

    If the matrix is a single block, call this only once: it overwrites the Forward cells.
    """
    semiring, stripes, mirror, codes, length, flanks, forward, backward, bounds, inserts_emit = (
        passes
    )
    if count_blocks(stripes, forward, length) > 1:
        sweep_block(
            semiring, stripes, codes, length, flanks, forward, True, inserts_emit, None, block
        )
        sweep_block(
            semiring, mirror, codes, length, flanks, backward, True, inserts_emit, None, block
        )
    start, stop = block_bounds(stripes, forward, length, block)
    codes, bounds = codes + start, bounds + start * BOUNDS
    find_posteriors(semiring, stripes, codes, stop - start, forward, backward, bounds, inserts_emit)


@simd.subroutine
def find_posteriors(
    semiring: Semiring,
    stripes: Stripes,
    codes: View,
    length: int,
    forward: DPMatrix,
    backward: DPMatrix,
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
        opening = simd.vectors(stripes.transitions)[q * STRIPED_COLUMNS + DP_OPEN]
        undone = 1 / opening if semiring.one else 0 - opening
        reopen[q] = simd.where(opening > semiring.zero, undone, semiring.zero)
    for row in range(length):
        left = simd.weights(forward.cells, semiring) + row * 2 * depth
        right = simd.weights(backward.cells, semiring) + (length - row) * 2 * depth
        emitted = stripes.emissions + np.int64(codes[row]) * stripes.stride
        normaliser = simd.splat(left, bounds[row * BOUNDS + NORMALISER])
        # In the mirror, an insert state belongs to the node after it.
        mirrored = simd.shift_down(simd.reverse(right[-1]), 1, semiring.zero)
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
