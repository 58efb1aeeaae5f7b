"""The expectation step of Baum-Welch: how often sequences use each part of their profile."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.posteriors import BOUNDS, DISAGREEMENT, NORMALISER, find_bounds
from profilehmm.aligner.dp.recurrence import (
    BEFORE,
    EDGES,
    SHRINK,
    Flanks,
    Grid,
    flanks_for,
    grid_for,
    sweep,
)
from profilehmm.aligner.dp.stripes import STRIPED_WIRES, Stripes, room_for, row_size, stripe
from profilehmm.aligner.dp.weights import ENTRY, EXIT, MM, OPEN, Tables
from profilehmm.simd import SUM, View

# Float32 would overflow under a larger one, which comes of two strong and equally good matches.
_LARGEST_NORMALISER = 1e20

# The rows of the tally, which then has one for each symbol. An insertion counts at the next node.
_ENTERED, _LEFT, _FROM_MATCH, _FROM_INSERT, _INSERTED, _EMITTED = range(6)


class Tallies(NamedTuple):
    """Sums over the weighted sequences: profiles × nodes × the following."""

    emissions: NDArray[np.float64]  # of the match state, by code or residue
    transitions: NDArray[np.float64]  # MM, MI, MD, IM, II, DM, DD


def expected_counts(
    tables: Tables,
    cuts: NDArray[np.int64],
    codes: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    weights: NDArray[Any],
) -> Tallies:
    """Over all one-domain paths through profiles of one length, whose `tables` are odds.

    Profile `n` takes the sequences from `cuts[n]` to `cuts[n + 1]`. Paths leave only from match
    states. A sequence that is beyond float32 adds no counts.
    """
    profiles, nodes, rows = len(cuts) - 1, tables.longest, int(np.diff(offsets).max())
    size, lanes = row_size(nodes, np.float32), simd.lanes_of(np.float32)
    kinds = _EMITTED + tables.emissions.shape[2]
    tally = simd.aligned((profiles, kinds, size // 2 // lanes, lanes), np.float32)
    tally[:] = 0
    rooms = room_for(tables), room_for(tables)
    grids = grid_for(rows, rows * size, np.float32), grid_for(rows, rows * size, np.float32)
    given = cuts, simd.frozen(codes), offsets, weights.astype(np.float32)
    _expect(tables, *given, *rooms, *grids, np.empty(rows * BOUNDS), tally)

    by_node = np.zeros((kinds, profiles, nodes + 1))
    by_node[..., :-1] = tally.transpose(1, 0, 3, 2).reshape(kinds, profiles, -1)[..., :nodes]
    here, onward = by_node[..., :-1], by_node[..., 1:]
    matched, mm, im = by_node[_EMITTED:].sum(axis=0), onward[_FROM_MATCH], onward[_FROM_INSERT]
    # Both directions have paid for opening an insertion.
    opening = tables.wiring[:, OPEN].reshape(profiles, nodes)
    ii = onward[_INSERTED] / np.where(opening, opening, 1) - im
    # What enters a state leaves it, and that settles the flows through the delete states.
    md, dm = matched[:, :-1] - here[_LEFT] - mm - im, matched[:, 1:] - onward[_ENTERED] - mm - im
    dd = np.cumsum(md - dm, axis=1) - md
    transitions = np.stack([mm, im, md, im, ii, dm, dd], axis=-1).clip(0)
    return Tallies(here[_EMITTED:].transpose(1, 2, 0), transitions)


@simd.kernel
def _expect(
    tables: Tables,
    cuts: NDArray[Any],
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
    flags, bounds = simd.flush_denormals(), simd.scalars(found)
    for profile in range(len(tally)):
        stripes = stripe(SUM, tables, profile, False, room)
        mirror = stripe(SUM, tables, profile, True, mirror_room)
        sums = simd.vectors(tally) + profile * tally.shape[1] * stripes.depth
        for index in range(cuts[profile], cuts[profile + 1]):
            own, length = simd.scalars(codes) + offsets[index], offsets[index + 1] - offsets[index]
            flanks = flanks_for(SUM, length, False)
            total = sweep(SUM, stripes, own, length, flanks, forward, True, None, None)
            mirrored = sweep(SUM, mirror, own, length, flanks, backward, True, None, None)
            find_bounds(SUM, forward, backward, length, flanks, total, bounds)
            is_sound = abs(total - mirrored) < DISAGREEMENT
            for row in range(length):
                is_sound &= bounds[row * BOUNDS + NORMALISER] < _LARGEST_NORMALISER
            if is_sound:
                _add(stripes, own, length, flanks, forward, backward, bounds, weights[index], sums)
    simd.restore_flags(flags)


@simd.inlined
def _add(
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
        insert = simd.shift_up(left[2 * depth - 1], 1, SUM.zero)
        emissions = sums + (_EMITTED + np.int64(codes[row])) * depth
        for q in range(depth):
            wire, match = wiring + q * STRIPED_WIRES, left[q] * emitted[q]
            rest = simd.reverse(right[depth - 1 - q]) * normaliser * emitted[q]
            emissions[q] += left[q] * rest
            sums[_ENTERED * depth + q] += rest * wire[ENTRY] * entering
            sums[_LEFT * depth + q] += match * normaliser * wire[EXIT] * leaving
            sums[_FROM_MATCH * depth + q] += rest * from_match
            sums[_FROM_INSERT * depth + q] += rest * from_insert
            rest = simd.reverse(right[2 * depth - 1 - q]) * normaliser
            sums[_INSERTED * depth + q] += rest * insert
            from_match, from_insert, insert = passed[q], passed[depth + q], left[depth + q]
            passed[q], passed[depth + q] = match * wire[MM] * shrink, insert * shrink
