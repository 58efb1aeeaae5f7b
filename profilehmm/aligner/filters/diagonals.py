"""HMMER's MSV filter (Eddy 2011) and nhmmer's SSV filter (Wheeler and Eddy 2013), to the byte.

They score every cell, so they are kept for what has passed the filters near the seeds. A byte
stands for a diagonal, so each row of cells starts one byte before the last.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.filters import bands
from profilehmm.aligner.filters.bands import transpose_profile
from profilehmm.aligner.filters.dimers import LANES
from profilehmm.aligner.filters.table import (
    FILTER_COLUMNS,
    FLOOR,
    LOOP_NATS,
    UNITS_PER_BIT,
    UNITS_PER_NAT,
    domain_costs,
    move_costs,
)
from profilehmm.aligner.filters.windows import WINDOW, Reaches, add_window, collected
from profilehmm.arrays import Floats, Indices, spread
from profilehmm.simd import Vector, View

# A stretch whose SSV windows are wanted, and the ends of the sequence or block that holds it.
BOUNDED = np.dtype([*WINDOW.descr, ("floor", np.int64), ("ceiling", np.int64)])

HEADROOM = 65  # from the byte that is HMMER's score of zero, to the largest
_PATIENCE = 5  # residues without a better score, after which a diagonal is extended no further
_HMMER_LANES = 16  # of several best cells, HMMER takes the first in its own vectors


class _Inputs(NamedTuple):
    filter_table: NDArray[np.int8]
    table_starts: Indices
    stop: int  # the code of `*`
    codes: NDArray[np.uint8]
    rows: NDArray[np.int8]  # scratch for a transposed profile
    cells: NDArray[np.int8]


def msv_nats(
    filter_table: NDArray[np.int8],
    table_starts: Indices,
    stop: int,
    codes: NDArray[np.uint8],
    windows: NDArray[Any],
) -> Floats:
    """The score of the best chain of ungapped segments; infinite if HMMER's bytes overflow."""
    lengths, scores = windows["stop"] - windows["start"], np.empty(len(windows))
    moves = move_costs(lengths)
    costs = moves + domain_costs(np.diff(table_starts) - 1)[windows["profile"]]
    inputs = _inputs(filter_table, table_starts, stop, codes, lengths)
    _score(inputs, windows, costs.astype(np.int64), scores)
    return np.asarray((scores - moves) / UNITS_PER_NAT - LOOP_NATS)


def ssv_windows(
    filter_table: NDArray[np.int8],
    table_starts: Indices,
    thresholds: Indices,
    reaches: Reaches,
    stop: int,
    codes: NDArray[np.uint8],
    wanted: NDArray[Any],
    looks_beyond: bool,
) -> NDArray[Any]:
    """The merged windows around the segments that reach their profile's threshold.

    `wanted` says where to look, in order of profile, floor, ceiling and start. With `looks_beyond`,
    the windows that overlap it are the very ones that a scan from floor to ceiling would give.
    """
    inputs = _inputs(filter_table, table_starts, stop, codes, wanted["ceiling"] - wanted["floor"])
    # How far a window can reach from any residue of its segment.
    sizes = np.diff(table_starts)
    earlier = spread(np.zeros_like(sizes), sizes)
    reach = np.maximum(reaches.before + sizes.repeat(sizes) - earlier, reaches.after + earlier + 1)
    furthest = np.maximum.reduceat(reach, table_starts[:-1])
    given = inputs, thresholds, reaches, furthest * looks_beyond, wanted
    return collected(lambda windows: _find(*given, windows), wanted)


def _inputs(
    table: NDArray[np.int8], starts: Indices, stop: int, codes: NDArray[np.uint8], lengths: Indices
) -> _Inputs:
    nodes = np.diff(starts).max()
    rows = np.empty(bands.rows_size(nodes), np.int8)
    cells = simd.aligned(int(lengths.max(initial=0) + nodes + 2 * LANES), np.int8)
    return _Inputs(table, starts, stop, np.ascontiguousarray(codes), rows, cells)


@simd.kernel
def _score(inputs: _Inputs, windows: NDArray[Any], costs: Indices, scores: Floats) -> None:
    """`costs` are those of starting a domain. A score is the best segment's, net of that cost."""
    profile, running = -1, simd.vectors_of(inputs.cells, LANES)
    for index in range(len(windows)):
        window, cost = windows[index], costs[index]
        if window["profile"] != profile:
            profile = window["profile"]
            table, nodes = _transpose(inputs, profile)
            rows = simd.vectors_of(table, FILTER_COLUMNS)
            highest = simd.splat(rows, 0)
            for node in range(nodes):
                highest = simd.maximum(highest, rows[node])
            # HMMER's cells leave room for one more emission, and for leaving the domain.
            overflow = HEADROOM - simd.highest(highest) - UNITS_PER_BIT
        best, entering = FLOOR, simd.splat(running, FLOOR)
        for row in range(window["start"], window["stop"]):
            cells = _take_row(inputs, nodes, row, window["stop"], entering, row == window["start"])
            if simd.rarely(simd.bits(cells > best) != 0):
                best = int(np.int64(simd.highest(cells)))
                if best - FLOOR - cost >= overflow:
                    break
                entering = simd.splat(running, max(best - cost, FLOOR))
        scores[index] = best - FLOOR - cost if best - FLOOR - cost < overflow else np.inf


