"""Optimal accuracy: the one-domain path with the most residues expected to be right.

This is Viterbi with each residue as a symbol of its own, whose scores are its posteriors.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.posteriors import BOUNDS, ENDS, STARTS, Passes, slab_posteriors
from profilehmm.aligner.dp.recurrence import (
    AFTER,
    EDGES,
    Flanks,
    Grid,
    count_slabs,
    slab_bounds,
    sweep_slab,
)
from profilehmm.aligner.dp.stripes import Stripes, place_of
from profilehmm.aligner.dp.traceback import NO_TRAIL, trace_slab
from profilehmm.simd import Semiring, View

_FREE_FLANKS = Flanks(0.0, 0.0, -np.inf, 0.0)


class AccuracyScratch(NamedTuple):
    """Room to align one sequence, and the result."""

    grid: Grid
    loops: NDArray[np.float64]  # each residue's posteriors of lying before and after the domain
    positions: NDArray[np.int32]
    path: NDArray[np.int32]
    confidence: NDArray[np.float32]


def alignment_for(backward: Grid) -> AccuracyScratch:
    """It shares Backward's cells, which are spent once the posteriors are known."""
    edges, cells, checkpoints = backward
    rows = len(edges) // EDGES - 1
    return AccuracyScratch(
        Grid(np.empty_like(edges), cells, simd.aligned(len(checkpoints), cells.dtype)),
        np.empty(2 * rows),
        np.arange(rows, dtype=np.int32),
        np.zeros(rows, np.int32),
        np.zeros(rows, np.float32),
    )


@simd.subroutine
def sweep_accuracy(
    ring: Semiring, allowed: Stripes, passes: Passes, alignment: AccuracyScratch, slab: int
) -> None:
    """Sweep the slab whose posteriors were found last. Slabs must first come in order."""
    length, loops = passes.length, simd.scalars(alignment.loops)
    to_start = ended = 0.0
    for row in range(length if slab == 0 else 0):
        mirror = length - 1 - row
        loops[2 * mirror] = to_start if to_start > 0 else -np.inf
        loops[2 * row + 1] = ended if ended > 0 else -np.inf
        to_start += passes.bounds[mirror * BOUNDS + STARTS]
        ended += passes.bounds[row * BOUNDS + ENDS]
    stripes, grid = _scored(ring, allowed, passes, slab), alignment.grid
    positions = simd.scalars(alignment.positions)
    sweep_slab(ring, stripes, positions, length, _FREE_FLANKS, grid, True, True, loops, slab)


@simd.subroutine
def trace_accuracy(
    ring: Semiring, allowed: Stripes, wires: View, passes: Passes, alignment: AccuracyScratch
) -> float:
    """After the last slab's sweep: fill in the alignment, and return how many are right in it."""
    length, grid, trail, is_after = passes.length, alignment.grid, NO_TRAIL, True
    positions, path = simd.scalars(alignment.positions), simd.scalars(alignment.path)
    loops, confidence = simd.scalars(alignment.loops), simd.scalars(alignment.confidence)
    last = count_slabs(allowed, grid, length) - 1
    for slab in range(last, -1, -1):
        if slab < last:
            slab_posteriors(passes, slab)
            sweep_accuracy(ring, allowed, passes, alignment, slab)
        stripes, rows = (
            _scored(ring, allowed, passes, slab),
            slab_bounds(allowed, grid, length, slab),
        )
        trail = trace_slab(stripes, wires, positions, _FREE_FLANKS, grid, rows, trail, path, None)
        for row in range(rows[1] - 1, rows[0] - 1, -1):
            step = path[row]
            if step:
                states = simd.scalars(stripes.emissions + (2 * row + (step < 0)) * stripes.depth)
                confidence[row], is_after = max(0, states[place_of(stripes, abs(step) - 1)]), False
            else:
                confidence[row] = max(0, loops[2 * row + is_after])
    return np.float64(grid.edges[length * EDGES + AFTER])


@simd.inlined
def _scored(ring: Semiring, allowed: Stripes, passes: Passes, slab: int) -> Any:
    """The stripes whose emissions, for the slab's residues, are their posteriors."""
    nodes, depth, _, wiring, links, state, _, _ = allowed
    start, _stop = slab_bounds(allowed, passes.forward, passes.length, slab)
    scores = simd.weights(passes.forward.cells, ring) + -start * 2 * depth
    return Stripes(nodes, depth, False, wiring, links, state, scores, 2 * depth)
