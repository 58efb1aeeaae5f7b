"""HMMER's checksum, by which `hmmalign --mapali` knows the alignment behind a profile."""

from __future__ import annotations

import numpy as np

from profilehmm import simd
from profilehmm.alphabet import Codes
from profilehmm.model.msa import MSA


def checksum(msa: MSA) -> int:
    alphabet = msa.alphabet
    hmmer_order = f"{alphabet.letters}-{''.join(alphabet.ambiguous)}*~"
    numbers = np.array([hmmer_order.index(symbol) for symbol in alphabet.symbols], np.uint8)
    return int(_one_at_a_time(simd.frozen(np.asarray(msa.rows, np.uint8).ravel()), numbers))


@simd.kernel
def _one_at_a_time(codes: Codes, numbers: Codes) -> np.uint32:
    """Jenkins' hash. numba widens each result, hence the casts."""
    value = np.uint32(0)
    for code in codes:
        value = np.uint32(value + numbers[code])
        value = np.uint32(value + (value << 10))
        value = np.uint32(value ^ (value >> 6))
    value = np.uint32(value + (value << 3))
    value = np.uint32(value ^ (value >> 11))
    return np.uint32(value + (value << 15))
