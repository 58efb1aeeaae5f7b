"""Columns of values as columns of text: the step that every tabular writer shares."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import pick, slices
from profilehmm.io.printf import alike

Column = Sequence[Any] | NDArray[Any]
Columns = Mapping[str, Column]

_ROWS_AT_ONCE = 1 << 14
_FLOAT_FORMAT = ".6g"
_COARSE = re.compile(r"\.[0-3]f|\.[12]g")  # in which many values print alike


def row_slices(*columns: Column) -> Iterator[slice]:
    """Cut columns into runs of rows whose text takes little memory."""
    lengths = set(map(len, columns))
    if len(lengths) > 1:
        raise ValueError(f"columns differ in length: {sorted(lengths)}")
    return slices(lengths.pop(), _ROWS_AT_ONCE) if any(lengths) else iter(())


def is_numeric(column: Column) -> bool:
    first = next((value for value in column if value is not None), None)
    return isinstance(first, Real)


def cells(
    column: Column,
    escape: Callable[[list[str]], list[str]],
    number_format: str = "",
    missing: str = "",
) -> list[str]:
    """Each value as text. Only strings go through `escape`; None and NaN become `missing`.

    >>> cells([1.26, None, -np.inf], list, ".1f", missing=".")
    ['1.3', '.', '-inf']
    """
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return _numbers(column, number_format, missing)
    values = column.tolist() if isinstance(column, np.ndarray) else list(column)
    kinds = set(map(type, values))
    if kinds <= {str}:
        return escape(values)
    if len(kinds) > 1:
        texts = np.empty(len(values), object)
        for kind in kinds:
            rows = [row for row, value in enumerate(values) if type(value) is kind]
            texts[rows] = cells([values[row] for row in rows], escape, number_format, missing)
        return list(texts)
    if values[0] is None:
        return [missing] * len(values)
    if isinstance(values[0], int | float | np.number | np.bool_):
        return _numbers(np.array(values), number_format, missing)
    return escape(list(map(str, values)))


def _numbers(values: NDArray[Any], number_format: str, missing: str) -> list[str]:
    if values.dtype.kind == "b":
        return pick(["false", "true"], values)
    is_float = values.dtype.kind == "f"
    form = number_format or _FLOAT_FORMAT * is_float
    if len(values) and (not is_float or _COARSE.fullmatch(form)):
        examples, choices = alike(form, values)
        texts = pick([value.__format__(form) for value in examples], choices)
    else:
        texts = [value.__format__(form) for value in values.tolist()]
    for row in np.flatnonzero(np.isnan(values)):
        texts[row] = missing
    return texts
