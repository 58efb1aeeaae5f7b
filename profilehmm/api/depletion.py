"""A warning for DNA that is not depleted of CpG, since islands stand out only where it is.

The measure is the CpG ratio: the observed number of CpG over the number that the counts of C and G
would give by chance (Gardiner-Garden and Frommer 1987).
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator

import numpy as np

from profilehmm.api.inputs.symbols import SymbolBlock
from profilehmm.arrays import Floats, Integers
from profilehmm.errors import InputWarning

ISLAND_LABEL = "CpG_island"

_C, _G = 1, 2
_SHORTEST_INPUT = 1_500  # bases; shorter stretches of depleted DNA vary too much to be judged
_LONG_RECORD = 20_000  # bases; hardly any island is as long
_ISLAND_GC = 0.57  # human islands have 0.68 of G+C on average, and few have less than this
_MAX_RATIO = 0.7  # human DNA has 0.25, and 0.6 where islands crowd
_MAX_ISLAND_RATIO = 0.95  # human islands have about 0.8 together
_STANDARD_DEVIATIONS = 3
_SAMPLED_PAIRS = 1 << 18  # at least this many of a long sequence's dinucleotides are counted


def checking_depletion(model: str, blocks: Iterator[SymbolBlock]) -> Iterator[SymbolBlock]:
    """Yield the blocks unchanged, then warn if their DNA has too much CpG to be depleted."""
    origin, long, every = "", np.zeros((4, 4)), np.zeros((4, 4))
    for block in blocks:
        origin = block.origin
        for codes in block.codes:
            pairs = _dinucleotides(codes)
            every += pairs
            long += pairs * (len(codes) >= _LONG_RECORD)
        yield block
    if every.sum() < _SHORTEST_INPUT:
        return
    is_mostly_long = 2 * long.sum() > every.sum()
    pairs = long if is_mostly_long else every
    observed, expected = pairs[_C, _G], pairs[_C].sum() * pairs[:, _G].sum() / pairs.sum()
    may_be_islands = not is_mostly_long and pairs[[_C, _G]].sum() >= _ISLAND_GC * pairs.sum()
    limit = expected * (_MAX_ISLAND_RATIO if may_be_islands else _MAX_RATIO)
    # A one-sided Poisson test, so a short input needs a larger excess than a long one.
    if observed > limit + _STANDARD_DEVIATIONS * math.sqrt(limit):
        warnings.warn(
            f"{origin} is not depleted of CpG: it has {observed / expected:.2f} of the number "
            f"expected, where human DNA has about 0.25. {model} finds islands only in depleted "
            "DNA, so here it may call ordinary sequence an island",
            InputWarning,
            stacklevel=2,
        )


def _dinucleotides(codes: Integers) -> Floats:
    """Counts by first × second base. A long sequence's are estimated from evenly spaced places."""
    step = max(len(codes) // _SAMPLED_PAIRS, 1)
    first, second = codes[:-1:step], codes[1::step]
    known = (first < 4) & (second < 4)
    counts = np.bincount(4 * first[known] + second[known], minlength=16)
    return step * counts.reshape(4, 4).astype(np.float64)
