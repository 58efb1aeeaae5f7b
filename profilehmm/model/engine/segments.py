"""Viterbi for states with explicit durations: a semi-Markov, or generalised, HMM (Rabiner 1989).

A path is a series of *runs*, each in one state. A run scores its length, and each of its positions
on the state's *track* of emission scores. The state changes only at a *junction*, which has a
weight of its own. Time is proportional to the number of junctions.

A sequence comes in pieces. After each piece, only the runs that can still be on the best path are
kept, so the result is exact and memory grows only with the path itself.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.arrays import Floats, Integers
from profilehmm.model.engine.durations import Duration
from profilehmm.model.engine.graph import Junctions

_NONE = -1


class Segmentation(NamedTuple):
    states: Integers
    bounds: Integers  # run i covers bounds[i] to bounds[i + 1], counting from 0 and half-open
    nats: float


class _States(NamedTuple):
    tracks: Integers
    slopes: Floats
    limits: Integers  # from this length on, the bonus is constant
    bonuses: Floats  # ln P(length) − slope × length
    first_bonuses: Floats  # the same, for a run that began before the sequence
    max_gains: Floats  # by d: the most that a run's bonus can exceed that of a run begun d earlier


class _Runs(NamedTuple):
    """Candidate runs in order of start. Each state's first run begins the sequence."""

    states: Integers
    starts: Integers
    keys: Floats  # the best score up to the run's start, less the track's sum and the slope there
    backs: Integers  # the run before it on that path
    previous: Integers  # the latest earlier run of its state, if no barrier lies between
    best_so_far: Integers  # the run with the highest key, among this one and its `previous`


class _Frontier(NamedTuple):
    sums: Floats  # by track
    barriers: Integers  # by track: no run that starts before this position can continue
    latest: Integers  # by state


class SegmentDecoder:
    """A decoder for states that each have a track and a duration.

    The sequence is taken as a window on a longer one, so its first and last runs may be incomplete.
    `begin` and `end` are the nats for being in each state at the two ends.
    """

    def __init__(
        self, tracks: Integers, durations: Sequence[Duration], begin: Floats, end: Floats
    ) -> None:
        limits = np.array([len(duration.probabilities) + 2 for duration in durations])
        lengths, slopes = np.arange(limits.max() + 1), np.array([d.slope for d in durations])
        kinds = durations, [duration.remaining for duration in durations]
        along = np.outer(slopes, lengths)
        whole, first = np.array([[d.log_probability(lengths) for d in k] for k in kinds]) - along
        unfinished = np.array([[d.log_at_least(lengths) for d in k] for k in kinds]) - along
        self._begin, self._last_bonuses = begin, unfinished + end[:, None]
        least = np.minimum.accumulate(whole[:, ::-1], axis=1)[:, ::-1]
        max_gains = whole.max(axis=1, keepdims=True) - least
        self._states = _States(np.array(tracks, np.int64), slopes, limits, whole, first, max_gains)

    def best(self, pieces: Iterable[tuple[NDArray[np.floating], Junctions]]) -> Segmentation:
        """The best path through consecutive pieces. Its score is −inf if there is none.

        A piece is tracks × positions of nats, and the junctions that lie just before any of those
        positions, in order. No run covers a −inf of its track.
        """
        count, tracks = len(self._begin), self._states.tracks.max() + 1
        frontier = _Frontier(
            np.zeros(tracks), np.zeros(tracks, np.int64), np.empty(count, np.int64)
        )
        nowhere = np.full((3, count), _NONE)
        runs = _Runs(np.arange(count), np.zeros(count, np.int64), self._begin, *nowhere)
        length = 0
        for nats, junctions in pieces:
            known, capacity = len(runs.keys), len(junctions.weights)
            runs = _Runs._make(np.concatenate([old, np.empty(capacity, old.dtype)]) for old in runs)
            nats = np.ascontiguousarray(nats, np.float64)
            known = _extend(self._states, nats, length, junctions, frontier, runs, known)
            length += nats.shape[1]
            runs = self._pruned(_Runs._make(column[:known] for column in runs), frontier, length)
        return self._traced(runs, frontier, length)

    def _pruned(self, runs: _Runs, frontier: _Frontier, length: int) -> _Runs:
        kept = np.zeros(len(runs.keys), bool)
        kept[: len(frontier.latest)] = True
        _mark(self._states, frontier, runs, length, kept)
        numbers = np.flatnonzero(kept)
        runs = _Runs._make(column[numbers] for column in runs)
        return runs._replace(
            backs=np.where(runs.backs < 0, _NONE, numbers.searchsorted(runs.backs))
        )

    def _traced(self, runs: _Runs, frontier: _Frontier, length: int) -> Segmentation:
        tracks, limits = self._states.tracks[runs.states], self._states.limits[runs.states]
        kinds, lengths = (runs.backs == _NONE).astype(int), np.minimum(length - runs.starts, limits)
        nats = runs.keys + frontier.sums[tracks] + self._states.slopes[runs.states] * length
        nats += self._last_bonuses[kinds, runs.states, lengths]
        nats[runs.starts < frontier.barriers[tracks]] = -np.inf
        path = [int(nats.argmax())]
        while runs.backs[path[-1]] != _NONE:
            path.append(int(runs.backs[path[-1]]))
        path.reverse()
        return Segmentation(runs.states[path], np.append(runs.starts[path], length), nats.max())


