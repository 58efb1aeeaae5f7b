"""Telling the rows of an alignment from unrelated sequences that are equally long."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import (
    GAPS,
    MISSING,
    NOT_COLUMNS,
    PROTEIN,
    Alphabet,
    Codes,
    dots_are_stops,
)
from profilehmm.arrays import Floats, Mask
from profilehmm.sequences.substitution import substitutions

Likeness = Literal["related", "doubtful", "unrelated"]

SAMPLE_ROWS = 100  # the first records, whose text shows whether a file is an alignment

_ROWS, _COLUMNS = 256, 1500  # more would add only time
_ABOVE_CHANCE, _CLEARLY = 2.33, 3  # in standard deviations: P = 0.01, and 0.001
_DISTANT_IDENTITY = {False: 0.25, True: 0.45}  # within a family, by whether it is nucleic
_CLOSE_IDENTITY = {False: 0.5, True: 0.7}
_COPY_IDENTITY = 0.9
_MOST = 2 / 3  # of the rows
# For a pair of residues. Unrelated sequences share a little by position, such as a charged start.
_LEAST_BITS = 0.03
_SHORTEST_GENE = 30
_SHORTEST_TAG = {False: 6, True: 18}  # His6, and its codons
_NOT_DOTS = (GAPS + MISSING).replace(b".", b"")


def are_equally_long(texts: Sequence[bytes]) -> bool:
    """Whether there are several texts, and all have the same number of columns."""
    lengths = (len(text.translate(None, NOT_COLUMNS)) for text in texts)
    first = next(lengths, 0)
    return len(texts) > 1 and all(length == first for length in lengths)


def look_aligned(texts: Sequence[bytes]) -> bool:
    """Whether protein records are the rows of an alignment, so that their dots are gaps, not stops.

    They must be equally long, and either hold another gap mark, or be related and have their dots
    in different columns. Isoforms have their stops in the same columns.

    >>> look_aligned([b"MK.LEW", b"MKVLEW"]), look_aligned([b"MK.LEW", b"MK.LEW"])
    (True, False)
    """
    if not are_equally_long(texts):
        return False
    letters = b"".join(texts).translate(None, NOT_COLUMNS)
    if any(mark in letters for mark in _NOT_DOTS):
        return True
    rows = np.frombuffer(letters.translate(PROTEIN.translation), np.uint8).reshape(len(texts), -1)
    is_dot = rows[:, :-1] == PROTEIN.gap  # a final dot is dropped either way
    return bool((is_dot != is_dot[0]).any()) and likeness(rows, PROTEIN) == "related"


def has_inner_gap(text: bytes) -> bool:
    """Whether an aligner has left a gap here. A dot may be a stop, and end gaps may be padding.

    >>> [*map(has_inner_gap, [b"MK-LE", b"MK...LE", b"MK.LE", b"MKLE--"])]
    [True, True, False, False]
    """
    inner = text.rstrip(GAPS + MISSING + NOT_COLUMNS)
    return any(mark in inner for mark in _NOT_DOTS) or (b"." in inner and not dots_are_stops(inner))


def likeness(rows: Codes, alphabet: Alphabet) -> Likeness:
    """Whether most rows score better against the others than if their residues were shuffled.

    Rows that do not are "unrelated" if they are also clearly less identical than a distant family.
    A few short rows cannot show that, and are "doubtful".

    >>> one, other = PROTEIN.encode("ACDEFGHIKL" * 9), PROTEIN.encode("LKIHGFEDCA" * 9)
    >>> [likeness(np.array(rows), PROTEIN) for rows in ([one, one], [one, other])]
    ['related', 'unrelated']
    >>> likeness(np.array([one[:9], other[:9]]), PROTEIN)
    'doubtful'
    """
    sample = rows[:: -(-len(rows) // _ROWS)]
    sample = sample[:, 2 * np.count_nonzero(sample < alphabet.size, axis=0) >= len(sample)]
    sample = _without_copies(_without_tags(sample, alphabet)[:, :_COLUMNS], alphabet)
    # Unrelated genes share their first and last codons, and a bias at each codon position.
    period = 3 if alphabet.is_nucleic and sample.shape[1] >= _SHORTEST_GENE else 1
    holds = _one_hot(sample[:, period:-period], alphabet)
    holds = holds[holds.any(axis=(1, 2))]
    if len(holds) < 2:
        return "related"
    # For each residue, the counts of the other rows' residues in its column.
    others = (holds.sum(axis=0, dtype=np.float32) - holds) * holds.any(axis=2, keepdims=True)
    pairs = others.sum(axis=(1, 2)).clip(1)
    identity = _median((others * holds).sum(axis=(1, 2)) / pairs)
    distant = _DISTANT_IDENTITY[alphabet.is_nucleic]
    margin = _CLEARLY * sqrt(distant * (1 - distant) / _median(pairs))
    if identity >= min(_CLOSE_IDENTITY[alphabet.is_nucleic], distant + margin):
        return "related"
    if _beat_shuffles(holds, others, pairs, period, alphabet):
        return "related"
    return "doubtful" if identity > distant - margin else "unrelated"


def _one_hot(rows: Codes, alphabet: Alphabet) -> Mask:
    """Rows × columns × residues."""
    return np.asarray(rows[:, :, None] == np.arange(alphabet.size))


def _without_tags(rows: Codes, alphabet: Alphabet) -> Codes:
    """Trim the ends that most rows share, as tags or adapters, unless they outweigh the rest."""
    middle = np.sort(rows, axis=0)[len(rows) // 2]  # a column's majority residue, if it has one
    differing = np.flatnonzero((rows == middle).mean(axis=0) <= _MOST)
    if not len(differing):
        return rows
    width, shortest = rows.shape[1], _SHORTEST_TAG[alphabet.is_nucleic]
    head, tail = (size * (size >= shortest) for size in (differing[0], width - 1 - differing[-1]))
    return rows[:, head : width - tail] if 2 * (head + tail) <= width else rows


def _without_copies(rows: Codes, alphabet: Alphabet) -> Codes:
    """One row of each set of near copies; and only one row, if most are copies of it."""
    holds = _one_hot(rows, alphabet).reshape(len(rows), -1).astype(np.float32)
    identities = holds @ holds.T
    is_copy = identities >= _COPY_IDENTITY * identities.diagonal().clip(1)[:, None]
    if is_copy.mean(axis=0).max() > _MOST:
        return rows[:1]
    return np.asarray(rows[~np.tril(is_copy, -1).any(axis=1)])


def _beat_shuffles(
    holds: Mask, others: Floats, pairs: Floats, period: int, alphabet: Alphabet
) -> bool:
    """A permutation test of each row's substitution score against the other rows."""
    odds = substitutions(alphabet, "BLOSUM62")[: alphabet.size] / alphabet.background
    bits = np.einsum("rca,ab->rcb", others, np.log2(odds))
    phases = [_excess(bits[:, at::period], holds[:, at::period]) for at in range(period)]
    excess, variance = np.sum(phases, axis=0)
    deviations = excess / np.sqrt(variance + 1e-9)
    mean = deviations.mean()
    is_significant = mean > _ABOVE_CHANCE * sqrt(2 / len(holds))  # each pair counts in two rows
    is_shared = _median(deviations) > mean / 2  # not the work of a few rows
    return bool(is_significant and is_shared and _median(excess / pairs) > _LEAST_BITS)


def _excess(bits: Floats, holds: Mask) -> tuple[Floats, Floats]:
    """How far each row's score is above the mean of its shuffles, and the shuffles' variance.

    `bits` is what each residue would score in each column. The variance of a sum over a random
    permutation is from Hoeffding 1951.
    """
    is_residue = holds.any(axis=2, keepdims=True)
    lengths = is_residue.sum(axis=1, keepdims=True).clip(1)
    shares = holds.sum(axis=1, keepdims=True) / lengths
    centred = bits - bits.sum(axis=1, keepdims=True) / lengths
    centred = (centred - (centred * shares).sum(axis=2, keepdims=True)) * is_residue
    squares = centred**2 * shares * lengths / (lengths - 1).clip(1)
    return (centred * holds).sum(axis=(1, 2)), squares.sum(axis=(1, 2))


def _median(values: NDArray[Any]) -> float:
    """The lower of two middle values."""
    return float(np.sort(values)[(len(values) - 1) // 2])
