"""Baum-Welch with model surgery (Krogh et al. 1994), cross-validated.

A profile that has counted a sequence prefers whatever path it counted, right or wrong. So the
sequences are split into folds, and each fold is aligned to a profile made from the others.
"""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.dp.expectations import ProfileCounts
from profilehmm.arrays import Floats
from profilehmm.builder.columns import occupancy
from profilehmm.builder.counts import Counts, count
from profilehmm.builder.learning.drafts import Aligned, Drafts
from profilehmm.builder.recipe import Recipe
from profilehmm.builder.rows import rows_of
from profilehmm.builder.weights import sequence_weights
from profilehmm.profiles.profile import Profile
from profilehmm.sequences.stacking import stack
from profilehmm.sequences.unaligned import Sequences

_FOLDS = 5
# The share of its old counts that a fold of one sequence keeps. All folds are updated at once, so
# without this two of them could oscillate.
_INERTIA = 0.3
_SURGERY = Recipe(hand=True)


class Annealing(NamedTuple):
    """A round's step of the annealing schedule. Lower values smooth more."""

    effective: float  # the most sequences that the counts are worth against the priors
    power: float  # of each path's odds: an inverse temperature


class Training:
    """The counts of two or more sequences, which come in random order and hold only residues."""

    def __init__(
        self, sequences: Sequences, start: Profile, null: Floats, annealing: Annealing
    ) -> None:
        self.sequences, self.null, self.annealing = sequences, null, annealing
        self.weights: Floats = np.ones(len(sequences))
        folds = min(_FOLDS, len(sequences))
        self.cuts = np.linspace(0, len(sequences), folds + 1).round().astype(np.int64)
        self.counts = self._expect(Drafts([start] * folds, null))

    @property
    def nodes(self) -> int:
        return int(self.counts.emissions.shape[1])

    def improve(self, annealing: Annealing) -> None:
        """One round: surgery, then a pass of Baum-Welch."""
        self.annealing = annealing
        self._do_surgery(self.align().steps)
        pairs = zip(self.counts, self._expect(self._held_out()), strict=True)
        inertia = _INERTIA / np.diff(self.cuts).mean()
        self.counts = ProfileCounts(*(new + inertia * (old - new) for old, new in pairs))

    def align(self) -> Aligned:
        return self._held_out().align(self.sequences, self.cuts)

    def profile(self) -> Profile:
        """The profile made from all folds."""
        return self._drafts(np.ones((1, len(self.cuts) - 1))).profiles[0]

    def _held_out(self) -> Drafts:
        """For each fold, the profile of the others."""
        return self._drafts(1 - np.eye(len(self.cuts) - 1))

    def _drafts(self, folds: Floats) -> Drafts:
        shares = folds * min(self.annealing.effective / len(self.sequences), 1)
        sums = ProfileCounts(*(np.einsum("df,fka->dka", shares, table) for table in self.counts))
        return Drafts.from_counts(sums, self.sequences.alphabet, self.null)

    def _expect(self, drafts: Drafts) -> ProfileCounts:
        return drafts.expect(self.sequences, self.cuts, self.weights, self.annealing.power)

    def _do_surgery(self, steps: NDArray[Any]) -> None:
        """Make nodes of the insertions that most sequences have, and drop nodes that most skip."""
        block = self.sequences
        msa = stack(block.alphabet, self.nodes, steps, block.offsets, block.names)
        rows = rows_of(msa, _SURGERY)
        self.weights = sequence_weights(rows, _SURGERY)
        partial = rows.lengths < _SURGERY.fragthresh * self.nodes
        shares = occupancy(rows, self.weights, partial)
        matches = shares >= min(_SURGERY.symfrac, shares.max())

        def counted(fold: slice) -> Counts:
            own = replace(rows, codes=rows.codes[fold], spans=rows.spans[fold])
            return count(own, self.weights[fold], partial[fold], matches)

        folds = (counted(slice(*ends)) for ends in itertools.pairwise(self.cuts))
        match, _, transitions = zip(*folds, strict=True)
        self.counts = ProfileCounts(np.array(match), np.array(transitions))
