"""The scores that calibration needs, rounded as HMMER's filters round theirs."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.batch import sweep_each
from profilehmm.aligner.dp.recurrence import Flanks
from profilehmm.aligner.dp.stripes import room_for, stripe
from profilehmm.aligner.dp.weights import DD, DM, ENTRY, II, MD, MM, OPEN, Tables, local_odds
from profilehmm.aligner.filters.table import UNITS_PER_NAT
from profilehmm.aligner.modes import Plan7
from profilehmm.alphabet import Codes
from profilehmm.arrays import logarithm
from profilehmm.simd.semirings import Best

_WORDS = Best(np.int16(-32768), np.int16(0))
_FINE_UNITS_PER_NAT = 500 / math.log(2)
_LOOP_NATS = -3  # stands in for all the residues outside the profile


def filter_scores(
    profile: Plan7, for_ungapped: Codes, for_viterbi: Codes, for_forward: Codes
) -> tuple[NDArray[Any], ...]:
    """Local multihit scores in nats, each for the rows of a matrix of plain residues."""
    odds = local_odds([profile])
    odds = odds._replace(emissions=odds.emissions[:, :, : profile.alphabet.size].copy())
    scores, wiring = logarithm(odds.emissions), np.zeros(odds.wiring.shape)
    mm, mi, md, im, ii, dm, dd = logarithm(profile.transitions[1:].T)
    wiring[:, ENTRY] = logarithm(odds.wiring[:, ENTRY])
    wiring[:, [MM, OPEN, II, MD, DD, DM]] = np.column_stack([mm, mi + im, ii, md, dd, dm])

    tables, flanks = _in_units(wiring, scores, for_ungapped.shape[1], UNITS_PER_NAT)
    entry = round(math.log(2 / (len(profile) * (len(profile) + 1))) * UNITS_PER_NAT)
    ungapped, rows = np.empty(len(for_ungapped)), simd.frozen(for_ungapped)
    _ungapped(tables, rows, int(flanks.begin) + entry, room_for(tables), ungapped)
    ungapped = (ungapped + flanks.finish_nats) / UNITS_PER_NAT + _LOOP_NATS

    tables, flanks = _in_units(wiring, scores, for_viterbi.shape[1], _FINE_UNITS_PER_NAT)
    viterbi = _score_rows(_WORDS, tables, for_viterbi, flanks) / _FINE_UNITS_PER_NAT + _LOOP_NATS
    return ungapped, viterbi, _score_rows(simd.SUM, odds, for_forward, None)


def _in_units(
    wiring: NDArray[Any], scores: NDArray[Any], length: int, units: float
) -> tuple[Tables, Flanks]:
    def rounded(values: Any) -> Any:
        return np.round(values * units).clip(-32768, 32767).astype(np.int16)

    move, half = rounded(np.log([3 / (length + 3), 0.5])).astype(float)
    tables = Tables(rounded(wiring), rounded(scores), np.array([0, len(wiring)]))
    return tables, Flanks(0, move + half, 0, move)


@simd.kernel
def _ungapped(
    tables: Tables, rows: Codes, begin: int, room: NDArray[Any], scores: NDArray[Any]
) -> None:
    """The best chain of diagonals, each of which costs `begin`.

    The recurrence could give this too, but takes five times as long.
    """
    stripes = stripe(_WORDS, tables, 0, False, room)
    depth, state = stripes.depth, stripes.state
    zero = simd.splat(state, _WORDS.zero)
    for number in range(len(rows)):
        for q in range(depth):
            state[q] = zero
        best, entering = zero, simd.splat(state, begin)
        for code in rows[number]:
            emitted = stripes.emissions + np.int64(code) * stripes.stride
            onward = simd.shift_up(state[depth - 1], 1, zero)
            for q in range(depth):
                match = (onward + entering) * emitted[q]
                onward, state[q] = state[q], match
                best += match
            if simd.rarely(simd.bits(best > 0) != 0):
                entering = simd.splat(state, simd.total(best) + begin)
        scores[number] = simd.total(best)


def _score_rows(
    ring: simd.Semiring, tables: Tables, rows: Codes, flanks: Flanks | None
) -> NDArray[Any]:
    offsets = np.arange(len(rows) + 1) * rows.shape[1]
    return sweep_each(ring, tables, rows.ravel(), offsets, flanks).nats