@simd.kernel
def _find(
    inputs: _Inputs,
    thresholds: Indices,
    reaches: Reaches,
    furthest: Indices,
    wanted: NDArray[Any],
    windows: NDArray[Any],
) -> int:
    """A scan starts far enough back that no earlier segment's window could join a wanted one."""
    count, profile, bounds, done = 0, -1, (0, 0), 0
    for index in range(len(wanted)):
        span = wanted[index]
        if span["profile"] != profile:
            _transpose(inputs, span["profile"])
        if span["profile"] != profile or (span["floor"], span["ceiling"]) != bounds:
            profile, bounds, done = span["profile"], (span["floor"], span["ceiling"]), 0
        start, reach = max(span["start"], done), furthest[profile]
        if start >= span["stop"]:
            continue
        back = 2 * reach
        while True:
            row = max(start - back, span["floor"])
            found = _scan(inputs, thresholds[profile], reaches, reach, span, row, windows, count)
            if found == len(windows):
                return found
            first = count
            while first < found and windows[first]["stop"] <= start:
                first += 1
            if not reach or row == span["floor"] or first == found:
                break
            if windows[first]["start"] >= row + reach:
                break
            back *= 2
        for kept in range(first, found):
            if windows[kept]["start"] < span["stop"]:
                windows[count], done = windows[kept], windows[kept]["stop"]
                count += 1
    return count


@simd.inlined
def _scan(
    inputs: _Inputs,
    threshold: int,
    reaches: Reaches,
    reach: int,
    span: Any,
    row: int,
    windows: NDArray[Any],
    count: int,
) -> int:
    """Add windows from `row` on, until none could join one that overlaps the span."""
    profile, end, first = span["profile"], span["ceiling"], count
    origin = inputs.table_starts[profile]
    nodes = inputs.table_starts[profile + 1] - origin - 1
    table = simd.scalars(inputs.filter_table) + origin * FILTER_COLUMNS
    floor = simd.splat(simd.vectors_of(inputs.cells, LANES), FLOOR)
    until, is_fresh = min(span["stop"] + reach, end), True
    while row < until:
        best = _take_row(inputs, nodes, row, end, floor, is_fresh)
        is_fresh = simd.bits(best > FLOOR + threshold - 1) != 0
        if simd.rarely(is_fresh):
            highest, residues = simd.highest(best), simd.scalars(inputs.codes) + row
            node = _node_with(simd.scalars(inputs.cells) + _first_cell(row, end), nodes, highest)
            behind = _length_behind(table, node, residues, highest - FLOOR)
            most = min(nodes - 2 - node, end - 1 - row)
            ahead = _length_ahead(table, node, residues, most, inputs.stop)
            start = max(row - behind - reaches.before[origin + node - behind], span["floor"])
            row += ahead
            stop = min(row + 1 + reaches.after[origin + node + ahead], end)
            count = add_window(windows, first, count, (profile, start, stop), 0.0)
            if windows[count - 1]["start"] < span["stop"]:
                until = min(max(until, stop + reach), end)
        row += 1
    return count


@simd.inlined
def _transpose(inputs: _Inputs, profile: int) -> tuple[View, int]:
    """Lay a profile out in `rows`, and return its part of the filter table and its length."""
    origin = inputs.table_starts[profile]
    table = simd.scalars(inputs.filter_table) + origin * FILTER_COLUMNS
    nodes = inputs.table_starts[profile + 1] - origin - 1
    transpose_profile(table, nodes, simd.scalars(inputs.rows))
    return table, nodes


@simd.inlined
def _first_cell(row: int, end: int) -> int:
    return LANES + end - 1 - row


@simd.inlined
def _take_row(
    inputs: _Inputs, nodes: int, row: int, end: int, entering: Vector, is_fresh: bool
) -> Vector:
    """Extend each diagonal by a residue, or start it anew at `entering`. Returns the best cells."""
    running, first = simd.vectors_of(inputs.cells, LANES), _first_cell(row, end)
    emitted = simd.windows(inputs.rows, LANES)
    emitted += bands.row_start(nodes, simd.scalars(inputs.codes)[row], inputs.stop) - first
    best = simd.splat(running, FLOOR)
    running[first // LANES - 1] = FLOOR
    for vector in range(first // LANES, (first + nodes - 1) // LANES + 1):
        before = entering if is_fresh else simd.maximum(running[vector], entering)
        running[vector] = before + emitted[vector * LANES]
        best = simd.maximum(best, running[vector])
    return best


@simd.inlined
def _node_with(cells: View, nodes: int, score: int) -> int:
    depth = max(2, -(-nodes // _HMMER_LANES))
    for q in range(depth):
        for node in range(q, nodes, depth):
            if cells[node] == score:
                return node
    return 0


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
