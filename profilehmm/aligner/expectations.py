"""The expectation step of Baum-Welch: how often sequences use each part of a profile."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.envelopes import DISAGREEMENT
from profilehmm.aligner.posteriors import BOUNDS, NORMALISER, find_bounds, find_posteriors
from profilehmm.aligner.recurrence import (
    BEFORE,
    EDGES,
    SHRINK,
    Flanks,
    Grid,
    flanks_for,
    grid_for,
    sweep,
)
from profilehmm.aligner.stripes import STRIPED_WIRES, Stripes, room_for, row_size, stripe
from profilehmm.aligner.tables import ENTRY, EXIT, MM, Tables
from profilehmm.simd import SUM, View

# Float32 would overflow under a larger one, which comes of two strong and equally good matches.
_LARGEST_NORMALISER = 1e20

# The rows of the tally, which then has one for each symbol.
_ENTERED, _LEFT, _FROM_MATCH, _FROM_INSERT, _INSERTED, _EMITTED = range(6)


class Expected(NamedTuple):
    """Sums over the weighted sequences, with a row for each node."""

    emissions: NDArray[np.float64]  # of the match state, by code
    transitions: NDArray[np.float64]  # MM, MI, MD, IM, II, DM, DD


def expected_counts(
    tables: Tables, codes: NDArray[np.uint8], offsets: NDArray[np.int64], weights: NDArray[Any]
) -> Expected:
    """Over all one-domain paths through one profile, whose `tables` are odds.

    Paths leave only from match states. A sequence that is beyond float32 adds no counts.
    """
    nodes, rows = tables.longest, int(np.diff(offsets).max())
    size, lanes = row_size(nodes, np.float32), simd.lanes_of(np.float32)
    kinds = _EMITTED + tables.emissions.shape[2]
    tally = simd.aligned(kinds * size // 2, np.float32)
    tally[:] = 0
    rooms = room_for(tables), room_for(tables)
    grids = grid_for(rows, rows * size, np.float32), grid_for(rows, rows * size, np.float32)
    bounds = np.empty(rows * BOUNDS)
    given = simd.frozen(codes), offsets, weights.astype(np.float32)
    _expect(tables, *given, *rooms, *grids, bounds, tally)

    by_node = tally.reshape(kinds, -1, lanes).transpose(0, 2, 1).reshape(kinds, -1)[:, :nodes]
    entries, exits, from_match, from_insert, inserted = by_node[:_EMITTED].astype(float)
    emissions = by_node[_EMITTED:].T.astype(float)
    matched = emissions.sum(axis=1)
    # What enters a state leaves it, and that settles the flows through the delete states.
    onward = np.pad([from_match, from_insert, matched - entries], ((0, 0), (0, 1)))
    mm, im, arriving = onward[:, 1:]
    md, dm = matched - exits - mm - im, arriving - mm - im
    dd = np.cumsum(md - dm) - md
    transitions = np.column_stack([mm, im, md, im, inserted - im, dm, dd]).clip(0)
    return Expected(emissions, transitions)


@simd.kernel
def _expect(
    tables: Tables,
    codes: NDArray[Any],
    offsets: NDArray[Any],
    weights: NDArray[Any],
    room: NDArray[Any],
    mirror_room: NDArray[Any],
    forward: Grid,
    backward: Grid,
    found: NDArray[Any],
    tally: NDArray[Any],
) -> None:
    flags = simd.flush_denormals()
    stripes = stripe(SUM, tables, 0, False, room)
    mirror = stripe(SUM, tables, 0, True, mirror_room)
    bounds, sums = simd.scalars(found), simd.vectors(tally)
    for index in range(len(weights)):
        residues, length = simd.scalars(codes) + offsets[index], offsets[index + 1] - offsets[index]
        flanks, weight = flanks_for(SUM, length, False), weights[index]
        total = sweep(SUM, stripes, residues, length, flanks, forward, True, None, None)
        mirrored = sweep(SUM, mirror, residues, length, flanks, backward, True, None, None)
        find_bounds(SUM, forward, backward, length, flanks, total, bounds)
        is_sound = abs(total - mirrored) < DISAGREEMENT
        for row in range(length):
            is_sound &= bounds[row * BOUNDS + NORMALISER] < _LARGEST_NORMALISER
        if is_sound:
            _add_moves(stripes, residues, length, flanks, forward, backward, bounds, weight, sums)
            find_posteriors(SUM, stripes, residues, length, forward, backward, bounds, None)
            _add_emissions(stripes.depth, residues, length, forward, weight, sums)
    simd.restore_flags(flags)


@simd.inlined
def _add_moves(
    stripes: Stripes,
    codes: View,
    length: int,
    flanks: Flanks,
    forward: Grid,
    backward: Grid,
    bounds: View,
    weight: float,
    sums: View,
) -> None:
    """A move's probability is Forward before it, times its own weight, times Backward after."""
    depth, wiring, passed = stripes.depth, simd.vectors(stripes.wiring), simd.vectors(stripes.state)
    for q in range(2 * depth):
        passed[q] = 0  # what each match and insert state of the row before passes on
    for row in range(length):
        mirror_row = length - 1 - row
        left = simd.vectors(forward.cells) + row * 2 * depth
        right = simd.vectors(backward.cells) + mirror_row * 2 * depth
        emitted = simd.vectors(stripes.emissions) + np.int64(codes[row]) * stripes.stride
        normaliser = np.float32(bounds[row * BOUNDS + NORMALISER] * weight)
        entering = np.float32(forward.edges[row * EDGES + BEFORE] * flanks.begin)
        leaving = np.float32(backward.edges[mirror_row * EDGES + BEFORE] * flanks.begin)
        shrink = np.float32(forward.edges[(row + 1) * EDGES + SHRINK])
        from_match = simd.shift_up(passed[depth - 1], 1, SUM.zero)
        from_insert = simd.shift_up(passed[2 * depth - 1], 1, SUM.zero)
        for q in range(depth):
            wire, match = wiring + q * STRIPED_WIRES, left[q] * emitted[q]
            rest = simd.reverse(right[depth - 1 - q]) * normaliser * emitted[q]
            sums[_ENTERED * depth + q] += rest * wire[ENTRY] * entering
            sums[_LEFT * depth + q] += match * normaliser * wire[EXIT] * leaving
            sums[_FROM_MATCH * depth + q] += rest * from_match
            sums[_FROM_INSERT * depth + q] += rest * from_insert
            from_match, from_insert = passed[q], passed[depth + q]
            passed[q], passed[depth + q] = match * wire[MM] * shrink, left[depth + q] * shrink


@simd.inlined
def _add_emissions(
    depth: int, codes: View, length: int, posteriors: Grid, weight: float, sums: View
) -> None:
    for row in range(length):
        cells = simd.vectors(posteriors.cells) + row * 2 * depth
        emitted = sums + (_EMITTED + np.int64(codes[row])) * depth
        for q in range(depth):
            emitted[q] += simd.maximum(cells[q], 0) * weight
            sums[_INSERTED * depth + q] += simd.maximum(cells[depth + q], 0) * weight
