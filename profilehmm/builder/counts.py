"""Each row as a path through the profile, and the weighted counts along those paths.

HMMER's counterparts are `p7_trace_FauxFromMSA`, `p7_trace_Doctor` and `p7_trace_Count`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.alphabet import Alphabet, Codes
from profilehmm.arrays import Floats, Indices, Mask
from profilehmm.builder.rows import Rows

Trace = NDArray[np.uint32]  # steps × (state, node, code)

_MATCH, _INSERT, _DELETE = range(3)
_STATE, _NODE, _CODE = range(3)
_PLAN_7 = [0, 1, 2, 3, 4, 6, 8]  # 3 × from + to, for MM, MI, MD, IM, II, DM and DD


class Counts(NamedTuple):
    """Weighted or expected counts, shaped as a `Profile`'s tables of the same names."""

    match_emissions: Floats
    insert_emissions: Floats
    transitions: Floats


def count(rows: Rows, weights: Floats, partial: Mask, matches: Mask) -> Counts:
    """Count emissions and transitions."""
    alphabet, codes = rows.alphabet, rows.codes
    nodes_before = np.concatenate([[0], np.cumsum(matches)])
    emissions = np.zeros((3, nodes_before[-1] + 1, len(alphabet.symbols)))
    transitions = np.zeros((nodes_before[-1] + 1, 3, 3))
    path = np.empty((len(matches) + 2, 3), np.uint32)
    extents = rows.extents(partial)
    _count(codes, weights, extents, nodes_before, alphabet.gap, path, emissions, transitions)
    match, insert = (resolved(table, alphabet) for table in emissions[:_DELETE])
    return Counts(match[1:], insert, transitions.reshape(-1, 9)[:, _PLAN_7])


def resolved(by_code: Floats, alphabet: Alphabet) -> Floats:
    """Counts by residue. An ambiguous letter's count is split equally among its residues."""
    ambiguous = slice(alphabet.size, alphabet.stop)
    parts = alphabet.members[ambiguous] / alphabet.members[ambiguous].sum(axis=1, keepdims=True)
    return np.asarray(by_code[..., : alphabet.size] + by_code[..., ambiguous] @ parts)


@simd.kernel
def _count(
    codes: Codes,
    weights: Floats,
    extents: Indices,
    nodes_before: Indices,
    gap: int,
    path: Trace,
    emissions: Floats,
    transitions: Floats,
) -> None:
    """Add to `emissions` (states × nodes × codes) and `transitions` (nodes × states × states).

    A code above `gap` is missing data.
    """
    for number in range(len(codes)):
        row, weight = codes[number], weights[number]
        start, stop = _known(row, extents[number, 0], extents[number, 1], gap)
        steps = _trace(row, start, stop, nodes_before, gap, path)
        # As in hmmbuild, a fragment counts from its first match to just before its last.
        first = _outermost_match(path, 0, steps, 1, gap) if start > 0 else 0
        last = _outermost_match(path, steps - 1, -1, -1, gap) if stop < len(row) else steps - 1
        for step in range(max(first, 0), last if last >= 0 else steps):
            state, node = path[step, _STATE], path[step, _NODE]
            emissions[state, node, path[step, _CODE]] += weight
            if step + 1 < steps:
                transitions[node, state, path[step + 1, _STATE]] += weight


def as_paths(rows: Rows, partial: Mask, matches: Mask) -> Codes:
    """The rows as they are counted: no insertion beside a deletion, and `~` beyond a fragment."""
    moved = np.full(rows.codes.shape, rows.alphabet.missing, np.uint8)
    nodes_before, columns = np.concatenate([[0], np.cumsum(matches)]), np.flatnonzero(matches)
    path = np.empty((len(matches) + 2, 3), np.uint32)
    _spell(rows.codes, rows.extents(partial), nodes_before, columns, rows.alphabet.gap, path, moved)
    return moved


@simd.kernel
def _spell(
    codes: Codes,
    extents: Indices,
    nodes_before: Indices,
    columns: Indices,
    gap: int,
    path: Trace,
    moved: Codes,
) -> None:
    for number in range(len(codes)):
        start, stop = _known(codes[number], extents[number, 0], extents[number, 1], gap)
        moved[number, start:stop] = gap
        column = start
        for step in range(_trace(codes[number], start, stop, nodes_before, gap, path)):
            if path[step, _CODE] < gap:
                if path[step, _STATE] == _MATCH:
                    column = columns[np.int64(path[step, _NODE]) - 1]
                moved[number, column] = path[step, _CODE]
                column += 1


@simd.inlined
def _known(row: Codes, start: int, stop: int, gap: int) -> tuple[int, int]:
    """A range of columns, less the missing data at its ends."""
    while start < stop and row[start] > gap:
        start += 1
    while start < stop and row[stop - 1] > gap:
        stop -= 1
    return start, stop


@simd.inlined
def _trace(row: Codes, start: int, stop: int, nodes_before: Indices, gap: int, path: Trace) -> int:
    """Fill the path and return its length. Begin and end are matches that emit a gap."""
    steps, previous = 0, _MATCH
    if start == 0 < stop:
        path[0, _STATE], path[0, _NODE], path[0, _CODE] = _MATCH, 0, gap
        steps = 1
    for column in range(start, stop):
        code, node = row[column], nodes_before[column + 1]
        if node > nodes_before[column]:
            state = _MATCH if code < gap else _DELETE
        elif code < gap:
            state = _INSERT
        else:
            continue
        if previous + state == _INSERT + _DELETE:
            # Plan 7 links no insert with a delete: the residue moves over and fills the gap.
            steps -= 1
            state, code = _MATCH, min(code, path[steps, _CODE])
        path[steps, _STATE], path[steps, _NODE], path[steps, _CODE] = state, node, code
        steps, previous = steps + 1, state
    if start < stop == len(row):
        path[steps, _STATE], path[steps, _CODE] = _MATCH, gap
        steps += 1
    return steps


@simd.inlined
def _outermost_match(path: Trace, start: int, stop: int, direction: int, gap: int) -> int:
    """The first emitting match step from `start` towards `stop`, or −1."""
    for step in range(start, stop, direction):
        if path[step, _STATE] == _MATCH and path[step, _CODE] < gap:
            return step
    return -1
