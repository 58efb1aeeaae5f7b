"""Probabilities as people write them, by name or as arrays, checked and made into tables."""

from __future__ import annotations

import graphlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from profilehmm.arrays import Floats, Integers
from profilehmm.errors import InputError, listed
from profilehmm.model.contexts import context_names
from profilehmm.model.engine.graph import Graph
from profilehmm.model.symbols import Symbols

# An array or nested lists; or mappings by name, in which what is left out is zero.
TableLike: TypeAlias = Any

_SUM_TOLERANCE = 2e-3  # how far from 1 a row may sum: printed tables have three decimals


class Axis:
    """Names along one axis of a table."""

    def __init__(self, what: str, names: Iterable[str]) -> None:
        self.what, self.names = what, tuple(names)
        self._numbers = {name: number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def number(self, name: object, place: str) -> int:
        if str(name) not in self._numbers:
            raise InputError(f"{place}: {name!r} is no {self.what}; use {listed(self.names)}")
        return self._numbers[str(name)]

    def items(self, table: TableLike, place: str) -> Iterable[tuple[int, Any]]:
        """A table's entries along this axis, by number."""
        if hasattr(table, "to_dict"):  # pandas, whose labels take precedence over its order
            table = table.T.to_dict()
        if isinstance(table, Mapping):
            return [(self.number(name, place), entry) for name, entry in table.items()]
        if isinstance(table, str) or not hasattr(table, "__len__") or len(table) != len(self):
            raise InputError(
                f"{place}: give {len(self):,} entries, one for each {self.what}, or name them"
            )
        return enumerate(table)

    def entries(self, row: TableLike, place: str) -> tuple[Integers, Floats]:
        """Where a row is not zero, and its values there."""
        items = self.items(row, place)
        if isinstance(row, np.ndarray):
            numbers, given = np.arange(len(self)), row.tolist()
        else:
            pairs = sorted(items, key=lambda pair: pair[0])
            numbers, given = np.array([n for n, _ in pairs], int), [value for _, value in pairs]
        try:
            values = np.array(given, float).reshape(len(numbers))
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{place}: give a number for each {self.what}") from None
        if not (values >= 0).all():
            wrong = (values >= 0).argmin()
            raise InputError(
                f"{place}: {values[wrong]} for {self.names[numbers[wrong]]!r} is no probability"
            )
        return numbers[values > 0], values[values > 0]

    def row(self, row: TableLike, place: str) -> Floats:
        result = np.zeros(len(self))
        numbers, values = self.entries(row, place)
        result[numbers] = values
        return result


def divisors(sums: Floats, place: Callable[[int], str]) -> Floats:
    """What to divide rows by, to undo rounding. A row that is further from 1 is refused."""
    wrong = ~(abs(sums - 1) <= _SUM_TOLERANCE)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"{place(row)} sum to {sums.flat[row]:.6g}: make them sum to 1")
    return np.where(abs(sums - 1) < 1e-12, 1.0, sums)


def distribution(axis: Axis, row: TableLike, place: str) -> Floats:
    values = axis.row(row, place)
    return values / divisors(values.sum(keepdims=True), lambda _: place)


def constructed(kind: type, given: Any, place: str, **more: Any) -> Any:
    """`given` if it is a `kind` already, or else a `kind` built from those keyword arguments."""
    try:
        return given if isinstance(given, kind) else kind(**more, **given)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except TypeError:
        fields = ", ".join(name for name in inspect.signature(kind).parameters if name not in more)
        raise InputError(f"{place}: give the fields of a {kind.__name__} ({fields})") from None


def weights_by_state(states: Axis, weights: TableLike, place: str) -> Floats:
    """A weight from 0 to 1 for each state; 1 where none is given."""
    result = states.row(weights, place)
    if not result.max() <= 1:
        raise InputError(f"{place}: {result.max()} is too much; use 0 to 1")
    given = [state for state, _ in states.items(weights, place)]
    return np.where(np.isin(np.arange(len(states)), given), result, 1.0)


