"""Whether DNA is depleted of CpG, which is what makes its islands stand out."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

import numpy as np

from profilehmm.api.inputs.symbols import SymbolBlock
from profilehmm.arrays import Floats, Integers
from profilehmm.errors import InputWarning

ISLAND_LABEL = "CpG_island"

_C, _G = 1, 2
_LONG = 20_000  # bases: hardly any island is as long
_MOST_RATIO = 0.7  # observed over expected; human DNA has 0.25, and 0.6 where islands crowd
_MOST_RATIO_OF_ISLANDS = 0.95  # short records may all be islands, which have about 0.8 together
_SAMPLED = 1 << 18  # of a sequence's pairs, at the least


def checking_depletion(model: str, blocks: Iterator[SymbolBlock]) -> Iterator[SymbolBlock]:
    """Passes the blocks on, and warns after the last. A small input may be an island itself."""
    origin, long, every = "", np.zeros((4, 4)), np.zeros((4, 4))
    for block in blocks:
        origin = block.origin
        for codes in block.codes:
            pairs = _pairs(codes)
            every += pairs
            long += pairs * (len(codes) >= _LONG)
        yield block
    is_mostly_long = 2 * long.sum() > every.sum()
    pairs, most = (long, _MOST_RATIO) if is_mostly_long else (every, _MOST_RATIO_OF_ISLANDS)
    expected = pairs[_C].sum() * pairs[:, _G].sum() / max(pairs.sum(), 1)
    if every.sum() >= _LONG and pairs[_C, _G] > most * expected:
        warnings.warn(
            f"{origin} is not depleted of CpG: it has {pairs[_C, _G] / expected:.2f} of the number "
            f"expected, where human DNA has about 0.25. {model} finds islands only in depleted "
            "DNA, so here it may call ordinary sequence an island",
            InputWarning,
            stacklevel=2,
        )


def _pairs(codes: Integers) -> Floats:
    """How often each base follows each, estimated from evenly spaced places in a long sequence."""
    step = max(len(codes) // _SAMPLED, 1)
    first, second = codes[:-1:step], codes[1::step]
    known = (first < 4) & (second < 4)
    counts = np.bincount(4 * first[known] + second[known], minlength=16)
    return step * counts.reshape(4, 4).astype(np.float64)
