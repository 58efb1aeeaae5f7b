"""Henikoff's position-based weights, by which near copies share one vote."""

from __future__ import annotations

import numpy as np

from profilehmm import simd
from profilehmm.alphabet import Codes
from profilehmm.builder.columns import occupancy
from profilehmm.builder.recipe import Recipe
from profilehmm.builder.rows import Flags, Indices, Reals, Rows


def sequence_weights(rows: Rows, recipe: Recipe) -> Reals:
    """A weight for each row; their mean is 1."""
    weights = np.ones(len(rows))
    if recipe.weights == "none":
        return weights
    columns = np.flatnonzero(rows.marked if recipe.hand else _telling_columns(rows))
    shares = np.zeros((len(columns), len(rows.alphabet.symbols)))
    _share_out(rows.codes, columns, rows.alphabet.size, shares, weights)
    return weights / weights.mean() if weights.any() else weights + 1


def _telling_columns(rows: Rows) -> Flags:
    """Those over half full. Marked inserts never count, as A3M does not say how they align."""
    short = 2 * (rows.spans[:, 1] - rows.spans[:, 0]) < len(rows.core)
    allowed = rows.marked if rows.marked.any() else ~rows.marked
    full = allowed & (occupancy(rows, np.ones(len(rows)), short) > 0.5)
    return full if full.any() else allowed


@simd.kernel
def _share_out(codes: Codes, columns: Indices, size: int, shares: Reals, weights: Reals) -> None:
    """Split each column's vote among its kinds of residue, and a kind's among its rows.

    A row's weight is its mean share. `shares`, columns × codes, comes zeroed.
    """
    for row in codes:
        for j in range(len(columns)):
            shares[j, row[np.uint64(columns[j])]] += 1
    for counts in shares:
        kinds = 0
        for code in range(size):
            kinds += counts[code] > 0
        for code in range(len(counts)):
            counts[code] = 1 / (kinds * counts[code]) if code < size and counts[code] else 0
    for number in range(len(codes)):
        total, terms = 0.0, 0
        for j in range(len(columns)):
            code = codes[number, np.uint64(columns[j])]
            total += shares[j, code]
            terms += code < size
        weights[number] = total / max(terms, 1)
