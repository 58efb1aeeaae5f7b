"""Explicit distributions of how long a state lasts."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from profilehmm.arrays import Floats, logarithm
from profilehmm.errors import InputError

MAX_TABLE = 1_000_000

_SUM_TOLERANCE = 1e-9
_TABULATED = 0.97  # of an estimate's mass; the rest is its tail
_LONGEST_ESTIMATED = 5000
_LOG_LENGTHS = np.arange(0, 18, 0.02)  # the bins in which observed lengths are counted
_PRIOR_LENGTH, _PRIOR_WIDTH = 200, 1.5


class Duration:
    """P(length) as a table from length 1, and then a geometric tail.

    Args:
        probabilities: a list, or a mapping by length. The tail gets the rest of 1.
        tail: the mean excess of the lengths that lie beyond the table.

    >>> Duration({2: 0.5, 3: 0.25}, tail=2).probability([1, 2, 3, 4, 5]).round(4).tolist()
    [0.0, 0.5, 0.25, 0.125, 0.0625]
    """

    def __init__(
        self, probabilities: ArrayLike | Mapping[Any, float] = (), tail: float | None = None
    ) -> None:
        self.probabilities = _table(probabilities)
        self.probabilities.flags.writeable = False
        total = self.probabilities.sum()
        if total > 1 + _SUM_TOLERANCE or (tail is None and total < 1 - _SUM_TOLERANCE):
            raise InputError(
                f"the probabilities of lengths sum to {total:.6g}: "
                "make them sum to 1, or to less and give a tail"
            )
        if tail is not None and not (isinstance(tail, int | float) and 1 <= tail < math.inf):
            raise InputError(f"the tail is {tail!r}: give a mean length of 1 or more")
        self.tail = 1.0 if tail is None else float(tail)
        self._beyond = 0.0 if tail is None else max(1 - total, 0.0)

    @classmethod
    def estimate(cls, lengths: Sequence[int], shortest: int = 1) -> Duration:
        """Estimate a distribution from observed `lengths`, by adaptive kernel smoothing.

        Each length is spread as a log-normal, narrowly where observations are dense and widely
        where they are sparse. One wide component is added, so no length from `shortest` on is
        impossible.

        >>> round(Duration.estimate([48, 50, 50, 53] * 50).probability(range(45, 56)).sum(), 1)
        np.float64(1.0)
        """
        if min([*lengths, shortest]) < 1:
            raise InputError(f"a length of {min([*lengths, shortest])} is too short: use 1 or more")
        centres, widths, weights = _smoothing_kernels(np.log(np.asarray(lengths, float)))
        # Beyond the longest table, lengths are taken in ever wider steps.
        far = np.geomspace(shortest + _LONGEST_ESTIMATED, 1e8, 400)
        points = np.concatenate([shortest + np.arange(_LONGEST_ESTIMATED), far])
        mass = _density(np.log(points), centres, widths, weights) / points * np.gradient(points)
        mass /= mass.sum()
        size = min(int(mass.cumsum().searchsorted(_TABULATED)) + 1, _LONGEST_ESTIMATED)
        tail = np.average(points[size:], weights=mass[size:]) - points[size - 1]
        return cls(np.concatenate([np.zeros(shortest - 1), mass[:size]]), float(tail))

    @cached_property
    def mean(self) -> float:
        size = len(self.probabilities)
        within = self.probabilities @ np.arange(1, size + 1)
        return float(within + self._beyond * (size + self.tail))

    @property
    def median(self) -> int:
        lengths = np.arange(len(self.probabilities) + math.ceil(self.tail) + 1)
        return int(self.probability(lengths).cumsum().searchsorted(0.5))

    @property
    def slope(self) -> float:
        """The change in ln P for each further symbol in the tail, or 0 if the tail has no decay."""
        return math.log1p(-1 / self.tail) if self.tail > 1 else 0.0

    @cached_property
    def remaining(self) -> Duration:
        """The distribution of the rest of a run, counted from a random symbol within it."""
        at_least = self._beyond + self.probabilities[::-1].cumsum()[::-1]
        return Duration(at_least / self.mean, self.tail if self._beyond else None)

    def probability(self, lengths: ArrayLike) -> Floats:
        return np.exp(self.log_probability(lengths))

    def log_probability(self, lengths: ArrayLike) -> Floats:
        lengths, size = np.asarray(lengths), len(self.probabilities)
        further = np.maximum(lengths - size - 1, 0)
        decay = further * self.slope if self.tail > 1 else np.where(further, -np.inf, 0)
        return np.asarray(self._nats[lengths.clip(0, size + 1)] + decay)

    def log_at_least(self, lengths: ArrayLike) -> Floats:
        """ln P(a run is at least as long as each of the `lengths`)."""
        return self.remaining.log_probability(np.maximum(lengths, 1)) + math.log(self.mean)

    def to_dict(self) -> dict[str, Any]:
        tail = {"tail": self.tail} if self._beyond else {}
        return tail | {"probabilities": self.probabilities.tolist()}

    @cached_property
    def _nats(self) -> Floats:
        return logarithm(np.concatenate([[0], self.probabilities, [self._beyond / self.tail]]))

    def __repr__(self) -> str:
        return f"<Duration with a mean of {self.mean:,.1f}>"


def _table(probabilities: Any) -> Floats:
    if isinstance(probabilities, Mapping):
        given = {str(length): share for length, share in probabilities.items()}  # as JSON has it
        if not all(re.fullmatch("[1-9][0-9]{0,8}", n) and int(n) <= MAX_TABLE for n in given):
            raise InputError(f"lengths are whole numbers from 1 to {MAX_TABLE:,}")
        longest = max(map(int, given), default=0)
        probabilities = [given.get(str(length + 1), 0) for length in range(longest)]
    try:
        table = np.array(probabilities, float)
    except (TypeError, ValueError, OverflowError):
        table = np.array(np.nan)
    if table.ndim != 1 or len(table) > MAX_TABLE or not (table >= 0).all():
        raise InputError(f"give a probability for each length, from 1 to at most {MAX_TABLE:,}")
    return table


def _smoothing_kernels(logs: Floats) -> tuple[Floats, Floats, Floats]:
    """The centre, width and weight of each kernel.

    Widths follow the square root law (Abramson 1982), scaled by leave-one-out likelihood.
    """
    step = _LOG_LENGTHS[1]
    places = np.minimum(np.rint(logs / step).astype(int), len(_LOG_LENGTHS) - 1)
    counts = np.bincount(places, minlength=len(_LOG_LENGTHS)).astype(float)
    centres = np.append(_LOG_LENGTHS[counts > 0], np.log(_PRIOR_LENGTH))
    weights = np.append(counts[counts > 0], 1)
    if len(logs):
        centres[-1] = np.median(logs)

    def widths_for(scale: float) -> Floats:
        pilot = np.log(_density(centres, centres, np.full(len(centres), scale), weights))
        widths = scale * np.exp((np.average(pilot, weights=weights) - pilot) / 2)
        return np.append(widths[:-1].clip(step, _PRIOR_WIDTH), _PRIOR_WIDTH)

    def left_out(widths: Floats) -> float:
        others = _density(centres, centres, widths, weights) - 1 / widths
        return float(weights[:-1] @ np.log(np.maximum(others[:-1], 1e-9)))

    return centres, max(map(widths_for, np.geomspace(0.03, 1, 8)), key=left_out), weights


def _density(at: Floats, centres: Floats, widths: Floats, weights: Floats) -> Floats:
    """The density of a mixture of normal distributions, up to a constant factor."""
    squares = np.minimum(((at[:, None] - centres) / widths) ** 2, 400)
    return np.asarray(np.exp(-squares / 2) @ (weights / widths))
