"""The Plan 7 recurrence. Its semiring makes it Forward, Backward, Viterbi or optimal accuracy."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.stripes import REACH, STRIPED_WIRES, Stripes, carry_deletions
from profilehmm.aligner.tables import DD, DM, ENTRY, EXIT, II, MD, MM, OPEN
from profilehmm.errors import InputError
from profilehmm.simd import Semiring, View

# What a sweep notes for each residue: the weight of having seen no domain before it, of having
# finished one before it, and of one that ends at it; then the nats that this row's odds were
# scaled down by, and the factor by which the row before was scaled last.
BEFORE, AFTER, END, SCALE, SHRINK = range(5)
EDGES = 5

_TOO_LARGE = 2.0**32
_MOST_BYTES = 4_000_000_000  # a larger table would be granted, and the process killed as it filled


class Flanks(NamedTuple):
    """The weights outside the profile."""

    loop: float  # of a residue outside every domain
    begin: float  # of each domain
    repeat: float  # of going on to a further domain: the semiring's one or zero
    finish_nats: float


class Grid(NamedTuple):
    """Room for a sweep. Its cells are, row by row, `depth` match then `depth` insert vectors,
    before the residue's emission."""

    edges: NDArray[np.float64]
    cells: NDArray[Any]


def grid_for(rows: int, cells: int, dtype: Any) -> Grid:
    if (size := cells * np.dtype(dtype).itemsize) > _MOST_BYTES:
        raise InputError(
            f"aligning {rows:,} residues in one piece would take tables of {size / 1e9:,.1f} GB, "
            f"and the limit is {_MOST_BYTES / 1e9:.0f} GB: split the sequence or the profile"
        )
    return Grid(np.empty((rows + 1) * EDGES), simd.aligned(cells, dtype))


@simd.inlined
def weight_of(ring: Semiring, probability: float) -> float:
    return probability if ring.one else math.log(probability)


@simd.inlined
def nats_of(ring: Semiring, weight: float) -> float:
    return math.log(weight) if ring.one else weight


@simd.kernel
def flanks_for(ring: Semiring, length: int, multihit: bool) -> Flanks:
    """HMMER's length model: the flanks together expect as many residues as the sequence has."""
    move = (2 + multihit) / (length + 2 + multihit)
    return Flanks(
        weight_of(ring, 1 - move),
        weight_of(ring, move / (1 + multihit)),
        np.float64(ring.one if multihit else ring.zero),
        math.log(move),
    )


@simd.subroutine
def sweep(
    ring: Semiring,
    stripes: Stripes,
    codes: View,
    length: int,
    flanks: Flanks,
    grid: Grid,
    keep_cells: bool,
    inserts_emit: bool | None,
    loops: View | None,
) -> float:
    """Combine all paths through the sequence, and return their weight in nats.

    `loops`, if given, holds for each residue its weight before and after the domain.
    """
    depth, state = stripes.depth, stripes.state
    edge, cells = simd.scalars(grid.edges), simd.weights(grid.cells, ring)
    zero = simd.splat(state, ring.zero)
    for q in range(2 * depth):
        state[q] = zero
    before, after, carried = simd.splat(state, ring.one), zero, zero
    scale, shrink = 0.0, 1.0
    last_reach = stripes.wiring[depth * STRIPED_WIRES - 1]

    for row in range(length):
        position = length - 1 - row if stripes.backward else row
        emitted = stripes.emissions + np.int64(codes[position]) * stripes.stride
        begin = (before + after * flanks.repeat) * flanks.begin
        # `onward` is all that flows from the node before, a row ago, into this match state.
        onward = simd.shift_up(state[2 * depth - 2] + carried * last_reach, 1, zero)
        delete = end = zero
        for q in range(depth):
            wire = stripes.wiring + q * STRIPED_WIRES
            arriving, insert = onward + begin * wire[ENTRY], state[2 * q + 1]
            if keep_cells:
                cells[q], cells[depth + q] = arriving, insert
            match = arriving * emitted[q]
            if inserts_emit is not None:
                insert *= emitted[depth + q]
            onward = state[2 * q] + carried * wire[REACH]
            state[2 * q] = insert + match * wire[MM] + delete * wire[DM]
            state[2 * q + 1] = match * wire[OPEN] + insert * wire[II]
            delete = delete * wire[DD] + match * wire[MD]
            end += match * wire[EXIT]
        # Deletions that cross into the next lane join in as the next row reads the state.
        carried = simd.shift_up(carry_deletions(delete, stripes.links, 1, zero), 1, zero)
        end = simd.splat(end, simd.total(end))

        edge[BEFORE], edge[AFTER], edge[END] = before[0], after[0], end[0]
        edge[SCALE], edge[SHRINK] = scale, shrink
        edge += EDGES
        cells += 2 * depth
        if loops is None:
            before, after = before * flanks.loop, after * flanks.loop + end
        else:
            before, after = before * loops[2 * row], after * loops[2 * row + 1] + end
        shrink = 1.0
        if ring.one and end[0] > _TOO_LARGE:
            shrink = 1 / _TOO_LARGE
            scale += math.log(_TOO_LARGE)
            before, after, carried = before * shrink, after * shrink, carried * shrink
            for q in range(2 * depth):
                state[q] *= shrink

    edge[BEFORE], edge[AFTER], edge[SCALE], edge[SHRINK] = before[0], after[0], scale, shrink
    return nats_of(ring, np.float64(after[0])) + scale + flanks.finish_nats
