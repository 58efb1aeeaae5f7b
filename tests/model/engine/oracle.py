"""Slow and obvious answers, from a model's dense tables alone."""

import math

import numpy as np

from profilehmm import HMM


def random_model(rng, emitting=3, silent=2, end=True, zeros=0.3, alphabet="abc", **more):
    size = emitting + silent
    quiet = rng.permutation(size)[:silent]  # silent steps go only onwards in this order

    def rows(count, width):
        table = rng.random((count, width)) + 0.05
        return table * (rng.random((count, width)) >= zeros)

    steps, emissions = rows(size + 1, size + 1), rows(size, len(alphabet))
    loud = np.delete(np.arange(size), quiet)
    steps[np.arange(size + 1), rng.choice(loud, size + 1)] += 0.3
    steps[loud[0], size] += 0.2
    steps[:, size] *= end
    steps[size, size] = 0
    for rank, state in enumerate(quiet):
        steps[state, quiet[: rank + 1]] = 0
    emissions[np.arange(size), rng.integers(len(alphabet), size=size)] += 0.3
    emissions /= emissions.sum(axis=1, keepdims=True)
    emissions[quiet] = 0
    steps /= steps.sum(axis=1, keepdims=True)
    return HMM(
        states=[f"s{number}" for number in range(size)],
        alphabet=alphabet,
        start=steps[size, :size],
        transitions=steps[:size, :size],
        end=steps[:size, size] if end else None,
        emissions=emissions,
        silent=[f"s{number}" for number in quiet],
        **more,
    )


def all_paths(model, symbols):
    """Every route that emits the symbols, with its probability."""
    silent = [name in model.silent for name in model.states]

    def extend(route, done, weight):
        if done == len(symbols):
            if model.end is None:
                yield route, weight
                return
            if route and model.end[route[-1]]:
                yield route, weight * model.end[route[-1]]
        for state, step in enumerate(model.transitions[route[-1]] if route else model.start):
            if step and silent[state]:
                yield from extend((*route, state), done, weight * step)
            elif step and done < len(symbols) and (e := model.emissions[state, symbols[done]]):
                yield from extend((*route, state), done + 1, weight * step * e)

    return list(extend((), 0, 1.0))


def emitters(model, route):
    return [state for state in route if model.states[state] not in model.silent]


def ln(probability):
    return math.log(probability) if probability else -math.inf


def in_logs(model, symbols):
    """Forward, Viterbi and Backward tables of a model with no silent states and no end."""
    with np.errstate(divide="ignore"):
        start, steps = np.log(model.start), np.log(model.transitions)
        emitted = np.log(model.emissions.T[symbols])
    forward, best, backward = np.zeros((3, len(symbols), len(model)))
    forward[0] = best[0] = start + emitted[0]
    for i in range(1, len(symbols)):
        forward[i] = np.logaddexp.reduce(forward[i - 1][:, None] + steps) + emitted[i]
        best[i] = (best[i - 1][:, None] + steps).max(axis=0) + emitted[i]
        backward[-1 - i] = np.logaddexp.reduce(steps + emitted[-i] + backward[-i], axis=1)
    return forward, best, backward