def conditional(symbols: Symbols, order: int, table: TableLike, place: str) -> Floats:
    """Contexts × letters, not yet known to sum to 1."""
    letters = Axis("symbol", symbols.letters)
    if order == 0:
        return letters.row(table, place)[None]
    if isinstance(table, np.ndarray) and table.size == symbols.size ** (order + 1):
        table = table.reshape(-1, symbols.size)
    contexts = Axis("context", context_names(symbols, order))
    result = np.zeros((len(contexts), symbols.size))
    for context, row in contexts.items(table, place):
        result[context] = letters.row(row, f"{place} after {contexts.names[context]!r}")
    return result


def emission_table(
    states: Axis, symbols: Symbols, order: int, emissions: TableLike, silent: list[int]
) -> Floats:
    """States × letters, with an axis more for each symbol of context. Silent rows are zero."""
    result = np.zeros((len(states), symbols.size**order, symbols.size))
    for state, table in states.items(emissions, "emissions"):
        if table is not None:
            place = f"emissions of state {states.names[state]!r}"
            result[state] = conditional(symbols, order, table, place)
    sums = result.sum(axis=-1, keepdims=True)
    for state in silent:
        if sums[state].any():
            raise InputError(f"state {states.names[state]!r} is silent, so give it no emissions")
        sums[state] = 1

    def place_of(row: int) -> str:
        state, context = divmod(row, result.shape[1])
        after = f" after {context_names(symbols, order)[context]!r}" if order else ""
        hint = "" if result[state].any() else ", which is not listed as silent,"
        return f"the emissions of state {states.names[state]!r}{after}{hint}"

    return (result / divisors(sums, place_of)).reshape(len(states), *[symbols.size] * (order + 1))


def state_graph(
    states: Axis, start: TableLike, transitions: TableLike, end: TableLike | None, silent: list[int]
) -> Graph:
    """The checked graph of states, with edges in order of source and then target."""
    terminal = len(states)
    rows = [
        (state, *states.entries(row, f"transitions from state {states.names[state]!r}"))
        for state, row in states.items(transitions, "transitions")
    ]
    rows.append((terminal, *states.entries(start, "start")))
    if end is not None:
        last, values = states.entries(end, "end")
        if not len(last):
            raise InputError("no state leads to the end: give one a probability, or leave out end")
        rows += [(s, np.array([terminal]), values[[i]]) for i, s in enumerate(last.tolist())]
    sources = np.concatenate([np.full(len(targets), state) for state, targets, _ in rows])
    targets, values = (np.concatenate([row[column] for row in rows]) for column in (1, 2))

    def place_of(state: int) -> str:
        if state == terminal:
            return "the start probabilities"
        return f"the transitions from state {states.names[state]!r}" + " and its end" * (
            end is not None
        )

    sums = np.bincount(sources, values, terminal + 1).astype(float)
    values = values / divisors(sums, place_of)[sources]
    order = np.lexsort((targets, sources))
    graph = Graph(terminal, sources[order], targets[order], values[order], np.array(silent, int))
    return graph._replace(silent=_sorted_silent_states(states, graph))


def _sorted_silent_states(states: Axis, graph: Graph) -> Integers:
    inner = np.isin(graph.sources, graph.silent) & np.isin(graph.targets, graph.silent)
    sorter = graphlib.TopologicalSorter(dict.fromkeys(graph.silent.tolist(), ()))
    for source, target in zip(graph.sources[inner], graph.targets[inner], strict=True):
        sorter.add(int(target), int(source))
    try:
        return np.array(list(sorter.static_order()), int)
    except graphlib.CycleError as error:
        cycle = " -> ".join(states.names[state] for state in error.args[1])
        raise InputError(f"silent states form a cycle, {cycle}: let one of them emit") from None
