"""Baum-Welch and Viterbi training (Durbin et al. 1998, section 3.3), with random restarts.

A model's states, zeros, ties and labels stay as they are.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import numpy as np

from profilehmm.arrays import Floats, Integers
from profilehmm.display import Tabular
from profilehmm.errors import InputError, check_choice, check_not_negative
from profilehmm.model.base import NamedModel, Seed, SequenceError, encode_all
from profilehmm.model.contexts import letter_counts
from profilehmm.model.paths import as_route, emitted_along, first_zero
from profilehmm.model.symbols import SequenceLike
from profilehmm.model.training import counting
from profilehmm.model.training.counting import (
    ParameterCounts,
    TrainingSet,
    from_counts,
    pseudocounts,
)
from profilehmm.model.training.label_switching import matched_to, swapped_back
from profilehmm.model.training.twins import twins

if TYPE_CHECKING:
    import pandas as pd

    from profilehmm.model.hmm import HMM

Trainer = Literal["baum-welch", "viterbi"]
Trained = TypeVar("Trained", bound=NamedModel, covariant=True)

_RESTARTS = 8  # for a model with states that cannot be told apart
_ITERATIONS_PER_ROUND = 20  # after each round, the worse half of the random starts is dropped
_MIN_LEAD = 3.0  # nats, or odds of 20 to 1. A random start that leads by less has fitted noise.
_MAX_DRIFT = 0.1  # how far swapped emissions may move in retraining, relative to the swap


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Tabular, Generic[Trained]):
    """The result of training.

    Attributes:
        model: the trained model.
        converged: whether the last iteration gained less than the tolerance. None after `sharpen`,
            which has no such test.
        histories: for each start, ln P at first and after each iteration.
        winner: the start that gave `model`: 0 is the given model, and the others are random.
    """

    model: Trained
    converged: bool | None
    histories: tuple[Floats, ...]
    winner: int

    @property
    def history(self) -> Floats:
        """The winning start's ln P, at first and after each iteration."""
        return self.histories[self.winner]

    @property
    def iterations(self) -> int:
        """The number of iterations that the winning start took."""
        return len(self.history) - 1

    @property
    def log_probability(self) -> float:
        """ln P of the sequences, with any labels, under the trained model.

        After Viterbi training it is ln P of the best paths. After `sharpen` it is ln P(labels |
        sequences).
        """
        return float(self.history[-1])

    def columns(self) -> dict[str, Any]:
        """A row for each iteration of each start."""
        starts = np.repeat(range(len(self.histories)), [len(nats) for nats in self.histories])
        return {
            "start": starts,
            "iteration": np.concatenate([np.arange(len(nats)) for nats in self.histories]),
            "log_probability": np.concatenate(self.histories),
            "winner": starts == self.winner,
        }

    def to_dataframe(self) -> pd.DataFrame:
        """A row for each iteration of each start."""
        import pandas as pd

        return pd.DataFrame(self.columns())

    def _previews(self) -> list[pd.DataFrame]:
        return self.model._previews()

    @property
    def outcome(self) -> str:
        """Such as `converged after 12 iterations`."""
        ending = {True: "converged", False: "not converged", None: "sharpened"}[self.converged]
        return f"{ending} after {self.iterations:,} iteration{'s' * (self.iterations != 1)}"

    def __str__(self) -> str:
        measure = "ln P(labels given sequences)" if self.converged is None else "ln P"
        summary = f"{self.model.name}: {self.outcome}, {measure} = {self.log_probability:.3f}"
        if self.winner:
            summary += f"; a random start beat the given model's {self.histories[0][-1]:.3f}"
        return summary

    def __repr__(self) -> str:
        return f"<Fit {self}>"


