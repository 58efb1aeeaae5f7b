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

from profilehmm.builder.columns import occupancy
from profilehmm.builder.counts import Counts, count
from profilehmm.builder.learning.drafts import Aligned, Draft
from profilehmm.builder.recipe import Recipe
from profilehmm.builder.rows import Flags, Reals, Rows, rows_of
from profilehmm.builder.weights import sequence_weights
from profilehmm.model.sequences import Sequences
from profilehmm.model.traces import stack

_FOLDS = 5
_SURGERY = Recipe(hand=True)


class Firmness(NamedTuple):
    """How firmly a round holds to what has been learnt."""

    effective: float  # the most sequences that the counts are worth against the priors
    power: float  # of a path's odds; below 1, its rivals stay alive


class Training:
    """The counts of two or more sequences, which come in random order and hold only residues."""

    def __init__(self, sequences: Sequences, start: Draft, firmness: Firmness) -> None:
        self.sequences, self.null, self.firmness = sequences, start.null, firmness
        self.weights: Reals = np.ones(len(sequences))
        cuts = np.linspace(0, len(sequences), min(_FOLDS, len(sequences)) + 1).round().astype(int)
        self.folds = [slice(*ends) for ends in itertools.pairwise(cuts)]
        self.counts = [self._expect(start, fold) for fold in self.folds]

    @property
    def nodes(self) -> int:
        return len(self.counts[0].match_emissions)

    def improve(self, firmness: Firmness) -> None:
        """One round: surgery, then a pass of Baum-Welch."""
        self.firmness = firmness
        self._operate(self.align().steps)
        for number, fold in enumerate(self.folds):
            self.counts[number] = self._expect(self.draft(without=number), fold)

    def draft(self, without: int | None = None) -> Draft:
        """The profile of all folds, or of all but one."""
        kept = (counts for number, counts in enumerate(self.counts) if number != without)
        scale = min(self.firmness.effective / len(self.sequences), 1)
        total = Counts(*(scale * np.sum(tables, axis=0) for tables in zip(*kept, strict=True)))
        return Draft.from_counts(total, self.sequences.alphabet, self.null)

    def align(self) -> Aligned:
        parts = (self.draft(n).align(self._members(fold)) for n, fold in enumerate(self.folds))
        return Aligned(*map(np.concatenate, zip(*parts, strict=True)))

    def _expect(self, draft: Draft, fold: slice) -> Counts:
        return draft.expect(self._members(fold), self.weights[fold], self.firmness.power)

    def _operate(self, steps: NDArray[Any]) -> None:
        """Make nodes of the insertions that most sequences have, and drop those that most skip."""
        block = self.sequences
        msa = stack(block.alphabet, self.nodes, steps, block.offsets, block.names)
        rows = rows_of(msa, _SURGERY)
        self.weights = sequence_weights(rows, _SURGERY)
        partial = rows.lengths < _SURGERY.fragthresh * self.nodes
        shares = occupancy(rows, self.weights, partial)
        matches = shares >= min(_SURGERY.symfrac, shares.max())
        self.counts = [self._count(rows, fold, partial, matches) for fold in self.folds]

    def _count(self, rows: Rows, fold: slice, partial: Flags, matches: Flags) -> Counts:
        own = replace(rows, codes=rows.codes[fold], spans=rows.spans[fold])
        return count(own, self.weights[fold], partial[fold], matches, np.zeros_like(matches))

    def _members(self, fold: slice) -> Sequences:
        return self.sequences.part(fold.start, fold.stop)
