"""The Plan 7 recurrence. Its semiring makes it Forward, Backward, Viterbi or optimal accuracy.

A table that is too large to keep is cut into slabs of rows. The first sweep saves its state where
each slab begins, and a slab is swept again when its cells are wanted.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.stripes import REACH, STRIPED_WIRES, Stripes, carry_deletions, row_size
from profilehmm.aligner.dp.weights import DD, DM, ENTRY, EXIT, II, MD, MM, OPEN
from profilehmm.errors import InputError
from profilehmm.simd import Semiring, View

# What a sweep notes for each residue: the weight of having seen no domain before it, of having
# finished one before it, and of one that ends at it; then the nats that this row's odds were
# scaled down by, and the factor by which the row before was scaled last.
BEFORE, AFTER, END, SCALE, SHRINK = range(5)
EDGES = 5

_TOO_LARGE = 2.0**32
WHOLE_BYTES = 1 << 28  # the largest table that is not cut into slabs
_MOST_BYTES = 4_000_000_000  # a larger table would be granted, and the process killed as it filled


class Flanks(NamedTuple):
    """The weights outside the profile."""

    loop: float  # of a residue outside every domain
    begin: float  # of each domain
    repeat: float  # of going on to a further domain: the semiring's one or zero
    finish_nats: float


class Grid(NamedTuple):
    """Room for a sweep. Its cells are, for each row of one slab, `depth` match then `depth` insert
    vectors, before the residue's emission."""

    edges: NDArray[np.float64]
    cells: NDArray[Any]
    checkpoints: NDArray[Any]  # for each slab, the state and the deletions carried into it


def grid_for(rows: int, cells: int, dtype: Any, checkpoints: int = 0) -> Grid:
    """Without `checkpoints`, the cells must be those of all rows, or none."""
    if (size := (cells + checkpoints) * np.dtype(dtype).itemsize) > _MOST_BYTES:
        raise InputError(
            f"aligning {rows:,} residues in one piece would take tables of {size / 1e9:,.1f} GB, "
            f"and the limit is {_MOST_BYTES / 1e9:.0f} GB: split the sequence or the profile"
        )
    edges = np.empty((rows + 1) * EDGES)
    return Grid(edges, simd.aligned(cells, dtype), simd.aligned(checkpoints, dtype))


def slabbed_grid(lengths: Any, nodes: Any, dtype: Any) -> Grid:
    """Room for any one of these tables. Slabs of √length rows take the least memory."""
    sizes = row_size(nodes, dtype)
    is_cut = lengths * sizes * np.dtype(dtype).itemsize > WHOLE_BYTES
    roots = np.ceil(np.sqrt(lengths)).astype(np.int64)
    cells = np.max(np.where(is_cut, roots, lengths) * sizes)
    checkpoints = np.max(is_cut * roots * (sizes + simd.lanes_of(dtype)))
    return grid_for(int(np.max(lengths)), int(cells), dtype, int(checkpoints))


@simd.inlined
def _height(stripes: Stripes, grid: Grid, length: int) -> int:
    return len(grid.cells) // (2 * stripes.depth * simd.width(stripes.state)) or length + 1


@simd.inlined
def count_slabs(stripes: Stripes, grid: Grid, length: int) -> int:
    return max(length - 1, 0) // _height(stripes, grid, length) + 1


@simd.inlined
def slab_bounds(stripes: Stripes, grid: Grid, length: int, slab: int) -> tuple[int, int]:
    """Where a slab's residues start and stop, which is the same for the mirror image."""
    height = _height(stripes, grid, length)
    return slab * height, min((slab + 1) * height, length)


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

    Cells are kept only if they are one slab. `loops`, if given, holds for each residue its weight
    before and after the domain.
    """
    slabs = count_slabs(stripes, grid, length)
    keep = keep_cells and slabs == 1
    for turn in range(slabs):
        slab = slabs - 1 - turn if stripes.backward else turn
        sweep_slab(ring, stripes, codes, length, flanks, grid, keep, inserts_emit, loops, slab)
    edge = simd.scalars(grid.edges) + length * EDGES
    return nats_of(ring, edge[AFTER]) + np.float64(edge[SCALE]) + flanks.finish_nats


@simd.subroutine
def sweep_slab(
    ring: Semiring,
    stripes: Stripes,
    codes: View,
    length: int,
    flanks: Flanks,
    grid: Grid,
    keep_cells: bool,
    inserts_emit: bool | None,
    loops: View | None,
    slab: int,
) -> None:
    """Take the sweep through one slab, from where an earlier call left the slab before it."""
    depth, state = stripes.depth, stripes.state
    first, stop = slab_bounds(stripes, grid, length, slab)
    if stripes.backward:
        first, stop = length - stop, length - first
    edge, cells = simd.scalars(grid.edges) + first * EDGES, simd.weights(grid.cells, ring)
    saved = simd.weights(grid.checkpoints, ring) + slab * (2 * depth + 1)
    zero = simd.splat(state, ring.zero)
    before, after, carried, scale, shrink = simd.splat(state, ring.one), zero, zero, 0.0, 1.0
    for q in range(2 * depth):
        state[q] = saved[q] if first else zero
    if first:
        before, after = simd.splat(state, edge[BEFORE]), simd.splat(state, edge[AFTER])
        carried, scale, shrink = saved[2 * depth], edge[SCALE], edge[SHRINK]
    last_reach = stripes.wiring[depth * STRIPED_WIRES - 1]

    for row in range(first, stop):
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
    if stop < length:
        saved += (-1 if stripes.backward else 1) * (2 * depth + 1)
        for q in range(2 * depth):
            saved[q] = state[q]
        saved[2 * depth] = carried
