"""The Forward filter, then the regions that hold domains, by posterior decoding (Eddy 2011).

The counterpart in HMMER is the first half of `p7_domaindef_ByPosteriorHeuristics`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.posteriors import BOUNDS, ENDS, STARTS, find_bounds
from profilehmm.aligner.dp.recurrence import DPMatrix, flanks_for, matrix_for, sweep
from profilehmm.aligner.dp.stripes import stripe, stripes_scratch
from profilehmm.aligner.dp.weights import Tables
from profilehmm.aligner.records import SPAN
from profilehmm.arrays import Indices
from profilehmm.simd import SUM, View

# HMMER's rt1, rt2 and rt3: the posterior probabilities that trigger a region, that bound it, and
# that mark it as multidomain.
_TRIGGER, _EDGE, _SEVERAL = 0.25, 0.10, 0.20
# A larger region is cut between domains, which bounds the memory of stochastic traceback.
MOST_CELLS = 1 << 25


def find_regions(
    tables: Tables, codes: NDArray[np.uint8], offsets: Indices, pairs: NDArray[Any]
) -> NDArray[Any]:
    """Return the regions, and fill in each pair's `forward` and `expected`.

    The pairs must be in order of profile.
    """
    lengths = np.diff(offsets)[pairs["sequence"]]
    rows = int(lengths.max())
    regions = np.empty(lengths.sum() // 2 + 1, SPAN)  # only the pages in use take memory
    matrices = matrix_for(rows, 0, np.float32), matrix_for(rows, 0, np.float32)
    scratch = stripes_scratch(tables), stripes_scratch(tables), np.empty(rows * BOUNDS)
    regions = regions[: _find_regions(tables, codes, offsets, pairs, *matrices, *scratch, regions)]
    regions[["bias", "forward", "accuracy", "first_step"]] = 0
    return regions


@simd.kernel
def _find_regions(
    tables: Tables,
    codes: NDArray[Any],
    offsets: NDArray[Any],
    pairs: NDArray[Any],
    forward: DPMatrix,
    backward: DPMatrix,
    scratch: NDArray[Any],
    mirror_scratch: NDArray[Any],
    bounds: NDArray[Any],
    regions: NDArray[Any],
) -> int:
    flags, count = simd.flush_denormals(), 0
    striped = mirrored = -1
    for index in range(len(pairs)):
        pair = pairs[index]
        if pair["profile"] != striped:
            striped = pair["profile"]
            stripes = stripe(SUM, tables, striped, False, scratch)
        start, stop = offsets[pair["sequence"]], offsets[pair["sequence"] + 1]
        residues, length = simd.scalars(codes) + start, stop - start
        flanks = flanks_for(SUM, length, True)
        pair["forward"] = sweep(SUM, stripes, residues, length, flanks, forward, False, None, None)
        if pair["forward"] <= pair["min_forward"]:
            continue
        if mirrored != striped:
            mirrored = striped
            mirror = stripe(SUM, tables, striped, True, mirror_scratch)
        sweep(SUM, mirror, residues, length, flanks, backward, False, None, None)
        find_bounds(SUM, forward, backward, length, flanks, pair["forward"], simd.scalars(bounds))

        most_rows = max(MOST_CELLS // stripes.nodes, 2 * stripes.nodes)
        first, inside, triggered = 0, 0.0, False
        for row in range(length):
            starts, ends = bounds[row * BOUNDS + STARTS], bounds[row * BOUNDS + ENDS]
            pair["expected"] += starts
            continuing, inside = inside, inside + starts - ends
            if not triggered:
                first = row if continuing < _EDGE else first
                triggered = continuing + starts >= _TRIGGER
            elif inside < _EDGE:
                while first <= row:
                    cut, several = _next_cut(simd.scalars(bounds), first, row + 1, most_rows)
                    region = regions[count]
                    region["pair"], region["profile"], region["region"] = index, striped, count
                    region["start"], region["stop"] = start + first, start + cut
                    region["length"] = length
                    region["is_multidomain"] = region["skips_null2"] = several
                    count, first = count + 1, cut
                triggered = False
    simd.restore_flags(flags)
    return count


@simd.subroutine
def _next_cut(bounds: View, start: int, stop: int, most_rows: int) -> tuple[int, bool]:
    """Where a region's first piece stops, and whether that piece may hold several domains."""
    if stop - start > most_rows and _may_hold_several(bounds, start, stop):
        inside, least = 0.0, np.inf
        for row in range(start, min(start + most_rows, stop - most_rows // 4)):
            inside += bounds[row * BOUNDS + STARTS] - bounds[row * BOUNDS + ENDS]
            if row > start + most_rows // 4 and inside < least:
                least, cut = inside, row + 1
        stop = cut
    return stop, _may_hold_several(bounds, start, stop)


@simd.inlined
def _may_hold_several(bounds: View, start: int, stop: int) -> bool:
    """Whether a domain is likely to end by some residue, and another to start from there on."""
    ended = 0.0
    for row in range(start, stop):
        ended += bounds[row * BOUNDS + ENDS]
        if ended >= _SEVERAL:
            to_start = 0.0
            for later in range(row, stop):
                to_start += bounds[later * BOUNDS + STARTS]
            return to_start >= _SEVERAL
    return False
