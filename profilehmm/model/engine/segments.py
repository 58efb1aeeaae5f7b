"""Viterbi for states with explicit durations: a semi-Markov, or generalised, HMM.

A path is a series of *runs*, each in one state. A run scores its length, and each of its positions
on the state's *track*. One gives way to the next only at a *junction*, which has a weight of its
own. The work goes with the number of junctions, so a model with few candidates is quick.

A sequence comes in pieces. After each, only the runs that can still matter are kept, so the result
is exact and memory does not grow with the sequence, beyond the path itself.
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
    leads: Floats  # the most that a run's bonus can exceed that of one so much older


class _Runs(NamedTuple):
    """In order of start. The first of each state is the one that opens the sequence."""

    states: Integers
    starts: Integers
    keys: Floats  # the best score up to its start, less its track's sum and slope up to there
    backs: Integers  # the run before it on that path
    rivals: Integers  # the latest earlier run of its state, if no barrier lies between
    champions: Integers  # which of it and all its rivals has the highest key


class _Front(NamedTuple):
    sums: Floats  # by track
    barriers: Integers  # by track: no run that starts before this can go on
    latest: Integers  # by state


class SegmentDecoder:
    """For states with those tracks and durations.

    The sequence is a window on a longer one: its first run is what remains of one, and its last
    may go on. `begin` and `end` are the nats for being in each state there.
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
        leads = whole.max(axis=1, keepdims=True) - least
        self._states = _States(np.array(tracks, np.int64), slopes, limits, whole, first, leads)

    def best(self, pieces: Iterable[tuple[NDArray[np.floating], Junctions]]) -> Segmentation:
        """The best path through consecutive pieces. Its score is −inf if there is none.

        A piece is tracks × positions of nats, and the junctions that lie just before any of those
        positions, in order. No run covers a −inf of its track.
        """
        count, tracks = len(self._begin), self._states.tracks.max() + 1
        front = _Front(np.zeros(tracks), np.zeros(tracks, np.int64), np.empty(count, np.int64))
        nowhere = np.full((3, count), _NONE)
        runs = _Runs(np.arange(count), np.zeros(count, np.int64), self._begin, *nowhere)
        length = 0
        for nats, junctions in pieces:
            known, room = len(runs.keys), len(junctions.weights)
            runs = _Runs._make(np.concatenate([old, np.empty(room, old.dtype)]) for old in runs)
            nats = np.ascontiguousarray(nats, np.float64)
            known = _extend(self._states, nats, length, junctions, front, runs, known)
            length += nats.shape[1]
            runs = self._alive(_Runs._make(column[:known] for column in runs), front, length)
        return self._traced(runs, front, length)

    def _alive(self, runs: _Runs, front: _Front, length: int) -> _Runs:
        kept = np.zeros(len(runs.keys), bool)
        kept[: len(front.latest)] = True
        _mark(self._states, front, runs, length, kept)
        numbers = np.flatnonzero(kept)
        runs = _Runs._make(column[numbers] for column in runs)
        return runs._replace(
            backs=np.where(runs.backs < 0, _NONE, numbers.searchsorted(runs.backs))
        )

    def _traced(self, runs: _Runs, front: _Front, length: int) -> Segmentation:
        tracks, limits = self._states.tracks[runs.states], self._states.limits[runs.states]
        kinds, lengths = (runs.backs == _NONE).astype(int), np.minimum(length - runs.starts, limits)
        nats = runs.keys + front.sums[tracks] + self._states.slopes[runs.states] * length
        nats += self._last_bonuses[kinds, runs.states, lengths]
        nats[runs.starts < front.barriers[tracks]] = -np.inf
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
    front: _Front,
    runs: _Runs,
    count: int,
) -> int:
    """Add to the `count` runs those that the junctions open. Returns how many there are then."""
    for state in range(len(front.latest)):
        front.latest[state] = _NONE
    for run in range(len(front.latest), count):
        _enlist(states, front, runs, run, front.latest[runs.states[run]])
    reached, source, best, back = origin, _NONE, -np.inf, _NONE
    for junction in range(len(junctions.weights)):
        position, target = junctions.positions[junction], junctions.targets[junction]
        if position != reached or junctions.sources[junction] != source:
            _advance(nats, origin, reached, position, front)
            reached, source = position, junctions.sources[junction]
            best, back = _close(states, front, runs, source, position)
        key = best + junctions.weights[junction]
        key -= front.sums[states.tracks[target]] + states.slopes[target] * position
        run, rival = count, front.latest[target]
        if rival != _NONE and runs.starts[rival] == position:  # keep the better of the two
            if key <= runs.keys[rival]:
                continue
            run, rival = rival, runs.rivals[rival]
        elif key > _hopeless(states, front, runs, target, position):
            count += 1
        else:
            continue
        runs.states[run], runs.starts[run] = target, position
        runs.keys[run], runs.backs[run] = key, back
        _enlist(states, front, runs, run, rival)
    _advance(nats, origin, reached, origin + nats.shape[1], front)
    return count


