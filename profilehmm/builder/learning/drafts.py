"""Profiles in training. They are made to align whole sequences well, not to search with."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.domains import align_spans
from profilehmm.aligner.expectations import expected_counts
from profilehmm.aligner.records import SPAN
from profilehmm.aligner.substitution import mutated
from profilehmm.aligner.tables import ENTRY, EXIT, Tables, local_odds
from profilehmm.alphabet import Alphabet
from profilehmm.builder import pseudocounts
from profilehmm.builder.counts import Counts, resolved
from profilehmm.builder.recipe import Recipe
from profilehmm.builder.rows import Reals
from profilehmm.model.profile import Profile
from profilehmm.model.sequences import Sequences

_PRIORS = Recipe()
_MUTATED = 0.4  # the share of each match state that is spread over similar residues
_MATCH_BONUS = 1.25  # without it, a distant member would rather lie in the flanks
_INNER_ENDS = 0.01  # the chance that a path starts, or that it stops, anywhere in the profile
_RAGGED = 0.005  # other paths miss this share of the nodes at each end, on average


class Aligned(NamedTuple):
    steps: NDArray[Any]
    nats: Reals  # of each sequence


class Draft(NamedTuple):
    profile: Profile
    null: Reals  # what flanks and insertions emit

    @classmethod
    def from_counts(cls, counts: Counts, alphabet: Alphabet, null: Reals) -> Draft:
        match = pseudocounts.match_emissions(counts.match_emissions, alphabet, _PRIORS)
        transitions = pseudocounts.transitions(counts.transitions, alphabet, _PRIORS)
        profile = Profile(
            name="draft",
            alphabet=alphabet,
            match_emissions=mutated(match, alphabet, _MUTATED).astype(np.float32),
            insert_emissions=np.tile(null, (len(transitions), 1)).astype(np.float32),
            transitions=transitions.astype(np.float32),
        )
        return cls(profile, null)

    def expect(self, sequences: Sequences, weights: Reals, power: float) -> Counts:
        """Baum-Welch's counts, with each path's odds raised to a power.

        Insertions emit the null model, so their residues are not kept.
        """
        tables = self._odds(power)
        emissions, moves = expected_counts(tables, sequences.codes, sequences.offsets, weights)
        match = resolved(emissions, sequences.alphabet)
        transitions = np.pad(moves, ((1, 0), (0, 0)))  # no path leaves the begin state
        return Counts(match, np.zeros(self.profile.insert_emissions.shape), transitions)

    def align(self, sequences: Sequences) -> Aligned:
        """The paths of optimal accuracy."""
        spans = np.zeros(len(sequences), SPAN)
        spans["start"], spans["stop"] = sequences.offsets[:-1], sequences.offsets[1:]
        spans["length"], spans["sampled"] = sequences.lengths, True
        steps = align_spans([self.profile], self._odds(1), sequences, spans, True)
        return Aligned(steps, spans["forward"])

    def _odds(self, power: float) -> Tables:
        """Nearly glocal. A fragment pays once for each end, not for every node that it lacks."""
        wiring, emissions, starts = local_odds([self.profile], self.null)
        nodes = len(wiring)
        near_end = np.exp(-np.arange(nodes) / max(_RAGGED * nodes, 0.5))
        wiring[:, ENTRY] = (1 - _INNER_ENDS) * near_end / near_end.sum() + _INNER_ENDS / nodes
        wiring[:, EXIT] = wiring[::-1, ENTRY]
        return Tables(wiring**power, emissions**power * _MATCH_BONUS, starts)
