"""Which sequences and models of a log-odds table are named, and in what order all are drawn."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from profilehmm.arrays import Floats, Integers

_LEAST_CHANCE_BITS = 5
_MOST_LEADERS = 25


class Side(NamedTuple):
    """The rows or the columns: those that are named, then strips of the others, with captions."""

    named: Integers
    strips: list[tuple[Integers, str]]

    @property
    def parts(self) -> list[Integers]:
        return [self.named, *(strip for strip, _ in self.strips)]


def chance_bits(pairs: int) -> int:
    """The score that the best of `pairs` unrelated pairs may reach, as P(x bits) ≤ 2^−x."""
    return max(math.ceil(math.log2(pairs)), _LEAST_CHANCE_BITS)


def best_of(bits: Floats, axis: int) -> Floats:
    return np.asarray(np.fmax.reduce(bits, axis, initial=-np.inf))


def ranked(bits: Floats) -> Integers:
    return np.argsort(-bits, kind="stable")


def leader_count(count: int, capacity: int) -> int:
    """How many of `count` to name where `capacity` names fit, leaving space for the strips."""
    return count if count <= capacity else min(max(3 * capacity // 5, 1), _MOST_LEADERS)


def top_of(bits: Floats, count: int) -> tuple[Integers, Integers]:
    """The best sequences and their best models, in the table's order."""
    rows = ranked(best_of(bits, 1))[:count]
    return np.sort(rows), np.sort(_leading_models(bits[rows], count, -np.inf))


def arranged(bits: Floats, chance: int, capacity: tuple[int, int], rank: bool) -> tuple[Side, Side]:
    """The order of the rows and of the columns.

    Only sequences above `chance` are grouped by best model, since grouping noise would draw a false
    diagonal. Models keep their order, unless some go unnamed or `rank` is true.
    """
    best, winners = best_of(bits, 1), _winners(bits)
    rows = _leading_sequences(best, winners, leader_count(len(bits), capacity[0]), chance)
    wanted = min(len(np.unique(winners[rows][best[rows] >= chance])), 3 * capacity[1] // 4)
    count = max(leader_count(bits.shape[1], capacity[1]), wanted)
    columns = np.sort(_leading_models(bits[rows], count, chance))
    others = np.setdiff1d(np.arange(bits.shape[1]), columns)
    if rank or len(others):
        theirs = best_of(bits[np.ix_(rows, columns)], 0)
        columns = columns[ranked(np.where(theirs >= chance, theirs, -np.inf))]

    places = np.append(columns, others).argsort()
    order = np.lexsort((-best, np.where(best >= chance, places[winners], len(places))))
    is_named, is_hit = np.isin(order, rows), best[order] >= chance
    strips = {f"at {chance} bits or over": is_hit, f"under {chance} bits": ~is_hit}
    return (
        _side(order[is_named], {what: order[kept & ~is_named] for what, kept in strips.items()}),
        _side(columns, {"models": others}),
    )


def _side(named: Integers, strips: dict[str, Integers]) -> Side:
    return Side(named, [(s, f"{len(s):,} more\n{what}") for what, s in strips.items() if len(s)])


def _winners(bits: Floats) -> Integers:
    return np.asarray((bits == best_of(bits, 1)[:, None]).argmax(axis=1))


def _leading_sequences(best: Floats, winners: Integers, count: int, chance: float) -> Integers:
    """The sequences to name.

    Half are the top scorers. Each other model's best sequence comes next, so that one family cannot
    take every place.
    """
    order = ranked(best)
    hits = order[best[order] >= chance]
    firsts = hits[np.sort(np.unique(winners[hits], return_index=True)[1])]
    return _first_distinct(count, order[: count - count // 2], firsts, order)


def _leading_models(bits: Floats, count: int, chance: float) -> Integers:
    """The best model of each of these sequences, then those that score highest with any."""
    best = best_of(bits, 1)
    hits = ranked(best)[: np.count_nonzero(best >= chance)]
    return _first_distinct(count, _winners(bits)[hits], ranked(best_of(bits, 0)))


def _first_distinct(count: int, *lists: Integers) -> Integers:
    joined = np.concatenate(lists)
    return joined[np.sort(np.unique(joined, return_index=True)[1])[:count]]
