"""Telling the rows of an alignment from unrelated sequences that are equally long."""

from __future__ import annotations

from math import sqrt
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet, Codes
from profilehmm.sequences.substitution import Reals, substitutions

_ROWS, _COLUMNS = 256, 1500  # more would add only time
_ABOVE_CHANCE, _BELOW_FAMILY = 2.33, 3  # in standard deviations: P = 0.01, and 0.001
_FAMILY_IDENTITY = {False: 0.25, True: 0.45}  # of a distant family, by whether it is nucleic
# For a pair of residues. Unrelated sequences share a little by place, such as a charged start.
_LEAST_BITS = 0.03
_SHORTEST_GENE = 30


def are_unrelated(rows: Codes, alphabet: Alphabet) -> bool:
    """Whether most rows score no better against the others than if their residues were shuffled.

    Rows are given the benefit of the doubt: they must also be clearly less identical than a
    distant family, which a few short rows never are. A gap before a residue shows that they have
    been aligned, whereas gaps at the end may only pad them.

    >>> from profilehmm.alphabet import PROTEIN
    >>> one, other = PROTEIN.encode("ACDEFGHIKL" * 9), PROTEIN.encode("LKIHGFEDCA" * 9)
    >>> are_unrelated(np.array([one, other]), PROTEIN), are_unrelated(np.array([one, one]), PROTEIN)
    (True, False)
    """
    sample = rows[:: -(-len(rows) // _ROWS)]
    is_residue = sample < alphabet.gap
    if (is_residue[:, 1:] > is_residue[:, :-1]).any():
        return False
    sample = sample[:, 2 * np.count_nonzero(sample < alphabet.size, axis=0) >= len(sample)]
    # Unrelated genes share their first and last codons, and a bias at each place in a codon.
    period = 3 if alphabet.is_nucleic and sample.shape[1] >= _SHORTEST_GENE else 1
    sample = sample[:, period:-period][:, :_COLUMNS]
    holds = sample[:, :, None] == np.arange(alphabet.size)  # rows × columns × residues
    holds = holds[holds.any(axis=(1, 2))]
    if len(holds) < 2:
        return False
    # For each residue, those of the other rows in its column.
    others = (holds.sum(axis=0, dtype=np.float32) - holds) * holds.any(axis=2, keepdims=True)
    pairs = others.sum(axis=(1, 2)).clip(1)

    family = _FAMILY_IDENTITY[alphabet.is_nucleic]
    error = sqrt(family * (1 - family) / median_low(pairs))
    if median_low((others * holds).sum(axis=(1, 2)) / pairs) > family - _BELOW_FAMILY * error:
        return False

    odds = substitutions(alphabet, "BLOSUM62")[: alphabet.size] / alphabet.background
    bits = np.einsum("rca,ab->rcb", others, np.log2(odds))
    phases = [_excess(bits[:, at::period], holds[:, at::period]) for at in range(period)]
    excess, variance = np.sum(phases, axis=0)
    deviations = excess / np.sqrt(variance + 1e-9)
    mean = deviations.mean()
    is_significant = mean > _ABOVE_CHANCE * sqrt(2 / len(holds))  # each pair counts in two rows
    is_shared = median_low(deviations) > mean / 2  # and not the work of a few rows
    return not (is_significant and is_shared and median_low(excess / pairs) > _LEAST_BITS)


def _excess(bits: Reals, holds: NDArray[np.bool_]) -> tuple[Reals, Reals]:
    """How far each row's score is above the mean of its shuffles, and their variance.

    `bits` is what each residue would score in each column. The variance is Hoeffding's, for a sum
    over a permutation.
    """
    is_residue = holds.any(axis=2, keepdims=True)
    lengths = is_residue.sum(axis=1, keepdims=True).clip(1)
    shares = holds.sum(axis=1, keepdims=True) / lengths
    centred = bits - bits.sum(axis=1, keepdims=True) / lengths
    centred = (centred - (centred * shares).sum(axis=2, keepdims=True)) * is_residue
    squares = centred**2 * shares * lengths / (lengths - 1).clip(1)
    return (centred * holds).sum(axis=(1, 2)), squares.sum(axis=(1, 2))
