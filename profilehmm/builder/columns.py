"""Which rows are fragments, and which columns become match states.

HMMER's counterparts are `esl_msa_MarkFragments`, `p7_Fastmodelmaker` and `p7_Handmodelmaker`.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.alphabet import Codes
from profilehmm.arrays import Floats, Indices, Mask
from profilehmm.builder.rows import Rows

Singles = NDArray[np.float32]


def fragments(rows: Rows, fragthresh: float) -> Mask:
    return rows.lengths <= np.float32(fragthresh) * np.float32(len(rows.core))


def match_columns(rows: Rows, weights: Floats, partial: Mask, symfrac: float) -> Mask:
    if rows.marked.any():
        return rows.marked
    share = occupancy(rows, weights, partial)
    return (share > 0) & (share >= np.float32(symfrac))


def occupancy(rows: Rows, weights: Floats, partial: Mask) -> Singles:
    """The weighted share of residues in each column, less the end gaps of `partial` rows."""
    # hmmbuild sums in single precision, and the rounding decides columns that are just half full.
    filled, seen = np.zeros((2, len(rows.columns)), np.float32)
    alphabet = rows.alphabet
    _sum_weights(rows.codes, weights, rows.extents(partial), alphabet.stop, filled, seen)
    # In an overhang, every absent row counts as a gap.
    seen[: rows.core.start] = seen[rows.core.stop :] = weights.sum()
    return np.divide(filled, seen, out=filled, where=seen > 0)


@simd.kernel
def _sum_weights(
    codes: Codes, weights: Floats, extents: Indices, stop: int, filled: Singles, seen: Singles
) -> None:
    """Residues' codes are below `stop`, and the gap's comes next."""
    for number in range(len(codes)):
        known = slice(extents[number, 0], extents[number, 1])
        row, row_filled, row_seen = codes[number][known], filled[known], seen[known]
        weight = weights[number]
        for column in range(len(row)):
            is_residue = row[column] < stop
            row_filled[column] += weight * is_residue
            row_seen[column] += weight * (is_residue | (row[column] == stop + 1))
