"""MSV, Viterbi and Forward scores for calibration, as in HMMER's `p7_Calibrate` (Eddy 2008).

The first two are rounded as HMMER's filters round theirs.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.batch import sweep_each
from profilehmm.aligner.dp.recurrence import Flanks
from profilehmm.aligner.dp.stripes import stripe, stripes_scratch
from profilehmm.aligner.dp.weights import (
    DP_DD,
    DP_DM,
    DP_ENTRY,
    DP_II,
    DP_MD,
    DP_MM,
    DP_OPEN,
    Tables,
    local_odds,
)
from profilehmm.aligner.filters.table import UNITS_PER_NAT
from profilehmm.aligner.modes import Plan7
from profilehmm.alphabet import Codes
from profilehmm.arrays import logarithm
from profilehmm.simd.semirings import Best

_INT16 = Best(np.int16(-32768), np.int16(0))
_FINE_UNITS_PER_NAT = 500 / math.log(2)
_LOOP_NATS = -3  # stands in for all the residues outside the profile


def filter_scores(
    profile: Plan7, for_ungapped: Codes, for_viterbi: Codes, for_forward: Codes
) -> tuple[NDArray[Any], ...]:
    """MSV, Viterbi and Forward scores in nats, in local multihit mode.

    Each is given its own matrix of unambiguous residues, with a sequence in each row.
    """
    odds = local_odds([profile])
    odds = odds._replace(emissions=odds.emissions[:, :, : profile.alphabet.size].copy())
    scores, transitions = logarithm(odds.emissions), np.zeros(odds.transitions.shape)
    mm, mi, md, im, ii, dm, dd = logarithm(profile.transitions[1:].T)
    transitions[:, DP_ENTRY] = logarithm(odds.transitions[:, DP_ENTRY])
    transitions[:, [DP_MM, DP_OPEN, DP_II, DP_MD, DP_DD, DP_DM]] = np.column_stack(
        [mm, mi + im, ii, md, dd, dm]
    )

    tables, flanks = _in_units(transitions, scores, for_ungapped.shape[1], UNITS_PER_NAT)
    entry = round(math.log(2 / (len(profile) * (len(profile) + 1))) * UNITS_PER_NAT)
    ungapped, rows = np.empty(len(for_ungapped)), np.ascontiguousarray(for_ungapped)
    _ungapped(tables, rows, int(flanks.begin) + entry, stripes_scratch(tables), ungapped)
    ungapped = (ungapped + flanks.finish_nats) / UNITS_PER_NAT + _LOOP_NATS

    tables, flanks = _in_units(transitions, scores, for_viterbi.shape[1], _FINE_UNITS_PER_NAT)
    viterbi = _score_rows(_INT16, tables, for_viterbi, flanks) / _FINE_UNITS_PER_NAT + _LOOP_NATS
    return ungapped, viterbi, _score_rows(simd.SUM, odds, for_forward, None)


def _in_units(
    transitions: NDArray[Any], scores: NDArray[Any], length: int, units: float
) -> tuple[Tables, Flanks]:
    def rounded(values: Any) -> Any:
        return np.round(values * units).clip(-32768, 32767).astype(np.int16)

    move, half = rounded(np.log([3 / (length + 3), 0.5])).astype(float)
    tables = Tables(rounded(transitions), rounded(scores), np.array([0, len(transitions)]))
    return tables, Flanks(0, move + half, 0, move)


@simd.kernel
def _ungapped(
    tables: Tables, rows: Codes, begin: int, scratch: NDArray[Any], scores: NDArray[Any]
) -> None:
    """The MSV score: the best chain of ungapped segments, each of which costs `begin`.

    The general recurrence could give this too, but takes five times as long.
    """
    stripes = stripe(_INT16, tables, 0, False, scratch)
    depth, state = stripes.depth, stripes.state
    zero = simd.splat(state, _INT16.zero)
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
    semiring: simd.Semiring, tables: Tables, rows: Codes, flanks: Flanks | None
) -> NDArray[Any]:
    offsets = np.arange(len(rows) + 1) * rows.shape[1]
    return sweep_each(semiring, tables, rows.ravel(), offsets, flanks).nats
