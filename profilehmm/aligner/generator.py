"""HMMER's random numbers: Easel's fast generator, which is linear congruential in 32 bits."""

import numpy as np
from numpy.typing import NDArray

MULTIPLIER, STATES = 69069, 2**32
SEED = 42  # HMMER's default


def first_state(seed: int) -> int:
    """The state that a seed gives, by Jenkins' mix of three numbers.

    >>> first_state(42)
    1265258399
    """
    a, b, c = seed, 87654321, 12345678
    for first, second, third in ((13, 8, 13), (12, 16, 5), (3, 10, 15)):
        a = ((a - b - c) ^ c >> first) % STATES
        b = ((b - c - a) ^ a << second) % STATES
        c = ((c - a - b) ^ b >> third) % STATES
    return c or SEED


FIRST_STATE = first_state(SEED)


def leaps(count: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The factors and addends that take a state 0, 1, ... `count` steps on.

    >>> factors, addends = leaps(2)
    >>> (factors * np.uint32(FIRST_STATE) + addends).tolist()
    [1265258399, 432788820, 3613595717]
    """
    factors = np.cumprod([1, *[MULTIPLIER] * count], dtype=np.uint32)
    return factors, np.cumsum(factors, dtype=np.uint32) - factors
