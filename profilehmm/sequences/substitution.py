"""A substitution matrix as the probability that one residue turns into another."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet

Reals = NDArray[np.float64]

# HMMER's DNA1, in the order ACGT
_NUCLEIC_SCORES = [
    [41, -32, -26, -26],
    [-32, 39, -38, -17],
    [-26, -38, 46, -31],
    [-26, -17, -31, 39],
]


@cache
def substitutions(alphabet: Alphabet, matrix: str) -> Reals:
    """Letters, ambiguous ones too, × residues: P(residue given letter).

    `matrix` names amino acid scores; nucleotides have only one matrix.
    """
    scores = _scores(alphabet, matrix)
    by_chance = np.outer(alphabet.background, alphabet.background)
    joint = by_chance * np.exp(_nats_per_unit(scores, by_chance) * scores)
    table: Reals = alphabet.members[: alphabet.stop] @ joint
    table /= table.sum(axis=1, keepdims=True)
    return table


def mutated(
    emissions: NDArray[Any], alphabet: Alphabet, share: float, matrix: str = "BLOSUM62"
) -> Reals:
    """Nodes × residues, with that share of each node spread over similar residues."""
    similar = np.einsum("ka,ab->kb", emissions, substitutions(alphabet, matrix)[: alphabet.size])
    return np.asarray(emissions + share * (similar - emissions))


def _scores(alphabet: Alphabet, matrix: str) -> Reals:
    if alphabet.is_nucleic:
        return np.array(_NUCLEIC_SCORES, float)
    from Bio.Align import substitution_matrices

    scores = substitution_matrices.load(matrix)
    return np.array([[scores[a, b] for b in alphabet.letters] for a in alphabet.letters])


def _nats_per_unit(scores: Reals, by_chance: Reals) -> float:
    """The scale above zero at which the scores are log-odds of pairs that sum to 1."""
    scale = 8 / scores.max()  # too large; the sum is convex, so Newton's steps fall to the root
    for _ in range(50):
        joint = by_chance * np.exp(scale * scores)
        scale -= (joint.sum() - 1) / (joint * scores).sum()
    return float(scale)
