"""Alignments for the builder's tests, made without the package's readers."""

import numpy as np

from profilehmm.alphabet import PROTEIN
from profilehmm.sequences.msa import MSA


def msa_of(rows, alphabet=PROTEIN, **annotation):
    codes = np.frombuffer("".join(rows).encode().translate(alphabet.translation), np.uint8)
    names = [f"row{number}" for number in range(len(rows))]
    shaped = codes.reshape(len(rows), -1)
    return MSA(name="family", alphabet=alphabet, names=names, rows=shaped, **annotation)


def relatives(rng, count, length, alphabet=PROTEIN):
    """Ungapped rows that each keep about 70% of one ancestor."""
    letters = list(alphabet.letters)
    ancestor, kept = rng.choice(letters, length), rng.random((count, length)) < 0.7
    return ["".join(row) for row in np.where(kept, ancestor, rng.choice(letters, kept.shape))]


def messy(rng, alphabet):
    """Rows with gaps, gappy columns, ambiguous letters, stops, fragments and missing data."""
    count, width = rng.integers(2, 40), rng.integers(8, 70)
    cells = np.array([list(row) for row in relatives(rng, count, width, alphabet)])
    odd = rng.random(cells.shape) < 0.03
    cells[odd] = rng.choice([*alphabet.ambiguous, "*"], odd.sum())
    cells[rng.random(cells.shape) < rng.choice([0.05, 0.3, 0.8], width, p=[0.6, 0.15, 0.25])] = "-"
    for row in cells[1:]:
        if rng.random() < 0.4:
            start, stop = np.sort(rng.choice(width + 1, 2, replace=False))
            row[:start] = row[stop:] = rng.choice(["-", "~"])
            row[start] = alphabet.letters[0]
    return ["".join(row) for row in cells]


def assert_same_probabilities(one, other, tolerance=1e-6):
    for table in ("match_emissions", "insert_emissions", "transitions"):
        np.testing.assert_allclose(getattr(one, table), getattr(other, table), atol=tolerance)