def estimate(
    model: HMM,
    sequences: Iterable[SequenceLike],
    paths: Iterable[SequenceLike],
    pseudocount: float = 1.0,
) -> HMM:
    """Estimate the probabilities by counting along known paths.

    Args:
        sequences: the training sequences.
        paths: for each sequence, every state visited, silent ones included.
        pseudocount: added to each count that is not a zero of the model.

    Returns:
        A new model of the same shape.
    """
    check_not_negative(pseudocount=pseudocount)
    encoded = encode_all(model.alphabet, sequences)
    routes = [as_route(model, path) for path in counting.one_each(paths, encoded, "paths")]
    if not routes:
        raise InputError("there is nothing to train on: give at least one sequence")
    for number, (symbols, route) in enumerate(zip(encoded, routes, strict=True)):
        if (at := first_zero(model, symbols, route)) is not None:
            place = f"position {at + 1:,}" if at < len(symbols) else "its end"
            raise SequenceError(
                number,
                f"its path meets a probability of 0 at {place}, and training keeps zeros; "
                "correct the path, or allow that step in the model",
            )
    codes, states = zip(*map(emitted_along, [model] * len(routes), encoded, routes), strict=True)
    edges, emitted = counting.count_routes(
        model, codes, states, routes, len(model._engine.emissions)
    )
    counts = ParameterCounts(edges, letter_counts(emitted, model.emissions, model.alphabet))
    return from_counts(model, model, counts, pseudocounts(model, pseudocount))


