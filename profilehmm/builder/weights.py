"""Sequence weights, which down-weight near copies.

The usual ones are position-based (Henikoff and Henikoff 1994), as in Easel's `esl_msaweight_PB`.
"""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from profilehmm import simd
from profilehmm.alphabet import Codes
from profilehmm.arrays import Floats, Indices, Mask
from profilehmm.builder.clusters import clusters, tree_weights
from profilehmm.builder.columns import occupancy
from profilehmm.builder.recipe import Recipe
from profilehmm.builder.rows import Rows
from profilehmm.errors import InputError
from profilehmm.sequences.msa import MSA


def sequence_weights(rows: Rows, recipe: Recipe) -> Floats:
    """A weight for each row; their mean is 1."""
    weights = np.ones(len(rows))
    match recipe.weights:
        case "position":
            columns = np.flatnonzero(rows.marked if recipe.hand else _consensus_columns(rows))
            shares = np.zeros((len(columns), len(rows.alphabet.symbols)))
            _position_weights(rows.codes, columns, rows.alphabet.size, shares, weights)
        case "tree":
            weights = tree_weights(rows)
        case "clusters":
            numbers = clusters(rows, recipe.tuning.weight_identity)
            weights /= np.bincount(numbers)[numbers]
    return weights / weights.mean() if weights.any() else weights + 1


def given_weights(msa: MSA, rows: Rows) -> Floats:
    """The weights of Stockholm's WT lines, unscaled; or 1 for each row, if there are none."""
    if not any(texts := msa.row_values("WT")):
        return np.ones(len(rows))
    with suppress(ValueError):
        weights = np.array(texts, float)
        if len(rows) < len(msa):  # the empty rows were tidied away
            weights = weights[msa.rows.min(axis=1) < msa.alphabet.stop]
        if np.isfinite(weights).all() and weights.min() >= 0 and weights.any():
            return weights
    raise InputError(f"alignment {msa.name}: each row needs a #=GS WT line with a weight from 0 up")


def _consensus_columns(rows: Rows) -> Mask:
    """The columns over half full. Marked inserts never count, as A3M does not align them."""
    short = 2 * (rows.spans[:, 1] - rows.spans[:, 0]) < len(rows.core)
    allowed = rows.marked if rows.marked.any() else ~rows.marked
    full = allowed & (occupancy(rows, np.ones(len(rows)), short) > 0.5)
    return full if full.any() else allowed


@simd.kernel
def _position_weights(
    codes: Codes, columns: Indices, size: int, shares: Floats, weights: Floats
) -> None:
    """Split each column's weight equally among its kinds of residue, then among their rows.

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
