"""Profiles in training. They are made to align whole sequences well, not to search with."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.copies import realign_best_copies
from profilehmm.aligner.domains.finding import align_spans
from profilehmm.aligner.dp.expectations import ProfileCounts, expected_counts
from profilehmm.aligner.dp.weights import DP_ENTRY, DP_EXIT, Tables, local_odds
from profilehmm.aligner.records import SPAN
from profilehmm.alphabet import Alphabet
from profilehmm.arrays import Floats, Indices
from profilehmm.builder import pseudocounts
from profilehmm.builder.counts import resolved
from profilehmm.builder.recipe import Recipe
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.substitution import mutated
from profilehmm.sequences.unaligned import Sequences

_PRIORS = Recipe()
_MUTATED = 0.4  # the share of each match state that is spread over similar residues
_MATCH_BONUS = 1.25  # without it, a distant member's residues stay in the flanks
_INNER_ENDS = 0.01  # the chance that a path starts, or that it stops, anywhere in the profile
_RAGGED = 0.005  # other paths miss this share of the nodes at each end, on average


class Aligned(NamedTuple):
    steps: NDArray[Any]
    nats: Floats  # of each sequence


class Drafts(NamedTuple):
    """Profiles of one length. Profile `i` is used on sequences `cuts[i]` to `cuts[i + 1]`."""

    profiles: list[Profile]
    null: Floats  # what flanks and insertions emit

    @classmethod
    def from_counts(cls, counts: ProfileCounts, alphabet: Alphabet, null: Floats) -> Drafts:
        shape = counts.emissions.shape
        states = counts.emissions.reshape(-1, alphabet.size)
        match = mutated(pseudocounts.match_emissions(states, alphabet, _PRIORS), alphabet, _MUTATED)
        transitions = pseudocounts.transitions(counts.transitions, alphabet, _PRIORS)
        alike: dict[str, Any] = {
            "name": "draft",
            "alphabet": alphabet,
            "insert_emissions": np.tile(null, (shape[1] + 1, 1)),
            "consensus": "x" * shape[1],
        }
        tables = zip(match.reshape(shape), transitions, strict=True)
        return cls([Profile(match_emissions=m, transitions=t, **alike) for m, t in tables], null)

    def expect(
        self, sequences: Sequences, cuts: Indices, weights: Floats, power: float
    ) -> ProfileCounts:
        """Baum-Welch's counts, with each path's odds raised to a power.

        Insertions emit the null model, so their residues are not kept.
        """
        given = cuts, sequences.codes, sequences.offsets, weights
        emissions, moves = expected_counts(self._odds(power), *given)
        transitions = np.insert(moves, 0, 0, axis=1)  # no path leaves the begin state
        return ProfileCounts(resolved(emissions, sequences.alphabet), transitions)

    def align(self, sequences: Sequences, cuts: Indices) -> Aligned:
        """The paths of optimal accuracy."""
        spans = np.zeros(len(sequences), SPAN)
        spans["profile"] = np.repeat(np.arange(len(self.profiles)), np.diff(cuts))
        spans["start"], spans["stop"] = sequences.offsets[:-1], sequences.offsets[1:]
        spans["length"], spans["skips_null2"] = sequences.lengths, True
        nulls = np.tile(self.null, (len(self.profiles), 1))
        given = self.profiles, self._odds(1), sequences, spans
        steps = align_spans(*given, True, nulls=nulls)
        realign_best_copies(*given, steps, nulls=nulls)
        return Aligned(steps, spans["forward"])

    def _odds(self, power: float) -> Tables:
        """Nearly glocal. A fragment pays once for each end, not for every node that it lacks."""
        transitions, emissions, starts = local_odds(self.profiles, self.null)
        nodes = len(self.profiles[0])
        near_end = np.exp(-np.arange(nodes) / max(_RAGGED * nodes, 0.5))
        ends = (1 - _INNER_ENDS) * near_end / near_end.sum() + _INNER_ENDS / nodes
        transitions[:, DP_ENTRY] = np.tile(ends, len(self.profiles))
        transitions[:, DP_EXIT] = transitions[::-1, DP_ENTRY]
        return Tables(transitions**power, emissions**power * _MATCH_BONUS, starts)