@simd.kernel
def _extend(
    states: _States,
    nats: Floats,
    origin: int,
    junctions: Junctions,
    frontier: _Frontier,
    runs: _Runs,
    count: int,
) -> int:
    """Append the runs that the junctions open to the `count` there are. Returns the new count."""
    for state in range(len(frontier.latest)):
        frontier.latest[state] = _NONE
    for run in range(len(frontier.latest), count):
        _link(states, frontier, runs, run, frontier.latest[runs.states[run]])
    reached, source, best, back = origin, _NONE, -np.inf, _NONE
    for junction in range(len(junctions.weights)):
        position, target = junctions.positions[junction], junctions.targets[junction]
        if position != reached or junctions.sources[junction] != source:
            _advance(nats, origin, reached, position, frontier)
            reached, source = position, junctions.sources[junction]
            best, back = _close(states, frontier, runs, source, position)
        key = best + junctions.weights[junction]
        key -= frontier.sums[states.tracks[target]] + states.slopes[target] * position
        run, earlier = count, frontier.latest[target]
        if earlier != _NONE and runs.starts[earlier] == position:  # keep the better of the two
            if key <= runs.keys[earlier]:
                continue
            run, earlier = earlier, runs.previous[earlier]
        elif key > _pruning_threshold(states, frontier, runs, target, position):
            count += 1
        else:
            continue
        runs.states[run], runs.starts[run] = target, position
        runs.keys[run], runs.backs[run] = key, back
        _link(states, frontier, runs, run, earlier)
    _advance(nats, origin, reached, origin + nats.shape[1], frontier)
    return count


@simd.inlined
def _advance(nats: Floats, origin: int, start: int, stop: int, frontier: _Frontier) -> None:
    for track in range(len(frontier.sums)):
        row, total = simd.scalars(nats) + (track * nats.shape[1] - origin), frontier.sums[track]
        for position in range(start, stop):
            if row[position] > -np.inf:
                total += row[position]
            else:
                frontier.barriers[track] = position + 1
        frontier.sums[track] = total


@simd.inlined
def _pruning_threshold(
    states: _States, frontier: _Frontier, runs: _Runs, state: int, position: int
) -> float:
    """The key that a new run must exceed, or it loses to the state's best run at every end."""
    run = frontier.latest[state]
    if run == _NONE or runs.starts[run] < frontier.barriers[states.tracks[state]]:
        return -np.inf
    best = runs.best_so_far[run]
    older = min(position - runs.starts[best], states.limits[state])
    return float(runs.keys[best] - states.max_gains[state, older])


@simd.inlined
def _link(states: _States, frontier: _Frontier, runs: _Runs, run: int, earlier: int) -> None:
    state, best = runs.states[run], run
    if earlier == _NONE or runs.starts[earlier] < frontier.barriers[states.tracks[state]]:
        earlier = _NONE
    elif runs.keys[runs.best_so_far[earlier]] >= runs.keys[run]:
        best = runs.best_so_far[earlier]
    runs.previous[run], runs.best_so_far[run], frontier.latest[state] = earlier, best, run


@simd.inlined
def _close(
    states: _States, frontier: _Frontier, runs: _Runs, state: int, position: int
) -> tuple[float, int]:
    """The best score of a path whose run of `state` ends at `position`, and that run's number."""
    track, limit = states.tracks[state], states.limits[state]
    keys, starts = simd.scalars(runs.keys), simd.scalars(runs.starts)
    bonuses = simd.scalars(states.bonuses) + state * states.bonuses.shape[1]
    best, back, run = -np.inf, _NONE, frontier.latest[state]
    if frontier.barriers[track] == 0:
        best, back = keys[state] + states.first_bonuses[state, min(position, limit)], state
    if run != _NONE and starts[run] < frontier.barriers[track]:
        run = _NONE
    while run != _NONE:
        length, earlier = position - starts[run], simd.scalars(runs.previous)[run]
        if length >= limit:  # all the rest are in the tail, where the highest key wins
            length, run, earlier = limit, runs.best_so_far[run], _NONE
        if keys[run] + bonuses[length] > best:
            best, back = keys[run] + bonuses[length], run
        run = earlier
    return best + frontier.sums[track] + states.slopes[state] * position, back


@simd.kernel
def _mark(states: _States, frontier: _Frontier, runs: _Runs, length: int, kept: Integers) -> None:
    """Keep the runs that `_close` could yet choose, and the paths that lead to them."""
    for state in range(len(frontier.latest)):
        run = frontier.latest[state]
        while run != _NONE and length - runs.starts[run] < states.limits[state]:
            kept[run], run = True, runs.previous[run]
        if run != _NONE:
            kept[runs.best_so_far[run]] = True
    for run in range(len(kept) - 1, len(frontier.latest) - 1, -1):
        if kept[run]:
            kept[runs.backs[run]] = True
