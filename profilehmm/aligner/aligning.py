"""Each sequence of a block aligned once to a profile, by optimal accuracy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.copies import realign_best_copies
from profilehmm.aligner.domains import align_spans, find_domains
from profilehmm.aligner.envelopes import score_envelopes
from profilehmm.aligner.modes import SEARCH_MODES, Mode
from profilehmm.aligner.records import SPAN, STEP, all_pairs
from profilehmm.aligner.regions import MOST_CELLS
from profilehmm.aligner.tables import local_odds

if TYPE_CHECKING:
    from profilehmm.profiles.profile import Profile
    from profilehmm.sequences.unaligned import Sequences


def align_each(profile: Profile, sequences: Sequences, mode: Mode = "local") -> NDArray[Any]:
    """A step for each residue.

    Of several copies of the domain, the best is aligned. So is the best local domain of a very
    long sequence, and of one whose domains are too strong for float32 to weigh against each other.
    """
    tables, lengths = local_odds([profile], mode=mode), sequences.lengths
    spans = np.zeros(len(sequences), SPAN)
    spans["start"] = spans["first_step"] = sequences.offsets[:-1]
    spans["stop"], spans["length"] = sequences.offsets[1:], lengths
    spans["sampled"] = True  # no bias is needed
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
