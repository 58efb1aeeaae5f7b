"""C's number formats for whole columns at once, several times faster than a number at a time."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = tuple[str, NDArray[Any]]  # a format, such as %5d, %6.1f or %9.2g, and its values
Field = list[str] | Numbers

_FEW_KEYS = 1 << 16


def printf(fields: list[Field]) -> str:
    """A line for each row, with a space between its fields.

    >>> print(printf([["a", "b"], ("%5.1f", np.array([-0.26, 1234.5]))]))
    a  -0.3
    b 1234.5
    """
    parts: list[list[str]] = []
    for is_text, group in groupby(fields, lambda field: isinstance(field, list)):
        run: list[Any] = list(group)
        parts += run if is_text else [_side_by_side(run)]
    return "\n".join([*map(" ".join, zip(*parts, strict=True)), ""])


def exact_scores(scores: Iterable[float]) -> str:
    """With two decimals, or as many as they have.

    >>> exact_scores([25.0, 20.125])
    '25.00 20.125'
    """
    return " ".join(np.format_float_positional(score, min_digits=2) for score in scores)


def _side_by_side(columns: list[Numbers]) -> list[str]:
    if not len(columns[0][1]):
        return []
    endings = [" "] * (len(columns) - 1) + ["\n"]
    texts = [
        _texts(form, end, values) for (form, values), end in zip(columns, endings, strict=True)
    ]
    # numpy pads the shorter texts of a column with NULs.
    return np.rec.fromarrays(texts).tobytes().replace(b"\0", b"").decode().splitlines()


def _texts(form: str, ending: str, values: NDArray[Any]) -> NDArray[np.bytes_]:
    """Values that will print alike are formatted only once."""
    keys = _keys(form, values)
    keys -= keys.min()
    if keys.max() >= _FEW_KEYS:
        _, keys = np.unique(keys, return_inverse=True)
    examples = np.full(keys.max() + 1, -1)
    examples[keys] = np.arange(len(keys))
    used = examples >= 0
    texts = list(map((form + ending).encode().__mod__, values[examples[used]].tolist()))
    return np.asarray(np.array(texts).take((used.cumsum() - 1).take(keys)))


def _keys(form: str, values: NDArray[Any]) -> NDArray[np.int64]:
    """Numbers that are equal only where the values print alike."""
    if form.endswith("d"):
        return values.astype(np.int64)
    digits, exponents = int(form[-2]), np.zeros(len(values))
    with np.errstate(all="ignore"):
        if form.endswith("g"):
            exponents = np.floor(np.log10(abs(values)))
            scaled = values / 10**exponents * 10 ** (digits - 1)
        else:
            scaled = values.astype(float) * 10**digits
        rounded = np.rint(scaled)
        keys = rounded + exponents * (10**digits + 1)
        # Ties, signed zeros and the ends of a float's range are left to printf, value by value.
        plain = (abs(scaled - rounded) < 0.499) & (abs(keys) < 1e15) & (exponents > -300)
        plain &= ~np.signbit(values) | (form.endswith("f") & (rounded != 0))
    _, odd = np.unique(values[~plain].astype(float).view(np.int64), return_inverse=True)
    keys[~plain] = keys.max(where=plain, initial=0) + 1 + odd
    return np.asarray(keys, np.int64)
