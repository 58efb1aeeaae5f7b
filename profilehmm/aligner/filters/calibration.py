"""MSV, Viterbi and Forward scores for calibration, as in HMMER's `p7_Calibrate` (Eddy 2008).

The first two are rounded as HMMER's filters round theirs.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.batch import sweep_each
from profilehmm.aligner.dp.recurrence import Flanks
from profilehmm.aligner.dp.weights import Tables, local_odds
from profilehmm.aligner.filters.diagonals import HEADROOM, msv_nats
from profilehmm.aligner.filters.table import LOOP_NATS, UNITS_PER_NAT, filter_table
from profilehmm.aligner.filters.viterbi import LEAVING, WORDS, WORDS_PER_NAT, in_words, word_tables
from profilehmm.aligner.filters.windows import windows_of
from profilehmm.aligner.modes import Plan7
from profilehmm.alphabet import Codes


def filter_scores(
    profile: Plan7, for_ungapped: Codes, for_viterbi: Codes, for_forward: Codes
) -> tuple[NDArray[Any], ...]:
    """MSV, Viterbi and Forward scores in nats, in local multihit mode.

    Each is given its own matrix of unambiguous residues, with a sequence in each row.
    """
    odds = local_odds([profile])
    odds = odds._replace(emissions=odds.emissions[:, :, : profile.alphabet.size].copy())

    table, ends = filter_table([profile]), np.arange(len(for_ungapped) + 1) * for_ungapped.shape[1]
    rows = for_ungapped.ravel(), windows_of(0, ends[:-1], ends[1:])
    ungapped = msv_nats(table, np.array([0, len(table)]), profile.alphabet.stop, *rows)
    ungapped[np.isinf(ungapped)] = HEADROOM / UNITS_PER_NAT

    move = float(in_words(np.log(3 / (for_viterbi.shape[1] + 3))))
    flanks = Flanks(0, move + LEAVING, 0, move)
    viterbi = _score_rows(WORDS, word_tables([profile], odds), for_viterbi, flanks)
    forward = _score_rows(simd.SUM, odds, for_forward, None)
    return ungapped, viterbi / WORDS_PER_NAT - LOOP_NATS, forward


def _score_rows(
    semiring: simd.Semiring, tables: Tables, rows: Codes, flanks: Flanks | None
) -> NDArray[Any]:
    offsets = np.arange(len(rows) + 1) * rows.shape[1]
    return sweep_each(semiring, tables, rows.ravel(), offsets, flanks).nats
