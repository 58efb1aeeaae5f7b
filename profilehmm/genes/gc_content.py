"""Adjusts each chain's G+C content to the local G+C content of the genome.

Without this, any DNA that is richer in G and C than the genome as a whole looks like an exon.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from profilehmm.alphabet import DNA, Codes
from profilehmm.arrays import Floats, Integers
from profilehmm.errors import InputError
from profilehmm.genes.sensors import padded

GC_ADJUSTED = ("codon1", "codon2", "codon3", "noncoding")
LEVELS = np.linspace(0, 1, 101)  # shares of G and C

_REACH = 500  # bases either way
_IS_GC = np.array([symbol in "CG" for symbol in DNA.symbols[: DNA.gap]])
_STEEPEST = 100


@dataclass(frozen=True)
class GcAdjustment:
    """A logistic model of a chain's G+C content as a function of the local G+C content.

    Attributes:
        around: the mean local G+C content in training.
        own: the chain's G+C content where the local content is `around`.
        slope: the change in the chain's log-odds of G or C, per unit of local content.
    """

    around: float = 0.5
    own: float = 0.5
    slope: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.around <= 1 and 0 < self.own < 1 and abs(self.slope) <= _STEEPEST):
            raise InputError(f"give shares between 0 and 1, and a slope within ±{_STEEPEST}")

    @classmethod
    def estimate(cls, counts: Floats) -> GcAdjustment:
        """Fit by regression to counts of levels × symbols. Few counts give a slope near 0."""
        totals, strong = counts[:, : DNA.size].sum(axis=1), counts[:, _IS_GC].sum(axis=1)
        around, own = (np.array([totals @ LEVELS, strong.sum()]) + 1) / (totals.sum() + 2)
        rise = (LEVELS - around) @ (strong - own * totals)
        slope = rise / (own * (1 - own) * (LEVELS - around) ** 2 @ totals + 1)
        return cls(float(around), float(own), float(slope))

    def nats(self) -> Floats:
        """The nats to add to the chain's score, by level × symbol."""
        change = self.slope * (LEVELS[:, None] - self.around)
        nats = change * _IS_GC - np.log1p(self.own * np.expm1(change))
        return np.asarray(nats * (np.arange(DNA.gap) < DNA.size))


def levels(bases: Codes, start: int, stop: int) -> Integers:
    """For each base of a slice, the local G+C content as an index into `LEVELS`."""
    window = padded(bases, start - _REACH - 1, stop + _REACH)
    sums = np.cumsum([_IS_GC.take(window), window < DNA.size], axis=1, dtype=np.int32)
    strong, plain = sums[:, 2 * _REACH + 1 :] - sums[:, : stop - start]
    return np.asarray((len(LEVELS) - 1) * (strong + 1) // (plain + 2))
