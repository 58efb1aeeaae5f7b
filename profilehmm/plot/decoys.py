"""The scores that `distributions` draws."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from profilehmm.api.cutoff_scores import as_searched
from profilehmm.api.general import read_block, require_scores
from profilehmm.api.models import ModelSource, load
from profilehmm.api.reading import SequenceSource
from profilehmm.api.sources import refuse_shared_stdin
from profilehmm.hmm.graph import Floats, Integers
from profilehmm.model.profile import Profile
from profilehmm.model.sequences import Sequences
from profilehmm.model.symbols import Symbols

_DECOYS, _DECOY_SYMBOLS = 1_000, 1_000_000  # members are shuffled again until either is reached


class Comparison(NamedTuple):
    members_bits: Floats
    decoys_bits: Floats
    cutoff: float | None  # a profile's gathering cutoff for whole sequences


def against_decoys(
    model: ModelSource,
    members: SequenceSource,
    decoys: SequenceSource | None = None,
    *,
    seed: int = 0,
    informat: str | None = None,
    cpu: int | None = None,
) -> Comparison:
    """Score members and decoys, for `distributions(*against_decoys(...))`.

    By default the decoys are the members shuffled, as often as makes about a thousand.

    >>> found = against_decoys("alignments/sh3.sto", "alignments/sh3.sto")
    >>> bool(found.members_bits.min() > found.decoys_bits.max())
    True
    """
    refuse_shared_stdin(model, members, decoys)
    model = require_scores(load(model))
    symbols = Symbols.of(model.alphabet)

    def bits(rows: list[Integers]) -> Floats:
        if not isinstance(model, Profile):
            return model.scores(rows)
        block = Sequences.from_codes(model.alphabet, [np.asarray(row, np.uint8) for row in rows])
        return as_searched(model, block, cpu) if rows else np.empty(0)

    ours = read_block(members, symbols, informat).codes
    if decoys is None:
        enough = min(_DECOYS / max(len(ours), 1), _DECOY_SYMBOLS / max(sum(map(len, ours)), 1))
        theirs = list(map(np.random.default_rng(seed).permutation, ours * math.ceil(enough)))
    else:
        theirs = read_block(decoys, symbols, informat).codes
    gathering = model.cutoffs.get("GA") if isinstance(model, Profile) else None
    return Comparison(bits(ours), bits(theirs), gathering.sequence if gathering else None)
