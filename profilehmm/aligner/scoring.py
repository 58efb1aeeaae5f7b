"""The log-odds score of every sequence of a block, with no filter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner import domains
from profilehmm.aligner.batch import sweep_each
from profilehmm.aligner.exact import NO_FLANKS, bracketed
from profilehmm.aligner.modes import SEARCH_MODES, Algorithm, Mode
from profilehmm.aligner.records import all_pairs
from profilehmm.aligner.statistics import LN2, null_nats
from profilehmm.aligner.tables import local_odds, log_odds
from profilehmm.simd import LOG_SUM, PRECISE_BEST, SUM

if TYPE_CHECKING:
    from profilehmm.profiles.profile import Profile
    from profilehmm.sequences.unaligned import Sequences


def score_bits(
    profiles: Sequence[Profile],
    sequences: Sequences,
    mode: Mode = "local",
    algorithm: Algorithm = "forward",
    background: NDArray[Any] | None = None,
    bias_correction: bool = True,
) -> NDArray[np.float64]:
    """Profiles × sequences. Glocal mode takes Forward's bias correction from the local domains,
    and global mode has none."""
    if algorithm == "viterbi" or mode == "global" or not bias_correction:
        return np.array([_plain(p, sequences, mode, algorithm, background) for p in profiles])
    pairs = all_pairs(len(profiles), sequences.lengths)
    bits = np.full((len(profiles), len(sequences)), -np.inf)
    if not len(pairs):
        return bits
    searched = mode if mode in SEARCH_MODES else "local"
    found = domains.find_domains(
        profiles, sequences, pairs, align=False, mode=searched, background=background
    )
    local = domains.sequence_scores(pairs, sequences.lengths[pairs["sequence"]], found, True)
    places = pairs["profile"], pairs["sequence"]
    if mode == searched:
        bits[places] = local.bits
    else:
        bits = score_bits(profiles, sequences, mode, algorithm, background, bias_correction=False)
        bits[places] -= local.bias
    return bits


def _plain(
    profile: Profile, sequences: Sequences, mode: Mode, algorithm: Algorithm, background: Any
) -> Any:
    codes, offsets, best_path = sequences.codes, sequences.offsets, algorithm == "viterbi"
    if mode in SEARCH_MODES and not best_path:
        swept = sweep_each(SUM, local_odds([profile], background, mode), codes, offsets)
    else:
        ring = PRECISE_BEST if best_path else LOG_SUM
        tables = log_odds(profile, mode, best_path, background)
        if mode == "global":
            marked = bracketed(codes, offsets, profile.alphabet.gap)
            return sweep_each(ring, tables, *marked, NO_FLANKS).nats / LN2
        swept = sweep_each(ring, tables, codes, offsets)
    return (swept.nats - null_nats(sequences.lengths)) / LN2
