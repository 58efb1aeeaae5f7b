"""A substitution matrix as the probability that one residue turns into another.

HMMER's counterpart is `p7_builder_LoadScoreSystem`. The matrices are BLOSUM (Henikoff and
Henikoff 1992) and PAM (Dayhoff et al. 1978).
"""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import INVALID, Alphabet
from profilehmm.arrays import Floats
from profilehmm.errors import InputError
from profilehmm.io.streams import PathLike, label, open_text

# Lower triangles, in the order ACDEFGHIKLMNPQRSTVWY. Biopython has the other matrices, but takes
# 0.1 s to load, and every query needs BLOSUM62.
_TRIANGLES = {
    "BLOSUM62": """
         4
         0  9
        -2 -3  6
        -1 -4  2  5
        -2 -2 -3 -3  6
         0 -3 -1 -2 -3  6
        -2 -3 -1  0 -1 -2  8
        -1 -1 -3 -3  0 -4 -3  4
        -1 -3 -1  1 -3 -2 -1 -3  5
        -1 -1 -4 -3  0 -4 -3  2 -2  4
        -1 -1 -3 -2  0 -3 -2  1 -1  2  5
        -2 -3  1  0 -3  0  1 -3  0 -3 -2  6
        -1 -3 -1 -1 -4 -2 -2 -3 -1 -3 -2 -2  7
        -1 -3  0  2 -3 -2  0 -3  1 -2  0  0 -1  5
        -1 -3 -2  0 -3 -2  0 -3  2 -2 -1  0 -2  1  5
         1 -1  0  0 -2  0 -1 -2  0 -2 -1  1 -1  0 -1  4
         0 -1 -1 -1 -2 -2 -2 -1 -1 -1 -1  0 -1 -1 -1  1  5
         0 -1 -3 -2 -1 -3 -3  3 -2  1  1 -3 -2 -2 -3 -2  0  4
        -3 -2 -4 -3  1 -2 -2 -3 -3 -2 -1 -4 -4 -2 -3 -3 -2 -3 11
        -2 -2 -3 -2  3 -3  2 -1 -2 -1 -1 -2 -3 -1 -2 -2 -2 -1  2  7
    """,
    "PAM120": """
         3
        -3  9
         0 -7  5
         0 -7  3  5
        -4 -6 -7 -7  8
         1 -4  0 -1 -5  5
        -3 -4  0 -1 -3 -4  7
        -1 -3 -3 -3  0 -4 -4  6
        -2 -7 -1 -1 -7 -3 -2 -3  5
        -3 -7 -5 -4  0 -5 -3  1 -4  5
        -2 -6 -4 -3 -1 -4 -4  1  0  3  8
        -1 -5  2  1 -4  0  2 -2  1 -4 -3  4
         1 -4 -3 -2 -5 -2 -1 -3 -2 -3 -3 -2  6
        -1 -7  1  2 -6 -3  3 -3  0 -2 -1  0  0  6
        -3 -4 -3 -3 -5 -4  1 -2  2 -4 -1 -1 -1  1  6
         1  0  0 -1 -3  1 -2 -2 -1 -4 -2  1  1 -2 -1  3
         1 -3 -1 -2 -4 -1 -3  0 -1 -3 -1  0 -1 -2 -2  2  4
         0 -3 -3 -3 -3 -2 -3  3 -4  1  1 -3 -2 -3 -3 -2  0  5
        -7 -8 -8 -8 -1 -8 -3 -6 -5 -3 -6 -4 -7 -6  1 -2 -6 -8 12
        -4 -1 -5 -5  4 -6 -1 -2 -5 -2 -4 -2 -6 -5 -5 -3 -3 -3 -2  8
    """,
    "PAM240": """
         2
        -2 12
         0 -5  4
         0 -6  4  4
        -4 -5 -6 -6  9
         1 -4  1  0 -5  5
        -1 -4  1  1 -2 -2  7
        -1 -2 -2 -2  1 -3 -3  5
        -1 -6  0  0 -5 -2  0 -2  5
        -2 -6 -4 -3  2 -4 -2  2 -3  6
        -1 -5 -3 -2  0 -3 -2  2  0  4  7
         0 -4  2  1 -4  0  2 -2  1 -3 -2  2
         1 -3 -1 -1 -5 -1  0 -2 -1 -3 -2 -1  6
         0 -6  2  3 -5 -1  3 -2  1 -2 -1  1  0  4
        -2 -4 -1 -1 -5 -3  2 -2  3 -3  0  0  0  1  6
         1  0  0  0 -3  1 -1 -1  0 -3 -2  1  1 -1  0  2
         1 -2  0  0 -3  0 -1  0  0 -2 -1  0  0 -1 -1  1  3
         0 -2 -2 -2 -1 -1 -2  4 -3  2  2 -2 -1 -2 -3 -1  0  4
        -6 -8 -7 -7  0 -7 -3 -5 -4 -2 -4 -4 -6 -5  2 -3 -5 -6 17
        -4  0 -4 -4  7 -5  0 -1 -5 -1 -3 -2 -5 -4 -4 -3 -3 -3  0 10
    """,
}
_AMINO_MATRICES = "PAM30 PAM70 PAM120 PAM240 PAM250 BLOSUM45 BLOSUM50 BLOSUM62 BLOSUM80 BLOSUM90"
# HMMER's DNA1, in the order ACGT
_NUCLEIC_SCORES = [
    [41, -32, -26, -26],
    [-32, 39, -38, -17],
    [-26, -38, 46, -31],
    [-26, -17, -31, 39],
]


