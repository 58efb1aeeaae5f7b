"""HMMER's second null model: the mean odds of the match states that a domain passes through.

A tally is a vector that sums those odds for each residue, and counts the states in its last lane.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.weights import Tables
from profilehmm.simd import View

TALLY = 32
COUNT = TALLY - 1


@simd.inlined
def add_to_tally(tally: View, tables: Tables, node: int, uses: Any) -> None:
    symbols = tables.emissions.shape[2]
    odds, sums = simd.scalars(tables.emissions) + node * symbols, simd.scalars(tally)
    for symbol in range(symbols):
        sums[symbol] += uses * odds[symbol]
    sums[COUNT] += uses


@simd.inlined
def mean_odds(tally: View, members: NDArray[Any], symbol: int) -> float:
    """A symbol's entry. An ambiguous letter takes its residues' mean, and `*` has odds of 1."""
    residues = members.shape[1]
    if symbol < residues:
        return np.float64(tally[symbol])
    total = count = 0.0
    for residue in range(residues):
        if simd.scalars(members.view(np.uint8))[symbol * residues + residue]:
            total, count = total + tally[residue], count + 1
    return total / count if count else np.float64(tally[COUNT])
