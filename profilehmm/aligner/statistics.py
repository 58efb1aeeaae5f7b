"""The null model's length term, and the score distributions of random sequences (Eddy 2008)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

LN2 = math.log(2)


def null_nats(lengths: Any) -> Any:
    """ln P(length) under a geometric distribution with that mean. It is 0 for no residues."""
    return -lengths * np.log1p(1 / np.maximum(lengths, 1)) - np.log1p(lengths)


def gumbel_bits(probability: float, location: Any, slope: Any) -> NDArray[Any]:
    """The Viterbi or MSV score that a random sequence exceeds with the given probability."""
    rate = -math.log1p(-probability) if probability < 1 else math.inf
    return np.asarray(location - math.log(rate) / slope)


def forward_log_p(bits: NDArray[Any], location: NDArray[Any], slope: NDArray[Any]) -> NDArray[Any]:
    """ln P(a random sequence's Forward score is at least this)."""
    return np.asarray(np.minimum(0, slope * (location - bits)))