class MatrixFile(NamedTuple):
    origin: str
    letters: str
    scores: tuple[tuple[int, ...], ...]

    def for_alphabet(self, alphabet: Alphabet) -> Floats:
        """The residues' scores, if they can be read as log-odds against the background."""
        codes = self.letters.encode("ascii", "replace").translate(alphabet.translation)
        if INVALID in codes or not set(codes) >= set(range(alphabet.size)):
            raise InputError(f"{self.origin} is not a matrix of the {alphabet.name} alphabet")
        places = [codes.index(code) for code in range(alphabet.size)]
        scores = np.array(self.scores, float)[np.ix_(places, places)]
        if scores.max() <= 0 or alphabet.background @ scores @ alphabet.background >= 0:
            raise InputError(f"{self.origin}: a matrix needs a score above 0, and a mean below 0")
        return scores


@cache
def substitutions(alphabet: Alphabet, matrix: str | MatrixFile) -> Floats:
    """P(residue given letter), with a row for each letter, the ambiguous ones included.

    Nucleotides have only one named matrix.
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


def read_matrix(path: PathLike) -> MatrixFile:
    """A matrix in NCBI's layout: a line of letters, then their rows, with or without labels."""
    with open_text(path) as stream:
        lines = [words for line in stream if (words := line.partition("#")[0].upper().split())]
    with suppress(ValueError):
        letters, *rows = lines
        pairs = zip(letters, rows, strict=True)
        scores = tuple(tuple(map(int, row[row[0] == letter :])) for letter, row in pairs)
        if all(len(row) == len("".join(letters)) == len(letters) for row in scores):
            return MatrixFile(label(path), "".join(letters), scores)
    raise InputError(
        f"{label(path)} is not a substitution matrix: give a line of letters, "
        "and below it a row of whole numbers for each"
    )


def _scores(alphabet: Alphabet, matrix: str | MatrixFile) -> Floats:
    if isinstance(matrix, MatrixFile):
        return matrix.for_alphabet(alphabet)
    # BLOSUM62 stands for the default, and PAM250 is a recipe's choice for its proteins.
    names = ("DNA1 BLOSUM62 PAM250" if alphabet.is_nucleic else _AMINO_MATRICES).split()
    if (name := matrix.upper()) not in names:
        offered = "DNA1" if alphabet.is_nucleic else ", ".join(names)
        raise InputError(f"there is no {alphabet.name} matrix {matrix!r}: use {offered}")
    if alphabet.is_nucleic:
        return np.array(_NUCLEIC_SCORES, float)
    if name in _TRIANGLES:
        lower = np.zeros((alphabet.size, alphabet.size))
        lower[np.tril_indices(alphabet.size)] = np.array(_TRIANGLES[name].split(), float)
        return lower + np.tril(lower, -1).T
    from Bio.Align import substitution_matrices

    scores = substitution_matrices.load(name)
    return np.array([[scores[a, b] for b in alphabet.letters] for a in alphabet.letters])


def _nats_per_unit(scores: Floats, by_chance: Floats) -> float:
    """The matrix's λ: the positive scale at which its implied pair probabilities sum to 1."""
    scale = 12 / scores.max()  # too large; the sum is convex, so Newton's steps fall to the root
    for _ in range(50):
        joint = by_chance * np.exp(scale * scores)
        scale -= (joint.sum() - 1) / (joint * scores).sum()
    return float(scale)
