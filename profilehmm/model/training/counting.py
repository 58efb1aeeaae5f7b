"""The two steps of Baum-Welch: count the uses of each parameter, then re-estimate it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from profilehmm.arrays import Floats, Integers
from profilehmm.errors import InputError
from profilehmm.model import engine
from profilehmm.model.base import SequenceError, encode_all
from profilehmm.model.contexts import letter_counts
from profilehmm.model.inference import first_unreachable, impossible
from profilehmm.model.paths import edges_along, with_silent_states
from profilehmm.model.symbols import SequenceLike, is_one_array
from profilehmm.model.ties import pooled
from profilehmm.threads import in_order

if TYPE_CHECKING:
    from profilehmm.model.hmm import HMM

_MIN_PROBABILITY = 1e-30  # a floor that keeps scaled arithmetic from underflowing
_PRIOR_WEIGHT = 2.0  # observations. For a uniform row of two, this is Laplace's rule.


class ParameterCounts(NamedTuple):
    edges: Floats
    emissions: Floats  # shaped as the model's


class TrainingSet:
    """Training sequences. With labels, each pair of code and label is a code of its own."""

    def __init__(
        self,
        model: HMM,
        sequences: Iterable[SequenceLike],
        labels: Iterable[SequenceLike | None] | None = None,
    ) -> None:
        model._refuse_durations()
        self.codes = [
            model._in_context(symbols)[:] for symbols in encode_all(model.alphabet, sequences)
        ]
        if not any(map(len, self.codes)):
            raise InputError("there is nothing to train on: give at least one sequence")
        if labels is None and len(self.codes) > 1 and max(map(len, self.codes)) == 1:
            raise InputError(
                f"these are {len(self.codes):,} sequences of one symbol each, which show no "
                "transitions: if they are one sequence, give it within a list"
            )
        self.masks = np.ones((1, len(model)))
        self.labelled = np.zeros(len(model.labels.names) + 1, bool)  # by label: is it ever given?
        if labels is not None:
            self.masks = np.vstack([model.labels.members.T, self.masks])
            pairs = enumerate(zip(self.codes, one_each(labels, self.codes, "labels"), strict=True))
            self.codes = [self._labelled(model, number, *pair) for number, pair in pairs]

    def e_step(
        self,
        model: HMM,
        best_path: bool,
        count: bool,
        cpu: int | None,
        chosen: Sequence[int] | None = None,
    ) -> tuple[float, ParameterCounts | None]:
        """The summed ln P of all or the `chosen` sequences and, with `count`, the expected counts.

        With `best_path`, both are taken along the Viterbi paths alone.
        """
        numbers = range(len(self.codes)) if chosen is None else chosen
        sequences = [self.codes[number] for number in numbers]
        table = model._code_table()
        masked = engine.Engine(model.graph, (table[:, None] * self.masks).reshape(-1, len(model)))

        def work(batch: slice) -> tuple[Any, Any, Floats]:
            codes = sequences[batch]
            if not best_path:
                return masked.counts(codes) if count else (0, 0, masked.totals(codes))
            paths, totals = masked.best_paths(codes)
            routes = [with_silent_states(model, path) for path in paths]
            return *count_routes(model, codes, paths, routes, len(masked.emissions)), totals

        batches, nats = masked.batches(sequences), 0.0
        edges, emissions = np.zeros(len(model.graph.sources)), np.zeros(masked.emissions.shape)
        results = in_order(work, batches, cpu if len(batches) > 1 else 1)
        for batch, (taken, emitted, totals) in zip(batches, results, strict=True):
            if totals.min() == -np.inf:
                raise self._impossible(model, masked, numbers[batch][int(totals.argmin())])
            edges, emissions, nats = edges + taken, emissions + emitted, nats + float(totals.sum())
        if not count:
            return nats, None
        by_code = emissions.reshape(len(table), -1, len(model)).sum(axis=1)
        return nats, ParameterCounts(edges, letter_counts(by_code, model.emissions, model.alphabet))

    def _impossible(self, model: HMM, masked: engine.Engine, number: int) -> SequenceError:
        codes, kinds = self.codes[number], len(self.masks)
        if kinds == 1:
            return impossible(model, codes, number)
        names, at = model.labels.names, first_unreachable(masked.graph, masked.emissions, codes)
        place = "at its end"
        if at < len(codes):
            code, label = divmod(int(codes[at]), kinds)
            symbol = model.alphabet.names[code % len(model.alphabet.names)]
            place = f"at position {at + 1:,}, where {symbol!r} "
            place += f"is labelled {names[label]}" if label < len(names) else "has no label"
        return SequenceError(
            number,
            f"{model.name} cannot emit it with its labels, since every path meets a probability "
            f"of 0 {place}; correct the labels, mark them ?, or allow that step in the model",
        )

    def _labelled(self, model: HMM, number: int, codes: Integers, labels: Any) -> Integers:
        unknown = len(self.masks) - 1
        try:
            known = np.full(len(codes), unknown) if labels is None else model.labels.encode(labels)
        except InputError as error:
            raise SequenceError(number, f"the label {error}") from None
        if len(known) != len(codes):
            raise SequenceError(
                number,
                f"{len(codes):,} symbols have {len(known):,} labels; "
                "give one for each, with ? where it is not known",
            )
        self.labelled[known] = True
        return codes.astype(np.int32) * len(self.masks) + known.astype(np.int32)


def one_each(items: Iterable[Any], sequences: Sequence[Any], what: str) -> list[Any]:
    """The labels or paths as a list, checked to have one item for each sequence."""
    if isinstance(items, Mapping):
        raise InputError(f"give the {what} as a list, in the order of the sequences")
    given = [items] if isinstance(items, str) or is_one_array(items) else list(items)
    if given and all(isinstance(item, Integral) for item in given):
        raise InputError(
            f"the {what} are numbers: give those of each sequence within a list; if they are "
            "hmmlearn's lengths, give np.split(X, np.cumsum(lengths)[:-1]) as the sequences"
        )
    if len(given) != len(sequences):
        raise InputError(f"{len(sequences):,} sequences have {len(given):,} {what}: give one each")
    return given


def count_routes(
    model: HMM,
    codes: Sequence[Integers],
    states: Sequence[Integers],
    routes: Sequence[Integers],
    table_rows: int,
) -> tuple[Floats, Floats]:
    """Uses of each edge, and of each emission as codes × states. A missing edge is not counted."""
    taken = np.concatenate([edges_along(model.graph, route) for route in routes])
    cells = np.concatenate(codes, dtype=int) * len(model) + np.concatenate(states, dtype=int)
    emitted = np.bincount(cells, minlength=table_rows * len(model)).reshape(-1, len(model))
    edges = np.bincount(taken + 1, minlength=len(model.graph.sources) + 1)[1:]
    return edges.astype(float), emitted.astype(float)


def pseudocounts(given: HMM, each: float | None) -> ParameterCounts:
    """A pseudocount of `each` for every probability that is not zero.

    With None, each row gets `_PRIOR_WEIGHT` in all, in proportion to its given probabilities. The
    prior then weighs no more in a large model than in a small one, and a rare transition stays
    rare. Tied rows count as one row.
    """
    edges, emissions, ties = given.graph.probabilities, given.emissions, given._ties
    if each is not None:
        return ParameterCounts(each * np.sign(edges), each * np.sign(emissions))
    return ParameterCounts(
        _PRIOR_WEIGHT * edges / np.bincount(ties.edges)[ties.edges],
        _PRIOR_WEIGHT * (emissions.T / np.bincount(ties.emissions)[ties.emissions]).T,
    )


def from_counts(given: HMM, current: HMM, *summands: ParameterCounts) -> HMM:
    """The M step: a model from the sum of these counts, with the zeros and ties of `given`.

    A row with no counts stays as it is in `current`.
    """
    graph, counts = (
        given.graph,
        ParameterCounts(*(np.sum(parts, 0) for parts in zip(*summands, strict=True))),
    )
    edges = pooled(counts.edges * (graph.probabilities > 0), given._ties.edges)
    emitted = pooled(counts.emissions * (given.emissions > 0), given._ties.emissions)
    return given._with_parameters(
        _reestimated(edges, pooled(edges, graph.sources), current.graph.probabilities),
        _reestimated(emitted, emitted.sum(axis=-1, keepdims=True), current.emissions),
    )


def _reestimated(counts: Floats, totals: Floats, otherwise: Floats) -> Floats:
    shares = np.divide(counts, totals, out=otherwise.copy(), where=totals > 0)
    return np.where(shares > 0, np.maximum(shares, _MIN_PROBABILITY), 0)
