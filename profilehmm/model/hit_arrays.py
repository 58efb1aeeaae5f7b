"""Hits, their domains and their steps: three arrays, each of which points into the next."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Arrays = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


class Linked(Protocol):
    @property
    def hits(self) -> NDArray[Any]: ...
    @property
    def domains(self) -> NDArray[Any]: ...
    @property
    def steps(self) -> NDArray[Any]: ...


def joined(parts: Sequence[Linked]) -> Arrays:
    """Several sets of the arrays, end to end."""
    columns = [[p.hits for p in parts], [p.domains for p in parts], [p.steps for p in parts]]
    hits, domains, steps = (np.concatenate(column, dtype=column[0].dtype) for column in columns)
    sizes = np.array([[*map(len, column)] for column in columns])
    starts = sizes.cumsum(axis=1) - sizes
    hits["first_domain"] += starts[1].repeat(sizes[0])
    domains["first_step"] += starts[2].repeat(sizes[1])
    return hits, domains, steps
