"""Baum-Welch with model surgery, cross-validated.

A profile that has counted a sequence prefers whatever path it counted, right or wrong. So the
sequences are split into folds, and each fold only ever meets a profile made from the others.
"""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.dp.expectations import Tallies
from profilehmm.builder.columns import occupancy
from profilehmm.builder.counts import Counts, count
from profilehmm.builder.learning.drafts import Aligned, Drafts
from profilehmm.builder.recipe import Recipe
from profilehmm.builder.rows import Reals, rows_of
from profilehmm.builder.weights import sequence_weights
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.stacking import stack
from profilehmm.sequences.unaligned import Sequences

_FOLDS = 5
_INERTIA = 0.3  # of a fold of one sequence; all move at once, and two could keep trading places
_SURGERY = Recipe(hand=True)


class Firmness(NamedTuple):
    """How firmly a round holds to what has been learnt."""

    effective: float  # the most sequences that the counts are worth against the priors
    power: float  # of a path's odds; below 1, its rivals stay alive


class Training:
    """The counts of two or more sequences, which come in random order and hold only residues."""

    def __init__(
        self, sequences: Sequences, start: Profile, null: Reals, firmness: Firmness
    ) -> None:
        self.sequences, self.null, self.firmness = sequences, null, firmness
        self.weights: Reals = np.ones(len(sequences))
        folds = min(_FOLDS, len(sequences))
        self.cuts = np.linspace(0, len(sequences), folds + 1).round().astype(np.int64)
        self.counts = self._expect(Drafts([start] * folds, null))

    @property
    def nodes(self) -> int:
        return int(self.counts.emissions.shape[1])

    def improve(self, firmness: Firmness) -> None:
        """One round: surgery, then a pass of Baum-Welch."""
        self.firmness = firmness
        self._operate(self.align().steps)
        pairs = zip(self.counts, self._expect(self._rivals()), strict=True)
        inertia = _INERTIA / np.diff(self.cuts).mean()
        self.counts = Tallies(*(new + inertia * (old - new) for old, new in pairs))

    def align(self) -> Aligned:
        return self._rivals().align(self.sequences, self.cuts)

    def profile(self) -> Profile:
        """That of all folds."""
        return self._drafts(np.ones((1, len(self.cuts) - 1))).profiles[0]

    def _rivals(self) -> Drafts:
        """For each fold, the profile of the others."""
        return self._drafts(1 - np.eye(len(self.cuts) - 1))

    def _drafts(self, folds: Reals) -> Drafts:
        shares = folds * min(self.firmness.effective / len(self.sequences), 1)
        sums = Tallies(*(np.einsum("df,fka->dka", shares, table) for table in self.counts))
        return Drafts.from_counts(sums, self.sequences.alphabet, self.null)

    def _expect(self, drafts: Drafts) -> Tallies:
        return drafts.expect(self.sequences, self.cuts, self.weights, self.firmness.power)

    def _operate(self, steps: NDArray[Any]) -> None:
        """Make nodes of the insertions that most sequences have, and drop those that most skip."""
        block = self.sequences
        msa = stack(block.alphabet, self.nodes, steps, block.offsets, block.names)
        rows = rows_of(msa, _SURGERY)
        self.weights = sequence_weights(rows, _SURGERY)
        partial = rows.lengths < _SURGERY.fragthresh * self.nodes
        shares = occupancy(rows, self.weights, partial)
        matches = shares >= min(_SURGERY.symfrac, shares.max())

        def counted(fold: slice) -> Counts:
            own = replace(rows, codes=rows.codes[fold], spans=rows.spans[fold])
            return count(own, self.weights[fold], partial[fold], matches, np.zeros_like(matches))

        folds = (counted(slice(*ends)) for ends in itertools.pairwise(self.cuts))
        match, _, transitions = zip(*folds, strict=True)
        self.counts = Tallies(np.array(match), np.array(transitions))