@simd.inlined
def _advance(nats: Floats, origin: int, start: int, stop: int, front: _Front) -> None:
    for track in range(len(front.sums)):
        row, total = simd.scalars(nats) + (track * nats.shape[1] - origin), front.sums[track]
        for position in range(start, stop):
            if row[position] > -np.inf:
                total += row[position]
            else:
                front.barriers[track] = position + 1
        front.sums[track] = total


@simd.inlined
def _hopeless(states: _States, front: _Front, runs: _Runs, state: int, position: int) -> float:
    """A new run with no higher a key would lose to the state's champion wherever both ended."""
    run = front.latest[state]
    if run == _NONE or runs.starts[run] < front.barriers[states.tracks[state]]:
        return -np.inf
    champion = runs.champions[run]
    older = min(position - runs.starts[champion], states.limits[state])
    return float(runs.keys[champion] - states.leads[state, older])


@simd.inlined
def _enlist(states: _States, front: _Front, runs: _Runs, run: int, rival: int) -> None:
    state, champion = runs.states[run], run
    if rival == _NONE or runs.starts[rival] < front.barriers[states.tracks[state]]:
        rival = _NONE
    elif runs.keys[runs.champions[rival]] >= runs.keys[run]:
        champion = runs.champions[rival]
    runs.rivals[run], runs.champions[run], front.latest[state] = rival, champion, run


@simd.inlined
def _close(
    states: _States, front: _Front, runs: _Runs, state: int, position: int
) -> tuple[float, int]:
    """The best score of a path whose run of that state ends at the position, and that run."""
    track, limit = states.tracks[state], states.limits[state]
    keys, starts = simd.scalars(runs.keys), simd.scalars(runs.starts)
    bonuses = simd.scalars(states.bonuses) + state * states.bonuses.shape[1]
    best, back, run = -np.inf, _NONE, front.latest[state]
    if front.barriers[track] == 0:
        best, back = keys[state] + states.first_bonuses[state, min(position, limit)], state
    if run != _NONE and starts[run] < front.barriers[track]:
        run = _NONE
    while run != _NONE:
        length, rival = position - starts[run], simd.scalars(runs.rivals)[run]
        if length >= limit:  # all the rest are in the tail, where the highest key wins
            length, run, rival = limit, runs.champions[run], _NONE
        if keys[run] + bonuses[length] > best:
            best, back = keys[run] + bonuses[length], run
        run = rival
    return best + front.sums[track] + states.slopes[state] * position, back


@simd.kernel
def _mark(states: _States, front: _Front, runs: _Runs, length: int, kept: Integers) -> None:
    """Keep the runs that `_close` could yet choose, and the paths that lead to them."""
    for state in range(len(front.latest)):
        run = front.latest[state]
        while run != _NONE and length - runs.starts[run] < states.limits[state]:
            kept[run], run = True, runs.rivals[run]
        if run != _NONE:
            kept[runs.champions[run]] = True
    for run in range(len(kept) - 1, len(front.latest) - 1, -1):
        if kept[run]:
            kept[runs.backs[run]] = True
