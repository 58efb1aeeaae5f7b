"""The expectation step of Baum-Welch (Durbin et al. 1998), which HMMER 3 does not have.

It counts how often the sequences are expected to use each emission and transition of a profile.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.posteriors import BOUNDS, DISAGREEMENT, NORMALISER, find_bounds
from profilehmm.aligner.dp.recurrence import (
    BEFORE,
    SHRINK,
    SPECIALS,
    DPMatrix,
    Flanks,
    flanks_for,
    matrix_for,
    sweep,
)
from profilehmm.aligner.dp.stripes import (
    STRIPED_COLUMNS,
    Stripes,
    row_size,
    stripe,
    stripes_scratch,
)
from profilehmm.aligner.dp.weights import DP_ENTRY, DP_EXIT, DP_MM, DP_OPEN, Tables
from profilehmm.arrays import Floats, Indices
from profilehmm.simd import SUM, View

# A larger normaliser would overflow float32. Two strong, equally good matches can cause one.
_LARGEST_NORMALISER = 1e20

# The rows of `counts`; from _EMITTED on there is one for each symbol. An insertion is counted at
# the next node.
_ENTERED, _LEFT, _FROM_MATCH, _FROM_INSERT, _INSERTED, _EMITTED = range(6)


class ProfileCounts(NamedTuple):
    """Expected counts, summed over the weighted sequences: profiles × nodes × columns."""

    emissions: Floats  # of the match state, by code or residue
    transitions: Floats  # MM, MI, MD, IM, II, DM, DD


def expected_counts(
    tables: Tables,
    cuts: Indices,
    codes: NDArray[np.uint8],
    offsets: Indices,
    weights: NDArray[Any],
) -> ProfileCounts:
    """Count over all one-domain paths. The profiles have one length, and `tables` holds odds.

    Profile `n` takes the sequences from `cuts[n]` to `cuts[n + 1]`. Paths leave only from match
    states. A sequence whose odds exceed the range of float32 adds no counts.
    """
    profiles, nodes, rows = len(cuts) - 1, tables.longest, int(np.diff(offsets).max())
    size, lanes = row_size(nodes, np.float32), simd.lanes_of(np.float32)
    kinds = _EMITTED + tables.emissions.shape[2]
    counts = simd.aligned((profiles, kinds, size // 2 // lanes, lanes), np.float32)
    counts[:] = 0
    scratch = stripes_scratch(tables), stripes_scratch(tables)
    matrices = matrix_for(rows, rows * size, np.float32), matrix_for(rows, rows * size, np.float32)
    given = cuts, np.ascontiguousarray(codes), offsets, weights.astype(np.float32)
    _expect(tables, *given, *scratch, *matrices, np.empty(rows * BOUNDS), counts)

    by_node = np.zeros((kinds, profiles, nodes + 1))
    by_node[..., :-1] = counts.transpose(1, 0, 3, 2).reshape(kinds, profiles, -1)[..., :nodes]
    here, onward = by_node[..., :-1], by_node[..., 1:]
    matched, mm, im = by_node[_EMITTED:].sum(axis=0), onward[_FROM_MATCH], onward[_FROM_INSERT]
    # Both directions have paid for opening an insertion.
    opening = tables.transitions[:, DP_OPEN].reshape(profiles, nodes)
    ii = onward[_INSERTED] / np.where(opening, opening, 1) - im
    # A state is left as often as it is entered, which gives the counts of the delete states.
    md, dm = matched[:, :-1] - here[_LEFT] - mm - im, matched[:, 1:] - onward[_ENTERED] - mm - im
    dd = np.cumsum(md - dm, axis=1) - md
    transitions = np.stack([mm, im, md, im, ii, dm, dd], axis=-1).clip(0)
    return ProfileCounts(here[_EMITTED:].transpose(1, 2, 0), transitions)


@simd.kernel
def _expect(
    tables: Tables,
    cuts: NDArray[Any],
    codes: NDArray[Any],
    offsets: NDArray[Any],
    weights: NDArray[Any],
    scratch: NDArray[Any],
    mirror_scratch: NDArray[Any],
    forward: DPMatrix,
    backward: DPMatrix,
    found: NDArray[Any],
    counts: NDArray[Any],
) -> None:
    flags, bounds = simd.flush_denormals(), simd.scalars(found)
    for profile in range(len(counts)):
        stripes = stripe(SUM, tables, profile, False, scratch)
        mirror = stripe(SUM, tables, profile, True, mirror_scratch)
        sums = simd.vectors(counts) + profile * counts.shape[1] * stripes.depth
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
    forward: DPMatrix,
    backward: DPMatrix,
    bounds: View,
    weight: float,
    sums: View,
) -> None:
    """Add one sequence. A transition's probability is Forward × its weight × Backward."""
    depth, transitions = stripes.depth, simd.vectors(stripes.transitions)
    passed = simd.vectors(stripes.state)
    for q in range(2 * depth):
        passed[q] = 0  # what each match and insert state of the row before passes on
    for row in range(length):
        mirror_row = length - 1 - row
        left = simd.vectors(forward.cells) + row * 2 * depth
        right = simd.vectors(backward.cells) + mirror_row * 2 * depth
        emitted = simd.vectors(stripes.emissions) + np.int64(codes[row]) * stripes.stride
        normaliser = np.float32(bounds[row * BOUNDS + NORMALISER] * weight)
        entering = np.float32(forward.specials[row * SPECIALS + BEFORE] * flanks.begin)
        leaving = np.float32(backward.specials[mirror_row * SPECIALS + BEFORE] * flanks.begin)
        shrink = np.float32(forward.specials[(row + 1) * SPECIALS + SHRINK])
        from_match = simd.shift_up(passed[depth - 1], 1, SUM.zero)
        from_insert = simd.shift_up(passed[2 * depth - 1], 1, SUM.zero)
        insert = simd.shift_up(left[2 * depth - 1], 1, SUM.zero)
        emissions = sums + (_EMITTED + np.int64(codes[row])) * depth
        for q in range(depth):
            t, match = transitions + q * STRIPED_COLUMNS, left[q] * emitted[q]
            rest = simd.reverse(right[depth - 1 - q]) * normaliser * emitted[q]
            emissions[q] += left[q] * rest
            sums[_ENTERED * depth + q] += rest * t[DP_ENTRY] * entering
            sums[_LEFT * depth + q] += match * normaliser * t[DP_EXIT] * leaving
            sums[_FROM_MATCH * depth + q] += rest * from_match
            sums[_FROM_INSERT * depth + q] += rest * from_insert
            rest = simd.reverse(right[2 * depth - 1 - q]) * normaliser
            sums[_INSERTED * depth + q] += rest * insert
            from_match, from_insert, insert = passed[q], passed[depth + q], left[depth + q]
            passed[q], passed[depth + q] = match * t[DP_MM] * shrink, insert * shrink
