"""The recurrence for each sequence in a block against one profile."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.recurrence import Flanks, Grid, flanks_for, grid_for, sweep
from profilehmm.aligner.dp.stripes import room_for, row_size, stripe
from profilehmm.aligner.dp.weights import Tables
from profilehmm.simd import Semiring


class Swept(NamedTuple):
    nats: NDArray[np.float64]
    grid: Grid  # of the last sequence


def sweep_each(
    ring: Semiring,
    tables: Tables,
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    flanks: Flanks | None = None,
    *,
    backward: bool = False,
    keep_cells: bool = False,
) -> Swept:
    """Without `flanks`, each sequence gets the multihit ones of its length."""
    dtype, nats = tables.wiring.dtype, np.empty(len(offsets) - 1)
    rows = int(np.diff(offsets).max(initial=1))
    grid = grid_for(rows, row_size(tables.longest, dtype) * rows * keep_cells, dtype)
    inserts_emit = tables.emissions.shape[1] == 2 or None
    fixed = Flanks(*map(float, flanks or (0, 0, 0, 0)))
    how = (backward, keep_cells, inserts_emit, flanks is not None, fixed)
    _sweep_each(ring, tables, *how, simd.frozen(codes), offsets, room_for(tables), grid, nats)
    return Swept(nats, grid)


@simd.kernel
def _sweep_each(
    ring: Semiring,
    tables: Tables,
    backward: bool,
    keep_cells: bool,
    inserts_emit: bool | None,
    is_fixed: bool,
    fixed: Flanks,
    codes: NDArray[Any],
    offsets: NDArray[Any],
    room: NDArray[Any],
    grid: Grid,
    nats: NDArray[Any],
) -> None:
    flags = simd.flush_denormals()
    stripes = stripe(ring, tables, 0, backward, room)
    for index in range(len(nats)):
        residues, length = simd.scalars(codes) + offsets[index], offsets[index + 1] - offsets[index]
        flanks = fixed if is_fixed else flanks_for(ring, length, True)
        nats[index] = sweep(
            ring, stripes, residues, length, flanks, grid, keep_cells, inserts_emit, None
        )
    simd.restore_flags(flags)
