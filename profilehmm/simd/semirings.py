"""The three ways to combine the weights of paths."""

from typing import Any, NamedTuple

import numpy as np


class Sum(NamedTuple):
    """Probabilities or odds, added and multiplied. The fastest, but it needs rescaling."""

    zero: Any
    one: Any


class Best(NamedTuple):
    """Scores in nats: `+` keeps the better path, and `*` adds."""

    zero: Any
    one: Any


class LogSum(NamedTuple):
    """`Sum` on natural logarithms, which never underflow."""

    zero: Any
    one: Any


Semiring = Sum | Best | LogSum

SUM = Sum(np.float32(0), np.float32(1))
BEST = Best(np.float32(-np.inf), np.float32(0))
PRECISE_BEST = Best(np.float64(-np.inf), np.float64(0))
LOG_SUM = LogSum(np.float64(-np.inf), np.float64(0))
