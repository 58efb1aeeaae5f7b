"""From counts to a profile, wherever the counts came from."""

from __future__ import annotations

import numpy as np

from profilehmm.alphabet import Alphabet
from profilehmm.builder import pseudocounts
from profilehmm.builder.counts import Counts
from profilehmm.builder.effective import effective_number
from profilehmm.builder.recipe import Recipe
from profilehmm.model.profile import Profile


def estimate(
    counts: Counts, sequences: int, alphabet: Alphabet, recipe: Recipe, name: str
) -> Profile:
    """Scale the counts of that many sequences to their effective number, and add pseudocounts.

    The profile can be scored and aligned to; `finish` makes it fit for a search.
    """
    effective = effective_number(counts.match_emissions, sequences, alphabet, recipe)
    match, insert, transitions = (table * (effective / sequences) for table in counts)
    return Profile(
        name=name,
        alphabet=alphabet,
        match_emissions=pseudocounts.match_emissions(match, alphabet, recipe).astype(np.float32),
        insert_emissions=pseudocounts.insert_emissions(insert, alphabet, recipe).astype(np.float32),
        transitions=pseudocounts.transitions(transitions, alphabet, recipe).astype(np.float32),
        sequence_count=sequences,
        effective_count=effective,
    )
