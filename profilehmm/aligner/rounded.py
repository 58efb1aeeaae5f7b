"""The scores that calibration needs, rounded as HMMER's filters round theirs."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.batch import sweep_each
from profilehmm.aligner.recurrence import Flanks
from profilehmm.aligner.scores import UNITS_PER_NAT, nats
from profilehmm.aligner.tables import DD, DM, ENTRY, EXIT, II, MD, MM, OPEN, Tables, local_odds
from profilehmm.alphabet import Codes
from profilehmm.simd.semirings import Best

if TYPE_CHECKING:
    from profilehmm.model.profile import Profile

_WORDS = Best(np.int16(-32768), np.int16(0))
_FINE_UNITS_PER_NAT = 500 / math.log(2)
_LOOP_NATS = -3  # stands in for all the residues outside the profile


def filter_scores(
    profile: Profile, for_ungapped: Codes, for_viterbi: Codes, for_forward: Codes
) -> tuple[NDArray[Any], ...]:
    """Local multihit scores in nats, each for the rows of a matrix of plain residues."""
    odds = local_odds([profile])
    odds = odds._replace(emissions=odds.emissions[:, :, : profile.alphabet.size].copy())
    nodes, scores = len(profile), nats(odds.emissions)

    ungapped = np.full(odds.wiring.shape, -np.inf)
    ungapped[:, [ENTRY, EXIT, MM]] = math.log(2 / (nodes * (nodes + 1))), 0, 0
    gapped = np.zeros(odds.wiring.shape)
    mm, mi, md, im, ii, dm, dd = nats(profile.transitions[1:].T)
    gapped[:, ENTRY] = nats(odds.wiring[:, ENTRY])
    gapped[:, [MM, OPEN, II, MD, DD, DM]] = np.column_stack([mm, mi + im, ii, md, dd, dm])

    return (
        _best_paths(ungapped, scores, for_ungapped, UNITS_PER_NAT),
        _best_paths(gapped, scores, for_viterbi, _FINE_UNITS_PER_NAT),
        _score_rows(simd.SUM, odds, for_forward, None),
    )


def _best_paths(wiring: NDArray[Any], scores: NDArray[Any], rows: Codes, units: float) -> Any:
    def rounded(values: Any) -> Any:
        return np.round(values * units).clip(-32768, 32767).astype(np.int16)

    move, half = rounded(nats(np.array([3 / (rows.shape[1] + 3), 0.5]))).astype(float)
    tables = Tables(rounded(wiring), rounded(scores), np.array([0, len(wiring)]))
    return _score_rows(_WORDS, tables, rows, Flanks(0, move + half, 0, move)) / units + _LOOP_NATS


def _score_rows(
    ring: simd.Semiring, tables: Tables, rows: Codes, flanks: Flanks | None
) -> NDArray[Any]:
    offsets = np.arange(len(rows) + 1) * rows.shape[1]
    return sweep_each(ring, tables, rows.ravel(), offsets, flanks).nats
