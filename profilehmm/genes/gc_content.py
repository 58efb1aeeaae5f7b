"""How each chain's taste for G and C follows the DNA around it.

Without this, whatever is richer in G and C than the genome as a whole looks like an exon.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from profilehmm.alphabet import DNA, Codes
from profilehmm.arrays import Floats, Integers
from profilehmm.errors import InputError
from profilehmm.genes.sensors import padded

TILTED = ("codon1", "codon2", "codon3", "noncoding")
LEVELS = np.linspace(0, 1, 101)  # shares of G and C

_REACH = 500  # bases either way
_IS_GC = np.array([symbol in "CG" for symbol in DNA.symbols[: DNA.gap]])
_STEEPEST = 100


@dataclass(frozen=True)
class GcAdjustment:
    """Amid a share `around` of G and C, the chain has its `own`. Its log-odds have a `slope`."""

    around: float = 0.5
    own: float = 0.5
    slope: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.around <= 1 and 0 < self.own < 1 and abs(self.slope) <= _STEEPEST):
            raise InputError(f"give shares between 0 and 1, and a slope within ±{_STEEPEST}")

    @classmethod
    def estimate(cls, counts: Floats) -> GcAdjustment:
        """By regression, from counts of levels × symbols. Few counts give a flat one."""
        totals, strong = counts[:, : DNA.size].sum(axis=1), counts[:, _IS_GC].sum(axis=1)
        around, own = (np.array([totals @ LEVELS, strong.sum()]) + 1) / (totals.sum() + 2)
        rise = (LEVELS - around) @ (strong - own * totals)
        slope = rise / (own * (1 - own) * (LEVELS - around) ** 2 @ totals + 1)
        return cls(float(around), float(own), float(slope))

    def nats(self) -> Floats:
        """What it adds to the chain's score, by level × symbol."""
        change = self.slope * (LEVELS[:, None] - self.around)
        nats = change * _IS_GC - np.log1p(self.own * np.expm1(change))
        return np.asarray(nats * (np.arange(DNA.gap) < DNA.size))


def levels(bases: Codes, start: int, stop: int) -> Integers:
    """For each base of a slice, the level of G and C among the plain bases around it."""
    window = padded(bases, start - _REACH - 1, stop + _REACH)
    sums = np.cumsum([_IS_GC.take(window), window < DNA.size], axis=1, dtype=np.int32)
    strong, plain = sums[:, 2 * _REACH + 1 :] - sums[:, : stop - start]
    return np.asarray((len(LEVELS) - 1) * (strong + 1) // (plain + 2))
