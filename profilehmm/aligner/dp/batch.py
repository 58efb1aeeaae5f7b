"""The recurrence for each sequence in a block against one profile."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.recurrence import DPMatrix, Flanks, flanks_for, matrix_for, sweep
from profilehmm.aligner.dp.stripes import row_size, stripe, stripes_scratch
from profilehmm.aligner.dp.weights import Tables
from profilehmm.arrays import Floats, Indices
from profilehmm.simd import Semiring


class Swept(NamedTuple):
    nats: Floats
    matrix: DPMatrix  # of the last sequence


def sweep_each(
    semiring: Semiring,
    tables: Tables,
    codes: NDArray[np.uint8],
    offsets: Indices,
    flanks: Flanks | None = None,
    *,
    backward: bool = False,
    keep_cells: bool = False,
) -> Swept:
    """Score each sequence. Without `flanks`, it gets the multihit length model of its length."""
    dtype, nats = tables.transitions.dtype, np.empty(len(offsets) - 1)
    rows = int(np.diff(offsets).max(initial=1))
    matrix = matrix_for(rows, row_size(tables.longest, dtype) * rows * keep_cells, dtype)
    inserts_emit = tables.emissions.shape[1] == 2 or None
    fixed = Flanks(*map(float, flanks or (0, 0, 0, 0)))
    how = (backward, keep_cells, inserts_emit, flanks is not None, fixed)
    _sweep_each(
        semiring,
        tables,
        *how,
        np.ascontiguousarray(codes),
        offsets,
        stripes_scratch(tables),
        matrix,
        nats,
    )
    return Swept(nats, matrix)


@simd.kernel
def _sweep_each(
    semiring: Semiring,
    tables: Tables,
    backward: bool,
    keep_cells: bool,
    inserts_emit: bool | None,
    is_fixed: bool,
    fixed: Flanks,
    codes: NDArray[Any],
    offsets: NDArray[Any],
    scratch: NDArray[Any],
    matrix: DPMatrix,
    nats: NDArray[Any],
) -> None:
    flags = simd.flush_denormals()
    stripes = stripe(semiring, tables, 0, backward, scratch)
    for index in range(len(nats)):
        residues, length = simd.scalars(codes) + offsets[index], offsets[index + 1] - offsets[index]
        flanks = fixed if is_fixed else flanks_for(semiring, length, True)
        nats[index] = sweep(
            semiring, stripes, residues, length, flanks, matrix, keep_cells, inserts_emit, None
        )
    simd.restore_flags(flags)
