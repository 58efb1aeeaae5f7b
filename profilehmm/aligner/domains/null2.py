"""HMMER's null2 model (`p7_Null2_ByExpectation`): a domain's own composition.

Its odds are the mean odds of the match states that the domain passes through. The *null2 sums* are
a vector with the sum of those odds for each symbol, and the number of states in its last lane.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.weights import Tables
from profilehmm.simd import View

NULL2_SIZE = 32
NULL2_COUNT = NULL2_SIZE - 1


@simd.inlined
def add_to_sums(sums: View, tables: Tables, node: int, uses: Any) -> None:
    symbols = tables.emissions.shape[2]
    odds, totals = simd.scalars(tables.emissions) + node * symbols, simd.scalars(sums)
    for symbol in range(symbols):
        totals[symbol] += uses * odds[symbol]
    totals[NULL2_COUNT] += uses


@simd.inlined
def mean_odds(sums: View, members: NDArray[Any], symbol: int) -> float:
    """A symbol's sum. An ambiguous letter takes its residues' mean; `*` has odds 1."""
    residues = members.shape[1]
    if symbol < residues:
        return np.float64(sums[symbol])
    total = count = 0.0
    for residue in range(residues):
        if simd.scalars(members.view(np.uint8))[symbol * residues + residue]:
            total, count = total + sums[residue], count + 1
    return total / count if count else np.float64(sums[NULL2_COUNT])
