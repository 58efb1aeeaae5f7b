"""Text made from whole columns at once, several times faster than a value at a time."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = tuple[str, NDArray[Any]]  # a format, such as %5d, %6.1f or %9.2g, and its values
Field = list[str] | Numbers
TextGrid = NDArray[np.uint8]  # UTF-8 text, a row for each line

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
        parts += run if is_text else [_lines(run)]
    return "\n".join([*map(" ".join, zip(*parts, strict=True)), ""])


def exact_scores(scores: Iterable[float]) -> str:
    """With two decimals, or as many as they have.

    >>> exact_scores([25.0, 20.125])
    '25.00 20.125'
    """
    return " ".join(np.format_float_positional(score, min_digits=2) for score in scores)


def as_grid(texts: NDArray[Any]) -> TextGrid:
    """The bytes of each row of an array."""
    return texts.view(np.uint8).reshape(len(texts), texts[:1].nbytes)


def side_by_side(*parts: TextGrid | str) -> str:
    """The rows of several grids, less the NULs that pad them. A string stands in every row.

    >>> side_by_side(as_grid(np.array([b"a", b"bc"])), "=", as_grid(np.array([b"1", b"2"])), ";")
    'a=1;bc=2;'
    """
    grids = [np.frombuffer(p.encode(), np.uint8) if isinstance(p, str) else p for p in parts]
    edges = list(accumulate((grid.shape[-1] for grid in grids), initial=0))
    page = np.empty((len(grids[0]), edges[-1]), np.uint8)
    for grid, (start, stop) in zip(grids, pairwise(edges), strict=True):
        page[:, start:stop] = grid
    return page.tobytes().replace(b"\0", b"").decode()


def _lines(columns: list[Numbers]) -> list[str]:
    if not len(columns[0][1]):
        return []
    # Columns of one format go together: that saves calls, and they have many values in common.
    texts = {
        form: iter(_texts(form, np.array([values for own, values in columns if own == form])))
        for form in dict(columns)
    }
    first, *others = (as_grid(next(texts[form])) for form, _ in columns)
    return side_by_side(first[:, 1:], *others, "\n").splitlines()


def _texts(form: str, columns: NDArray[Any]) -> NDArray[np.bytes_]:
    """Each value after a space."""
    examples, choices = alike(form, columns.ravel())
    texts = np.array(list(map(f" {form}".encode().__mod__, examples)))
    return texts.take(choices).reshape(columns.shape)


def alike(form: str, values: NDArray[Any]) -> tuple[list[Any], NDArray[np.intp]]:
    """One of each set of values that will print alike, and which of those each value is like."""
    keys = _keys(form, values)
    keys -= keys.min()
    if keys.max() >= _FEW_KEYS:
        _, keys = np.unique(keys, return_inverse=True)
    examples = np.full(keys.max() + 1, -1)
    examples[keys] = np.arange(len(keys))
    used = examples >= 0
    return values[examples[used]].tolist(), (used.cumsum() - 1).take(keys)


def _keys(form: str, values: NDArray[Any]) -> NDArray[np.int64]:
    """Numbers that are equal only where the values print alike."""
    if values.dtype.kind != "f":
        return values.astype(np.int64)
    values, digits, exponents = values.astype(float), int(form[-2]), np.zeros(len(values))
    with np.errstate(all="ignore"):
        if form.endswith("g"):
            exponents = np.floor(np.log10(abs(values)))
            scaled = values / 10**exponents * 10 ** (digits - 1)
        else:
            scaled = values * 10**digits
        rounded = np.rint(scaled)
        keys = rounded + exponents * (10**digits + 1)
        # Ties, signed zeros and the ends of a float's range are left to printf, value by value.
        plain = (abs(scaled - rounded) < 0.499) & (abs(keys) < 1e15) & (exponents > -300)
        plain &= ~np.signbit(values) | (form.endswith("f") & (rounded != 0))
    if not plain.all():
        _, odd = np.unique(values[~plain].view(np.int64), return_inverse=True)
        keys[~plain] = keys.max(where=plain, initial=0) + 1 + odd
    return np.asarray(keys, np.int64)
