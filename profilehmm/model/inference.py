"""What an HMM says about a sequence. These are methods of `HMM`; positions count from 1."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Floats, Integers, logarithm
from profilehmm.errors import InputError, check_choice
from profilehmm.model import engine as kernels
from profilehmm.model.base import SequenceError, TableAlgorithm, encode_all
from profilehmm.model.engine.graph import Graph, SymbolCodes
from profilehmm.model.paths import StatePath, path_of
from profilehmm.model.symbols import SequenceLike
from profilehmm.threads import in_order

if TYPE_CHECKING:
    import pandas as pd

    from profilehmm.model.hmm import HMM

By = Literal["state", "label"]
Decoder = Literal["viterbi", "posterior", "legal-posterior"]
Report = Literal[
    "segments", "summary", "topology", "path", "posteriors", "viterbi", "forward", "backward"
]

_DECISIVE_NATS = 1e9  # for a position that is right: a path's probability then only breaks ties


def require_possible(
    model: HMM, codes: Sequence[SymbolCodes], totals_nats: Floats, numbers: Sequence[int]
) -> None:
    """The totals are those of the sequences with these `numbers`."""
    if (refused := np.flatnonzero(totals_nats == -np.inf)).size:
        number = numbers[refused[0]]
        raise impossible(model, codes[number], number)


def impossible(model: HMM, codes: SymbolCodes, number: int) -> SequenceError:
    """The error for a sequence that has no path."""
    place = ""
    if not model.durations:
        at = dead_end(model._engine, codes)
        place = f" at position {at + 1:,}" if at < len(codes) else " at its end"
    return SequenceError(
        number,
        f"{model.name} cannot emit it, since every path meets a probability of 0{place}; "
        "check the input, or use a model without that zero",
    )


def dead_end(engine: kernels.Engine, codes: SymbolCodes) -> int:
    """The first position, from 0, that no path reaches; or the length, if only the end is not."""
    endless = kernels.Engine(_without_end(engine.graph), engine.emissions)
    return bisect_left(
        range(len(codes)), True, key=lambda at: endless.totals([codes[: at + 1]])[0] == -np.inf
    )


def _without_end(graph: Graph) -> Graph:
    inner = graph.targets < graph.size
    edges = graph.sources[inner], graph.targets[inner], graph.probabilities[inner]
    return Graph(graph.size, *edges, graph.silent)


def viterbi(model: HMM, sequence: SequenceLike) -> StatePath:
    """The likeliest path."""
    return decode(model, [sequence], "viterbi")[0]


def posterior(model: HMM, sequence: SequenceLike, by: By = "state") -> Floats:
    """Positions × states, or × `labels.names`: P(it emits that position | sequence)."""
    return posteriors(model, [sequence], by)[0]


def posteriors(model: HMM, sequences: Iterable[SequenceLike], by: By = "state") -> list[Floats]:
    """`posterior` of many sequences, without the cost of a call for each."""
    check_choice("grouping", by, By)
    codes = [model._in_context(symbols) for symbols in encode_all(model.alphabet, sequences)]
    groups, found = model.labels.members if by == "label" else None, []
    for batch in model._engine.batches(codes):
        tables, totals = model._engine.posteriors(codes[batch], groups)
        require_possible(model, codes, totals, range(len(codes))[batch])
        found += tables
    return found


def decode(
    model: HMM,
    sequences: Iterable[SequenceLike],
    algorithm: Decoder | None = None,
    by: By = "label",
    cpu: int | None = None,
) -> list[StatePath]:
    """Each sequence's path, by that `algorithm` or else by the model's own.

    `viterbi` finds the likeliest path. `posterior` takes the likeliest label, or state, at each
    position on its own, so it may use a forbidden transition; then its `log_probability` is −inf.
    `legal-posterior` has the most positions expected to be right among the paths that are allowed.

    `cpu` is the number of threads, by default one for each core. A sequence uses one.
    """
    algorithm = algorithm or model.algorithm
    check_choice("algorithm", algorithm, Decoder)
    check_choice("grouping", by, By)
    encoded = encode_all(model.alphabet, sequences)
    codes, numbers = [model._in_context(symbols) for symbols in encoded], range(len(encoded))
    engine = model._semi_markov if model.durations else model._engine

    def best_paths(batch: slice) -> list[StatePath]:
        paths, totals = engine.best_paths(codes[batch])
        require_possible(model, codes, totals, numbers[batch])
        return [StatePath(model, *pair) for pair in zip(paths, totals.tolist(), strict=True)]

    def posterior_paths(batch: slice) -> Iterator[StatePath]:
        for number in numbers[batch]:
            try:
                yield _posterior_path(model, encoded[number], algorithm == "legal-posterior", by)
            except SequenceError as error:
                raise SequenceError(number, error.cause) from None

    paths_of = best_paths if algorithm == "viterbi" else posterior_paths
    batches = engine.batches(codes)
    threads = cpu if len(batches) > 1 else 1
    found = in_order(lambda batch: list(paths_of(batch)), batches, threads)
    return list(chain.from_iterable(found))


def _posterior_path(model: HMM, symbols: Integers, legal: bool, by: By) -> StatePath:
    members, emitting = model.labels.members, model.graph.emitting
    if legal:
        gains = posterior(model, symbols, by) * _DECISIVE_NATS
        columns = model.labels.numbers[emitting] if by == "label" else emitting
        states = model._engine.steered_path(model._in_context(symbols), gains.take(columns, axis=1))
        return path_of(model, symbols, states)
    own = gains = posterior(model, symbols)
    if by == "label":  # a state's own posterior only breaks ties within its label
        gains = own @ members @ members.T + 1e-9 * own
    return path_of(model, symbols, gains.argmax(axis=1))


def joint_posterior(model: HMM, sequence: SequenceLike, first: int, second: int) -> Floats:
    """States × states: P(one emits position `first` and the other `second` | sequence)."""
    symbols = model.alphabet.encode(sequence)
    _check_positions(symbols, first, second)
    alone, table = posterior(model, symbols)[first - 1], model._engine.emissions
    codes = model._in_context(symbols)[:].astype(np.int32)
    emitted, codes[first - 1] = table[codes[first - 1]], len(table)
    result = np.zeros((len(model), len(model)))
    for state in np.flatnonzero(alone):
        only = emitted * (np.arange(len(model)) == state)
        given = kernels.Engine(model.graph, np.vstack([table, only])).posteriors([codes])[0][0]
        result[state] = alone[state] * given[second - 1]
    return result


def substring_log_probability(model: HMM, sequence: SequenceLike, first: int, last: int) -> float:
    """ln P(the model emits these symbols at positions `first` to `last`), whatever the rest is."""
    symbols = model.alphabet.encode(sequence)
    _check_positions(symbols, first, last)
    if first > last or (model.order and first > 1):
        raise InputError(
            "a substring runs forwards, and from position 1 if emissions have an order"
        )
    graph, table = model.graph, model._engine.emissions
    codes = np.append(np.full(first - 1, len(table)), model._in_context(symbols)[first - 1 : last])
    endless = kernels.Engine(_without_end(graph), np.vstack([table, np.ones(len(model))]))
    return float(endless.totals([codes])[0])


def table(
    model: HMM, sequence: SequenceLike, algorithm: TableAlgorithm = "forward"
) -> pd.DataFrame:
    """An algorithm's whole table, positions × states, in natural logarithms.

    A model with silent states has a position 0, before the first symbol.
    """
    check_choice("algorithm", algorithm, TableAlgorithm)
    codes = model._in_context(model.alphabet.encode(sequence))
    return _frame(model, model._engine.table(codes, algorithm))


def back_pointers(model: HMM, sequence: SequenceLike) -> pd.DataFrame:
    """For each cell of Viterbi's `table`, the state before it, "begin", or NA if it has no path."""
    graph, codes = model.graph, model._in_context(model.alphabet.encode(sequence))
    scores = model._engine.table(codes, "viterbi")
    rows = np.column_stack([scores, logarithm(np.arange(len(scores)) == 0)])
    names, result = np.array([*model.states, "begin"], object), np.full(scores.shape, None)
    for state in np.unique(graph.targets[graph.targets < graph.size]):
        edges = np.flatnonzero(graph.targets == state)
        edges = edges[np.argsort(graph.sources[edges] != state, kind="stable")]  # ties stay put
        sources, nats = graph.sources[edges], logarithm(graph.probabilities[edges])
        best = names[sources[(rows[:, sources] + nats).argmax(axis=1)]]
        result[:, state] = best if state in graph.silent else np.roll(best, 1)
    result[scores == -np.inf] = None
    return _frame(model, result).astype("string")


def _frame(model: HMM, rows: NDArray[Any]) -> pd.DataFrame:
    import pandas as pd

    frame = pd.DataFrame(rows, columns=pd.Index(model.states, name="state"))
    return frame.rename_axis("position").iloc[0 if model.silent else 1 :]


def _check_positions(symbols: Integers, *positions: int) -> None:
    for position in positions:
        if not 1 <= position <= len(symbols):
            raise InputError(
                f"position {position} is outside the sequence: use 1 to {len(symbols)}"
            )
