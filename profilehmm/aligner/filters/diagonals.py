"""nhmmer's SSV filter (Wheeler and Eddy 2013), on the windows that passed the other filters.

It is reproduced exactly because its diagonals fix nhmmer's windows, whose lengths affect the scores
of short hits.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.filters import bands
from profilehmm.aligner.filters.bands import WIDTH, transpose_profile
from profilehmm.aligner.filters.dimers import LANES
from profilehmm.aligner.filters.table import FILTER_COLUMNS, FLOOR
from profilehmm.arrays import Indices
from profilehmm.simd import View

# An ungapped segment. `start` is in the windows' codes, and `node` is the segment's first node.
DIAGONAL = np.dtype([(name, np.int64) for name in ("pair", "start", "node", "length")])

_PATIENCE = 5  # residues without a better score, after which a diagonal is extended no further


def find_diagonals(
    filter_table: NDArray[np.int8],
    table_starts: Indices,
    thresholds: Indices,
    stop: int,
    codes: NDArray[np.uint8],
    offsets: Indices,
    pairs: NDArray[Any],
) -> NDArray[Any]:
    """The segments that reach their profile's threshold, in order of pair and position."""
    lengths, nodes = np.diff(offsets)[pairs["sequence"]], np.diff(table_starts).max()
    rows = np.empty(bands.rows_size(nodes), np.int8)
    cells = simd.aligned(int(lengths.max(initial=0) + nodes + WIDTH), np.int8)
    found = np.empty(lengths.sum(), DIAGONAL)  # only the pages in use take memory
    given = (
        filter_table,
        table_starts,
        thresholds,
        stop,
        np.ascontiguousarray(codes),
        offsets,
        pairs,
    )
    return found[: _find(*given, rows, cells, found)]


@simd.kernel
def _find(
    filter_table: NDArray[Any],
    table_starts: NDArray[Any],
    thresholds: NDArray[Any],
    stop: int,
    codes: NDArray[Any],
    offsets: NDArray[Any],
    pairs: NDArray[Any],
    rows: NDArray[Any],
    cells: NDArray[Any],
    found: NDArray[Any],
) -> int:
    """`cells` has one cell for each diagonal, so each row starts one cell before the last."""
    running, scores = simd.vectors_of(cells, LANES), simd.windows(rows, LANES)
    count, profile = 0, -1
    for index in range(len(pairs)):
        pair = pairs[index]
        table = simd.scalars(filter_table) + table_starts[pair["profile"]] * FILTER_COLUMNS
        nodes = table_starts[pair["profile"] + 1] - table_starts[pair["profile"]] - 1
        if pair["profile"] != profile:
            profile = pair["profile"]
            transpose_profile(table, nodes, simd.scalars(rows))
        row, end, is_fresh = offsets[pair["sequence"]], offsets[pair["sequence"] + 1], True
        for vector in range((end - row) // LANES + 1):
            running[vector] = FLOOR
        while row < end:
            first, best = end - 1 - row, simd.splat(running, FLOOR)
            emitted = scores + (bands.row_start(nodes, codes[row], stop) - first)
            for vector in range(first // LANES, (first + nodes - 1) // LANES + 1):
                before = simd.splat(running, FLOOR) if is_fresh else running[vector]
                running[vector] = before + emitted[vector * LANES]
                best = simd.maximum(best, running[vector])
            is_fresh = simd.bits(best > FLOOR + thresholds[profile] - 1) != 0
            if is_fresh:
                node, highest = 0, simd.highest(best)
                while cells[first + node] != highest:
                    node += 1
                diagonal, residues = found[count], simd.scalars(codes) + row
                behind = _length_behind(table, node, residues, highest - FLOOR)
                ahead = _length_ahead(table, node, residues, min(nodes - 2 - node, first), stop)
                diagonal["pair"], diagonal["length"] = index, behind + 1 + ahead
                diagonal["start"], diagonal["node"] = row - behind, node - behind
                count, row = count + 1, row + ahead
            row += 1
    return count


@simd.inlined
def _length_behind(table: View, node: int, residues: View, score: int) -> int:
    """How many residues before this one the segment began, given its score."""
    behind, rest = 0, score - table[node * FILTER_COLUMNS + residues[0]]
    while rest > 0:
        behind += 1
        rest -= table[(node - behind) * FILTER_COLUMNS + residues[-behind]]
    return behind


@simd.inlined
def _length_ahead(table: View, node: int, residues: View, most: int, stop: int) -> int:
    """How many more residues give the segment its best score."""
    ahead = added = best = 0
    for step in range(1, most + 1):
        if step > ahead + _PATIENCE or residues[step] >= stop:
            break
        added += table[(node + step) * FILTER_COLUMNS + residues[step]]
        if added >= best:
            best, ahead = added, step
    return ahead
