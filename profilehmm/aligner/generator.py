"""HMMER's random numbers: Easel's fast generator, which is linear congruential in 32 bits."""

import numpy as np
from numpy.typing import NDArray

MULTIPLIER, STATES = 69069, 2**32
FIRST_STATE = 1265258399  # for HMMER's default seed, 42


def leaps(count: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The factors and addends that take a state 0, 1, ... `count` steps on.

    >>> factors, addends = leaps(2)
    >>> (factors * np.uint32(FIRST_STATE) + addends).tolist()
    [1265258399, 432788820, 3613595717]
    """
    factors = np.cumprod([1, *[MULTIPLIER] * count], dtype=np.uint32)
    return factors, np.cumsum(factors, dtype=np.uint32) - factors
