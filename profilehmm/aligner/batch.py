"""The bare score of each sequence in a block against one profile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.recurrence import Flanks, Grid, grid_for, sweep
from profilehmm.aligner.stripes import room_for, row_size, stripe
from profilehmm.aligner.tables import Tables
from profilehmm.simd import Semiring


def score_each(
    ring: Semiring,
    tables: Tables,
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    flanks: NDArray[np.float64],
) -> NDArray[np.float64]:
    """In nats. `flanks` holds the fields of `Flanks` for each sequence."""
    dtype, nats = tables.wiring.dtype, np.empty(len(offsets) - 1)
    grid = grid_for(np.diff(offsets).max(initial=0), row_size(tables.longest, dtype), dtype)
    inserts_emit = tables.emissions.shape[1] == 2 or None
    _score_each(ring, tables, inserts_emit, codes, offsets, flanks, room_for(tables), grid, nats)
    return nats


@simd.kernel
def _score_each(
    ring: Semiring,
    tables: Tables,
    inserts_emit: bool | None,
    codes: NDArray[Any],
    offsets: NDArray[Any],
    flanks: NDArray[Any],
    room: NDArray[Any],
    grid: Grid,
    nats: NDArray[Any],
) -> None:
    flags, no = simd.flush_denormals(), np.bool_(False)
    stripes = stripe(ring, tables, np.int64(0), no, room)
    for index in range(len(nats)):
        residues, length = simd.scalars(codes) + offsets[index], offsets[index + 1] - offsets[index]
        outside = Flanks(flanks[index, 0], flanks[index, 1], flanks[index, 2], flanks[index, 3])
        nats[index] = sweep(ring, stripes, residues, length, outside, grid, no, inserts_emit, None)
    simd.restore_flags(flags)
