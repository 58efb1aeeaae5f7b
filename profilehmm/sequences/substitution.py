"""A substitution matrix as the probability that one residue turns into another.

HMMER's counterpart is `p7_builder_LoadScoreSystem`. The matrices are BLOSUM62 (Henikoff and
Henikoff 1992) and PAM250 (Dayhoff et al. 1978).
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet
from profilehmm.arrays import Floats

# In the order ACDEFGHIKLMNPQRSTVWY
_BLOSUM62 = """
 4  0 -2 -1 -2  0 -2 -1 -1 -1 -1 -2 -1 -1 -1  1  0  0 -3 -2
 0  9 -3 -4 -2 -3 -3 -1 -3 -1 -1 -3 -3 -3 -3 -1 -1 -1 -2 -2
-2 -3  6  2 -3 -1 -1 -3 -1 -4 -3  1 -1  0 -2  0 -1 -3 -4 -3
-1 -4  2  5 -3 -2  0 -3  1 -3 -2  0 -1  2  0  0 -1 -2 -3 -2
-2 -2 -3 -3  6 -3 -1  0 -3  0  0 -3 -4 -3 -3 -2 -2 -1  1  3
 0 -3 -1 -2 -3  6 -2 -4 -2 -4 -3  0 -2 -2 -2  0 -2 -3 -2 -3
-2 -3 -1  0 -1 -2  8 -3 -1 -3 -2  1 -2  0  0 -1 -2 -3 -2  2
-1 -1 -3 -3  0 -4 -3  4 -3  2  1 -3 -3 -3 -3 -2 -1  3 -3 -1
-1 -3 -1  1 -3 -2 -1 -3  5 -2 -1  0 -1  1  2  0 -1 -2 -3 -2
-1 -1 -4 -3  0 -4 -3  2 -2  4  2 -3 -3 -2 -2 -2 -1  1 -2 -1
-1 -1 -3 -2  0 -3 -2  1 -1  2  5 -2 -2  0 -1 -1 -1  1 -1 -1
-2 -3  1  0 -3  0  1 -3  0 -3 -2  6 -2  0  0  1  0 -3 -4 -2
-1 -3 -1 -1 -4 -2 -2 -3 -1 -3 -2 -2  7 -1 -2 -1 -1 -2 -4 -3
-1 -3  0  2 -3 -2  0 -3  1 -2  0  0 -1  5  1  0 -1 -2 -2 -1
-1 -3 -2  0 -3 -2  0 -3  2 -2 -1  0 -2  1  5 -1 -1 -3 -3 -2
 1 -1  0  0 -2  0 -1 -2  0 -2 -1  1 -1  0 -1  4  1 -2 -3 -2
 0 -1 -1 -1 -2 -2 -2 -1 -1 -1 -1  0 -1 -1 -1  1  5  0 -2 -2
 0 -1 -3 -2 -1 -3 -3  3 -2  1  1 -3 -2 -2 -3 -2  0  4 -3 -1
-3 -2 -4 -3  1 -2 -2 -3 -3 -2 -1 -4 -4 -2 -3 -3 -2 -3 11  2
-2 -2 -3 -2  3 -3  2 -1 -2 -1 -1 -2 -3 -1 -2 -2 -2 -1  2  7
"""
# HMMER's DNA1, in the order ACGT
_NUCLEIC_SCORES = [
    [41, -32, -26, -26],
    [-32, 39, -38, -17],
    [-26, -38, 46, -31],
    [-26, -17, -31, 39],
]


@cache
def substitutions(alphabet: Alphabet, matrix: str) -> Floats:
    """P(residue given letter), with a row for each letter, the ambiguous ones included.

    `matrix` names amino acid scores; nucleotides have only one matrix.
    """
    scores = _scores(alphabet, matrix)
    by_chance = np.outer(alphabet.background, alphabet.background)
    joint = by_chance * np.exp(_nats_per_unit(scores, by_chance) * scores)
    table: Floats = alphabet.members[: alphabet.stop] @ joint
    table /= table.sum(axis=1, keepdims=True)
    return table


def mutated(
    emissions: NDArray[Any], alphabet: Alphabet, share: float, matrix: str = "BLOSUM62"
) -> Floats:
    """The emissions (nodes × residues), with `share` of each node's moved to similar residues."""
    similar = np.einsum("ka,ab->kb", emissions, substitutions(alphabet, matrix)[: alphabet.size])
    return np.asarray(emissions + share * (similar - emissions))


def _scores(alphabet: Alphabet, matrix: str) -> Floats:
    if alphabet.is_nucleic:
        return np.array(_NUCLEIC_SCORES, float)
    if matrix == "BLOSUM62":  # every query needs it, and Biopython's take 0.1 s to load
        return np.array(_BLOSUM62.split(), float).reshape(alphabet.size, -1)
    from Bio.Align import substitution_matrices

    scores = substitution_matrices.load(matrix)
    return np.array([[scores[a, b] for b in alphabet.letters] for a in alphabet.letters])


def _nats_per_unit(scores: Floats, by_chance: Floats) -> float:
    """The matrix's λ: the positive scale at which its implied pair probabilities sum to 1."""
    scale = 8 / scores.max()  # too large; the sum is convex, so Newton's steps fall to the root
    for _ in range(50):
        joint = by_chance * np.exp(scale * scores)
        scale -= (joint.sum() - 1) / (joint * scores).sum()
    return float(scale)
