"""Telling proteins from nucleic acids by their letters, as `esl_abc_GuessAlphabet` does."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from profilehmm.alphabet import DNA, PROTEIN, RNA, Alphabet

SAMPLE_BYTES = 100_000
PLAIN_LENGTH = 50  # a peptide of Ala, Cys, Gly and Thr alone is credible only if shorter

_WINDOWS = 100
_CASE_BIT = np.uint8(ord("a") - ord("A"))


class Composition:
    """Letter counts of the first records. X is not counted, since it masks protein and DNA alike.

    >>> Composition([b"GATTACA", b"MKVLEEQ"]).likeliest, Composition([b"ggcu"]).likeliest
    (PROTEIN, RNA)
    """

    def __init__(self, texts: Iterable[bytes]) -> None:
        sample = bytearray()
        for text in texts:
            sample += spread_sample(text)
            if len(sample) >= SAMPLE_BYTES:
                break
        upper = np.frombuffer(sample, np.uint8) & ~_CASE_BIT
        self._upper = upper.tobytes()
        # These few comparisons are three times as fast as a count of every byte.
        self._counts = {letter: np.count_nonzero(upper == ord(letter)) for letter in "ACGTUNX"}
        self._total = np.count_nonzero(upper - ord("A") < 26) - self._count("X")
        self._kinds_of_base = sum(self._count(base) > 0 for base in ("A", "C", "G", "TU"))

    def _count(self, letters: str) -> int:
        return sum(int(self._counts[letter]) for letter in letters)

    @cached_property
    def likeliest(self) -> Alphabet:
        # A DNA consensus may be rich in ambiguity codes, but only a protein has these letters.
        is_foreign = any(letter in self._upper for letter in b"EFIJLOPQZ")
        may_be_ambiguous = self._kinds_of_base == 4 and not is_foreign
        if self._count("ACGTUN") <= (0.7 if may_be_ambiguous else 0.9) * self._total:
            return PROTEIN
        return RNA if self._count("U") > self._count("T") else DNA

    @property
    def is_plainly_nucleic(self) -> bool:
        varied = self._kinds_of_base >= 3 and self._count("ACGTU") >= PLAIN_LENGTH
        return varied and self.likeliest.is_nucleic


def spread_sample(text: bytes | memoryview) -> bytes:
    """Evenly spaced windows of a long text, since a chromosome may start with megabases of N."""
    if len(text) <= SAMPLE_BYTES:
        return bytes(text)
    starts = range(0, len(text), len(text) // _WINDOWS)
    return b"".join(text[start : start + SAMPLE_BYTES // _WINDOWS] for start in starts)
