"""Sequences drawn from an HMM."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from profilehmm import hmm as kernels
from profilehmm.errors import InputError
from profilehmm.hmm.graph import Integers
from profilehmm.model.contexts import with_unknowns
from profilehmm.model.general import Seed
from profilehmm.model.paths import StatePath, path_of

if TYPE_CHECKING:
    from profilehmm.model.hmm import HMM

MAX_LENGTH = 100_000_000


class Sample(NamedTuple):
    text: str
    path: StatePath


def sample(model: HMM, length: int | None = None, seed: Seed = None) -> Sample:
    """Draw a sequence and its path: of that length or, with an end state, until the end.

    >>> from profilehmm import catalog
    >>> rolls, path = catalog.get("casino").sample(300, seed=1)
    >>> len(rolls), len(path)
    (300, 300)
    """
    symbols, states = draw(model, length, np.random.default_rng(seed))
    return Sample(model.alphabet.decode(symbols), path_of(model, symbols, states))


def draw(model: HMM, length: int | None, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """Symbol numbers, and the state that emitted each."""
    if model.graph.has_end and length is not None:
        raise InputError(f"{model.name} has an end, so it draws its own lengths: give none")
    if not model.graph.has_end and not (length is not None and 0 <= length <= MAX_LENGTH):
        raise InputError(f"{model.name} has no end, so give a length, up to {MAX_LENGTH:,}")
    states, size = _emitting_states(model, length, rng), model.alphabet.size
    table, symbols = with_unknowns(model.emissions).flatten(), np.empty(len(states), np.int32)
    contexts = (size + 1) ** model.order
    kernels.draw_symbols(table, size, contexts, states, rng.random(len(states)), symbols)
    return symbols, states


def _emitting_states(model: HMM, length: int | None, rng: np.random.Generator) -> Integers:
    graph = model.graph
    emits = np.isin(np.arange(graph.size + 1), graph.emitting)
    state, pieces, drawn = graph.size, [], 0
    while drawn <= MAX_LENGTH:
        visits = np.empty(min(max(2 * drawn, 256), 1 << 20), np.int32)
        edges = (graph.starts, graph.targets, graph.probabilities)
        visits = visits[: kernels.walk(*edges, state, rng.random(len(visits)), visits)]
        pieces.append(visits[emits[visits]])
        state, drawn = int(visits[-1]), drawn + len(pieces[-1])
        if state == graph.size or (length is not None and drawn >= length):
            return np.concatenate(pieces)[:length]
    raise InputError(
        f"{model.name} did not end in {MAX_LENGTH:,} symbols: let each state reach the end"
    )
