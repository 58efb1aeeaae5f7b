"""From the filter table, which has a row for each node, to a row for each symbol."""

from __future__ import annotations

from profilehmm import simd
from profilehmm.aligner.filters.table import FILTER_COLUMNS, FLOOR
from profilehmm.simd import View

SQUARE = 16


@simd.subroutine
def transpose_nodes(table: View, size: int, node: int, step: int, rows: View, stride: int) -> None:
    """Copy SQUARE nodes, `step` apart, into the first lanes of FILTER_COLUMNS rows.

    A node before the table or beyond its `size` becomes a barrier.
    """
    source, target = simd.windows(table, SQUARE), simd.windows(rows, SQUARE)
    like = simd.vectors_of(table, SQUARE)
    square, mixed = simd.registers(like, SQUARE), simd.registers(like, SQUARE)
    for column in range(0, FILTER_COLUMNS, SQUARE):
        for row in range(SQUARE):
            at = node + row * step
            inside = 0 <= at < size
            nodes_scores = source[at * inside * FILTER_COLUMNS + column]
            square[row] = nodes_scores if inside else simd.splat(source, FLOOR)
        _shuffle(square, mixed)
        _shuffle(mixed, square)
        _shuffle(square, mixed)
        _shuffle(mixed, square)
        for row in range(SQUARE):
            target[(column + row) * stride] = square[row]


@simd.inlined
def _shuffle(square: View, mixed: View) -> None:
    """Four perfect shuffles transpose a square of sixteen."""
    for row in range(SQUARE // 2):
        low, high = simd.interleave(square[row], square[row + SQUARE // 2])
        mixed[2 * row], mixed[2 * row + 1] = low, high