def fit(
    model: HMM,
    sequences: Iterable[SequenceLike],
    labels: Iterable[SequenceLike | None] | None = None,
    *,
    algorithm: Trainer = "baum-welch",
    max_iterations: int = 500,
    tolerance: float = 1e-4,
    restarts: int | None = None,
    pseudocount: float | None = None,
    seed: Seed = 0,
    cpu: int | None = None,
) -> Fit[HMM]:
    """Train by Baum-Welch from the present probabilities, so that states keep their meanings.

    Args:
        sequences: the training sequences.
        labels: for each sequence, a label for each symbol. `?` or None is unknown.
        algorithm: `baum-welch` counts over all paths, and `viterbi` only along the best.
        max_iterations: the most iterations from any one start.
        tolerance: stop when an iteration gains fewer nats than this.
        restarts: the number of random starts. One wins only if it beats the given model by 3 nats.
            Its states then get the names of the most similar given states, but may model something
            else. By default there are none, unless some states cannot be told apart; then there are
            8, which vary only those states.
        pseudocount: added to each count that is not a zero of the model; 0 is plain Baum-Welch. The
            default is 1 with labels. Without labels, each row of the given model counts as two
            observations.
        seed: for the random starts.
        cpu: the number of threads, by default one for each core. It does not change the result.

    Returns:
        A `Fit`, whose `model` is the trained model.

    >>> from profilehmm import catalog
    >>> casino = catalog.get("casino")
    >>> casino.fit([casino.sample(30_000, seed=1).text]).model.emissions[1].round(1)
    array([0.1, 0.1, 0.1, 0.1, 0.1, 0.5])
    """
    check_choice("algorithm", algorithm, Trainer)
    pseudocount = 1 if pseudocount is None and labels is not None else pseudocount
    check_not_negative(
        max_iterations=max_iterations,
        tolerance=tolerance,
        restarts=restarts or 0,
        pseudocount=pseudocount or 0,
    )
    examples, rng = TrainingSet(model, sequences, labels), np.random.default_rng(seed)
    prior = pseudocounts(model, pseudocount)
    job = _Job(
        model, examples, algorithm, max_iterations, tolerance, prior, pseudocount is None, cpu
    )
    if restarts is not None:
        starts = [_random_like(model, rng, n % 4 == 3) for n in range(restarts)]
    else:
        alike = twins(model, np.flatnonzero(examples.labelled))
        starts = [_varied(model, alike, rng) for _ in range(_RESTARTS if len(alike) else 0)]
    contenders = [_Run(job, start) for start in starts]
    runs = [given := _Run(job, model), *contenders]
    given.finish()  # never dropped early, so that restarts can only help
    while len(contenders) > 1:
        for run in contenders:
            run.advance(_ITERATIONS_PER_ROUND)
        contenders = sorted(contenders, key=lambda run: -run.objective)[: len(contenders) // 2]
    best = contenders[0].finish() if contenders else given
    if best.objective > given.objective + _MIN_LEAD:
        best.model = matched_to(model, best.model, labels is not None)
        if labels is None and (again := _with_roles_restored(best)):
            runs.append(best := again)
    best = best if best.objective > given.objective + _MIN_LEAD else given
    histories = tuple(np.array(run.history) for run in runs)
    return Fit(best.model, best.converged, histories, runs.index(best))


@dataclass(frozen=True)
class _Job:
    given: HMM
    examples: TrainingSet
    algorithm: Trainer
    max_iterations: int
    tolerance: float
    prior: ParameterCounts
    never_falls: bool  # whether to stop where only the prior would gain, and ln P would fall
    cpu: int | None


class _Run:
    """Training from one start. `history` ends with the ln P of `model`."""

    def __init__(self, job: _Job, start: HMM) -> None:
        self.job, self.model = job, start
        self.history: list[float] = []
        self.objective, self.converged = -math.inf, False
        self._counts: ParameterCounts | None = None

    def finish(self) -> _Run:
        self.advance(self.job.max_iterations + 1)
        return self

    def advance(self, iterations: int) -> None:
        job = self.job
        for _ in range(iterations):
            if self.converged or len(self.history) > job.max_iterations:
                return
            model = self.model
            if self._counts:
                model = from_counts(job.given, model, self._counts, job.prior)
            goes_on = len(self.history) < job.max_iterations
            nats, counts = job.examples.e_step(model, job.algorithm == "viterbi", goes_on, job.cpu)
            if job.never_falls and self.history and nats < self.history[-1]:
                self.converged = True
                return
            self.model, self._counts = model, counts
            self.history.append(nats)
            before, self.objective = self.objective, nats + self._log_prior()
            self.converged = abs(self.objective - before) < job.tolerance

    def _log_prior(self) -> float:
        """The log prior of the pseudocounts. EM raises ln P plus this term, not ln P alone."""
        tables = (self.model.graph.probabilities, self.model.emissions)
        pairs = zip(self.job.prior, tables, strict=True)
        return float(sum(counts[table > 0] @ np.log(table[table > 0]) for counts, table in pairs))


def _with_roles_restored(run: _Run) -> _Run | None:
    """Train again with swapped emissions given back to their original states.

    Returns None if no states swapped, or if training moves the emissions away again.
    """
    given, found = run.job.given, run.model.emissions
    wanted = swapped_back(given, run.model)
    if np.array_equal(wanted, found):
        return None
    start = from_counts(given, given, ParameterCounts(given.graph.probabilities, wanted))
    again = _Run(run.job, start).finish()
    drift = ((again.model.emissions - wanted) ** 2).sum() / ((found - wanted) ** 2).sum()
    return again if drift < _MAX_DRIFT else None


def _random_like(model: HMM, rng: np.random.Generator, keep_emissions: bool) -> HMM:
    edges = _random_edges(model, rng)
    emissions = model.emissions if keep_emissions else _random_emissions(model, rng)
    return from_counts(model, model, ParameterCounts(edges, emissions))


def _varied(model: HMM, states: Integers, rng: np.random.Generator) -> HMM:
    """The model with random changes to the probabilities of `states` and of any tied to them."""
    graph, ties = model.graph, model._ties
    edges, emissions = _random_edges(model, rng), _random_emissions(model, rng)
    edges[~np.isin(ties.edges, ties.edges[np.isin(graph.sources, states)])] = 1
    emissions[~np.isin(ties.emissions, ties.emissions[states])] = 1
    counts = ParameterCounts(graph.probabilities * edges, model.emissions * emissions)
    return from_counts(model, model, counts)


def _random_edges(model: HMM, rng: np.random.Generator) -> Floats:
    """Random weights that favour loops: training is slow to find long runs from short ones."""
    graph = model.graph
    edges = rng.exponential(size=len(graph.sources))
    stickiness = 30 ** rng.uniform(-0.2, 1) * np.bincount(graph.sources, edges)[graph.sources]
    return np.where(graph.sources == graph.targets, stickiness, edges)[model._ties.edges]


def _random_emissions(model: HMM, rng: np.random.Generator) -> Floats:
    return rng.gamma(2, size=model.emissions.shape)[model._ties.emissions]
