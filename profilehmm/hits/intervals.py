"""Intervals along sequences, many at once. Each includes both its ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices, Mask, runs


def covered(groups: Indices, starts: Indices, ends: Indices, count: int) -> NDArray[Any]:
    """For each of `count` groups, how many positions lie in at least one of its intervals.

    >>> covered(np.array([0, 0]), np.array([1, 3]), np.array([4, 9]), 2).tolist()
    [9.0, 0.0]
    """
    order, reach = _sweep(groups, starts, ends)
    fresh = ends[order] - np.maximum(reach, starts[order] - 1)
    return np.bincount(groups[order], fresh.clip(0), count)


def non_overlapping(
    groups: Indices, starts: Indices, ends: Indices, may_overlap: Callable[[Indices, Indices], Mask]
) -> Mask:
    """Given intervals best first, keep each that overlaps no kept interval of its group.

    >>> starts, ends = np.array([1, 5, 9]), np.array([5, 9, 12])
    >>> non_overlapping(np.zeros(3, int), starts, ends, np.equal).tolist()
    [True, False, True]
    """
    order, reach = _sweep(groups, starts, ends)
    clusters = np.empty(len(order), np.int64)  # chains of overlapping intervals
    clusters[order] = np.cumsum(starts[order] > reach)
    undecided, is_kept = np.argsort(clusters, kind="stable"), np.zeros(len(order), bool)
    while len(undecided):  # each round keeps the best interval that is left in every cluster
        firsts, sizes = runs(clusters[undecided])
        is_kept[undecided[firsts]] = True
        rivals = undecided[firsts].repeat(sizes)
        apart = (starts[undecided] > ends[rivals]) | (ends[undecided] < starts[rivals])
        undecided = undecided[(apart | may_overlap(undecided, rivals)) & (undecided != rivals)]
    return is_kept


def _sweep(groups: Indices, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """The order by group and start, and for each interval the furthest earlier end in its group."""
    shifts = groups.astype(np.int64) * (int(ends.max(initial=0)) + 1)
    order = np.argsort(shifts + starts, kind="stable")
    reach = np.maximum.accumulate(np.append(0, (shifts + ends)[order]))[:-1]
    return order, reach - shifts[order]
