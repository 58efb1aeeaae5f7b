"""Turning whole columns of numbers and text into lines."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = tuple[str, NDArray[Any]]  # a format, such as %5d, %6.1f or %9.2g, and its values
Field = list[str] | Numbers
TextGrid = NDArray[np.uint8]  # UTF-8 text, a row for each line


def printf(fields: list[Field]) -> str:
    """A line for each row, with a space between its fields.

    >>> print(printf([["a", "b"], ("%5.1f", np.array([-0.26, 1234.5]))]))
    a  -0.3
    b 1234.5
    """
    template = " ".join("%s" if isinstance(field, list) else field[0] for field in fields) + "\n"
    columns = (field if isinstance(field, list) else field[1] for field in fields)
    return "".join(formatted(template, *columns))


def formatted(template: str, *columns: Iterable[str] | NDArray[Any]) -> list[str]:
    """The template filled in with each row of the columns.

    >>> formatted("%s=%d", "ab", np.array([1, 2]))
    ['a=1', 'b=2']
    """
    lists = (column.tolist() if isinstance(column, np.ndarray) else column for column in columns)
    return list(map(template.__mod__, zip(*lists, strict=True)))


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
