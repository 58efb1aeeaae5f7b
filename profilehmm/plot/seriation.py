"""Ordering the rows of a table so that similar ones are neighbours.

It is principal direction divisive partitioning (Boley 1998), which needs no table of distances.
"""

import numpy as np

from profilehmm.arrays import Floats, Indices

_MOST_SPLITS = 20  # of any one row's group, which bounds the time
_POWER_ITERATIONS = 8


def by_similarity(values: Floats, splits: int = _MOST_SPLITS) -> Indices:
    """Split the rows in two, and each group again. The group with the higher mean goes first.

    >>> by_similarity(np.array([[0, 0, 1.0], [1, 1, 0], [0, 0, 1], [1, 1, 0]])).tolist()
    [1, 3, 0, 2]
    """
    if len(values) < 3 or not splits or (values == values[0]).all():
        return np.argsort(-values.sum(axis=1), kind="stable")
    groups = sorted(_two_groups(values), key=lambda rows: (-values[rows].mean(), rows[0]))
    return np.concatenate([rows[by_similarity(values[rows], splits - 1)] for rows in groups])


def _two_groups(values: Floats) -> list[Indices]:
    """Cut along the first principal component, where that leaves the least variance."""
    centred = values - values.mean(axis=0)
    places = centred @ centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(_POWER_ITERATIONS):
        places = centred @ (places @ centred / np.abs(places).max())
    order, sizes = np.argsort(places, kind="stable"), np.arange(1, len(values))
    explained = places[order].cumsum()[:-1] ** 2 / (sizes * sizes[::-1])
    return [np.sort(rows) for rows in np.split(order, [explained.argmax() + 1])]
