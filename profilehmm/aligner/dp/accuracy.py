"""Optimal accuracy alignment: HMMER's `p7_OptimalAccuracy` (Käll et al. 2005).

It finds the one-domain path with the greatest expected number of correctly aligned residues. The
recurrence runs as Viterbi, with each residue as a symbol of its own whose scores are its
posteriors.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.posteriors import BOUNDS, ENDS, STARTS, Passes, block_posteriors
from profilehmm.aligner.dp.recurrence import (
    AFTER,
    SPECIALS,
    DPMatrix,
    Flanks,
    block_bounds,
    count_blocks,
    sweep_block,
)
from profilehmm.aligner.dp.stripes import Stripes, place_of
from profilehmm.aligner.dp.traceback import TRACE_START, trace_block
from profilehmm.arrays import Floats
from profilehmm.simd import Semiring, View

_FREE_FLANKS = Flanks(0.0, 0.0, -np.inf, 0.0)


class AccuracyScratch(NamedTuple):
    """The memory to align one sequence, and the result."""

    matrix: DPMatrix
    loops: Floats  # each residue's posteriors of lying before and after the domain
    positions: NDArray[np.int32]
    path: NDArray[np.int32]
    confidence: NDArray[np.float32]


def accuracy_scratch(backward: DPMatrix) -> AccuracyScratch:
    """Scratch that reuses Backward's cells, which are not needed once the posteriors are known."""
    specials, cells, checkpoints = backward
    rows = len(specials) // SPECIALS - 1
    return AccuracyScratch(
        DPMatrix(np.empty_like(specials), cells, simd.aligned(len(checkpoints), cells.dtype)),
        np.empty(2 * rows),
        np.arange(rows, dtype=np.int32),
        np.zeros(rows, np.int32),
        np.zeros(rows, np.float32),
    )


@simd.subroutine
def sweep_accuracy(
    semiring: Semiring, allowed: Stripes, passes: Passes, alignment: AccuracyScratch, block: int
) -> None:
    """Sweep the checkpoint block whose posteriors were just found. The first pass goes in order."""
    length, loops = passes.length, simd.scalars(alignment.loops)
    to_start = ended = 0.0
    for row in range(length if block == 0 else 0):
        mirror = length - 1 - row
        loops[2 * mirror] = to_start if to_start > 0 else -np.inf
        loops[2 * row + 1] = ended if ended > 0 else -np.inf
        to_start += passes.bounds[mirror * BOUNDS + STARTS]
        ended += passes.bounds[row * BOUNDS + ENDS]
    stripes, matrix = _scored(semiring, allowed, passes, block), alignment.matrix
    positions = simd.scalars(alignment.positions)
    sweep_block(
        semiring, stripes, positions, length, _FREE_FLANKS, matrix, True, True, loops, block
    )


@simd.subroutine
def trace_accuracy(
    semiring: Semiring,
    allowed: Stripes,
    transitions: View,
    passes: Passes,
    alignment: AccuracyScratch,
) -> float:
    """Trace back after the last block's sweep, and return the sum of the path's posteriors."""
    length, matrix, state, is_after = passes.length, alignment.matrix, TRACE_START, True
    positions, path = simd.scalars(alignment.positions), simd.scalars(alignment.path)
    loops, confidence = simd.scalars(alignment.loops), simd.scalars(alignment.confidence)
    last = count_blocks(allowed, matrix, length) - 1
    for block in range(last, -1, -1):
        if block < last:
            block_posteriors(passes, block)
            sweep_accuracy(semiring, allowed, passes, alignment, block)
        stripes = _scored(semiring, allowed, passes, block)
        rows = block_bounds(allowed, matrix, length, block)
        state = trace_block(
            stripes, transitions, positions, _FREE_FLANKS, matrix, rows, state, path, None
        )
        for row in range(rows[1] - 1, rows[0] - 1, -1):
            step = path[row]
            if step:
                states = simd.scalars(stripes.emissions + (2 * row + (step < 0)) * stripes.depth)
                confidence[row], is_after = max(0, states[place_of(stripes, abs(step) - 1)]), False
            else:
                confidence[row] = max(0, loops[2 * row + is_after])
    return np.float64(matrix.specials[length * SPECIALS + AFTER])


@simd.inlined
def _scored(semiring: Semiring, allowed: Stripes, passes: Passes, block: int) -> Any:
    """Stripes whose emission scores are the posteriors of the block's residues."""
    nodes, depth, _, transitions, links, state, _, _ = allowed
    start, _stop = block_bounds(allowed, passes.forward, passes.length, block)
    scores = simd.weights(passes.forward.cells, semiring) + -start * 2 * depth
    return Stripes(nodes, depth, False, transitions, links, state, scores, 2 * depth)
