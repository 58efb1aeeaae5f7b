"""The log-odds score of every sequence of a block, with no filter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.copies import realign_best_copies
from profilehmm.aligner.domains.envelopes import score_envelopes
from profilehmm.aligner.domains.finding import align_spans, find_domains, sequence_scores
from profilehmm.aligner.domains.regions import MOST_CELLS
from profilehmm.aligner.dp.batch import sweep_each
from profilehmm.aligner.dp.exact import NO_FLANKS, bracketed
from profilehmm.aligner.dp.weights import local_odds, log_odds
from profilehmm.aligner.modes import SEARCH_MODES, Algorithm, Mode, Plan7
from profilehmm.aligner.records import SPAN, STEP, all_pairs
from profilehmm.aligner.statistics import LN2, null_nats
from profilehmm.sequences.unaligned import Sequences
from profilehmm.simd import LOG_SUM, PRECISE_BEST, SUM


def score_bits(
    profiles: Sequence[Plan7],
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
    found = find_domains(
        profiles, sequences, pairs, align=False, mode=searched, background=background
    )
    local = sequence_scores(pairs, sequences.lengths[pairs["sequence"]], found, True)
    places = pairs["profile"], pairs["sequence"]
    if mode == searched:
        bits[places] = local.bits
    else:
        bits = score_bits(profiles, sequences, mode, algorithm, background, bias_correction=False)
        bits[places] -= local.bias
    return bits


def _plain(
    profile: Plan7, sequences: Sequences, mode: Mode, algorithm: Algorithm, background: Any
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


def align_each(profile: Plan7, sequences: Sequences, mode: Mode = "local") -> NDArray[Any]:
    """A step for each residue.

    Of several copies of the domain, the best is aligned. So is the best local domain of a very
    long sequence, and of one whose domains are too strong for float32 to weigh against each other.
    """
    tables, lengths = local_odds([profile], mode=mode), sequences.lengths
    spans = np.zeros(len(sequences), SPAN)
    spans["start"] = spans["first_step"] = sequences.offsets[:-1]
    spans["stop"], spans["length"] = sequences.offsets[1:], lengths
    spans["skips_null2"] = True  # no bias is needed
    if mode not in SEARCH_MODES:
        steps = align_spans([profile], tables, sequences, spans, True, mode)
        if mode == "glocal":
            realign_best_copies([profile], tables, sequences, spans, steps, mode)
        return steps

    steps = np.zeros(len(sequences.codes), STEP)
    steps["code"], steps["confidence"] = sequences.codes, 10
    fits = (lengths > 0) & (lengths * len(profile) <= MOST_CELLS)
    if fits.any():
        whole, members = spans[fits], sequences.alphabet.members
        score_envelopes(tables, members, simd.frozen(sequences.codes), whole, steps)
        spans[fits] = whole
    spans["forward"][~fits] = -np.inf
    is_left = spans["accuracy"] == 0
    is_left[realign_best_copies([profile], tables, sequences, spans, steps, mode)] = False
    pairs = all_pairs(1, lengths * is_left)
    if len(pairs):
        _, envelopes, their_steps = find_domains([profile], sequences, pairs, align=True, mode=mode)
        envelopes = envelopes[np.lexsort((-envelopes["forward"], envelopes["pair"]))]
        for best in envelopes[np.unique(envelopes["pair"], return_index=True)[1]]:
            own = steps[best["start"] : best["stop"]]
            own[:] = their_steps[best["first_step"] :][: len(own)]
    return steps
