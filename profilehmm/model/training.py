"""Learning an HMM's probabilities. Its states, zeros, ties and labels stay as they are."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import numpy as np

from profilehmm.errors import InputError, check_choice
from profilehmm.hmm.graph import Floats
from profilehmm.model import counting
from profilehmm.model.contexts import letter_counts
from profilehmm.model.counting import Examples, Tally, from_counts
from profilehmm.model.display import Tabular
from profilehmm.model.general import (
    NamedModel,
    Seed,
    SequenceError,
    check_not_negative,
    encode_all,
)
from profilehmm.model.matching import matched_to, traded_back
from profilehmm.model.paths import as_route, emitted_along, joint_log_probability
from profilehmm.model.symbols import SequenceLike

if TYPE_CHECKING:
    import pandas as pd

    from profilehmm.model.hmm import HMM

Trainer = Literal["baum-welch", "viterbi"]
Trained = TypeVar("Trained", bound=NamedModel, covariant=True)

_HEAT = 20  # iterations, after each of which the worse half of the random starts drops out
_CLEAR_LEAD = 3.0  # nats, or odds of 20 to 1. A random start that leads by less has fitted noise.
_LITTLE_DRIFT = 0.1  # as a share of the squared distance that exchanging emissions made


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Tabular, Generic[Trained]):
    """A trained model. It has `converged` only if its last step gained less than the tolerance."""

    model: Trained
    converged: bool | None  # None after `sharpen`, which has no such test
    histories: tuple[Floats, ...]  # for each start, ln P at first and after each iteration
    winner: int  # which start: 0 is the given model, and the others are random

    @property
    def history(self) -> Floats:
        return self.histories[self.winner]

    @property
    def iterations(self) -> int:
        return len(self.history) - 1

    @property
    def log_probability(self) -> float:
        """ln P of the sequences, with any labels, under `model`; for Viterbi, of the best paths.

        After `sharpen` it is that of the labels, given the sequences.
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
    """Count along known paths, which name every state visited, silent ones too."""
    check_not_negative(pseudocount=pseudocount)
    encoded = encode_all(model.alphabet, sequences)
    routes = [as_route(model, path) for path in counting.one_each(paths, encoded, "paths")]
    if not routes:
        raise InputError("there is nothing to train on: give at least one sequence")
    for number, pair in enumerate(zip(encoded, routes, strict=True)):
        if joint_log_probability(model, *pair) == -math.inf:
            raise SequenceError(
                number,
                "its path meets a probability of 0, and training keeps zeros; "
                "correct the path, or allow that step in the model",
            )
    codes, states = zip(*map(emitted_along, [model] * len(routes), encoded, routes), strict=True)
    edges, emitted = counting.count_routes(
        model, codes, states, routes, len(model._engine.emissions)
    )
    tally = Tally(edges, letter_counts(emitted, model.emissions, model.alphabet))
    return from_counts(model, model, tally, pseudocount)


def fit(
    model: HMM,
    sequences: Iterable[SequenceLike],
    labels: Iterable[SequenceLike | None] | None = None,
    *,
    algorithm: Trainer = "baum-welch",
    max_iterations: int = 500,
    tolerance: float = 1e-4,
    restarts: int = 8,
    pseudocount: float | None = None,
    seed: Seed = 0,
    cpu: int | None = None,
) -> Fit[HMM]:
    """Train from this model and from random ones of its shape, and keep the best.

    Args:
        labels: for each sequence, a label for each symbol. `?` or None is unknown.
        algorithm: count over all paths, or only along the best.
        tolerance: stop when an iteration gains fewer nats than this.
        restarts: random starts. One wins only by 3 nats or more, and its states then get the
            names of the given ones that are most like them.
        pseudocount: added to each count that is not a zero of the model. By default 1 with
            labels, and 0 without.
        cpu: threads, by default one for each core. The result does not depend on it.

    >>> from profilehmm import catalog
    >>> casino = catalog.get("casino")
    >>> casino.fit([casino.sample(30_000, seed=1).text]).model.emissions[1].round(1)
    array([0.1, 0.1, 0.1, 0.1, 0.1, 0.5])
    """
    check_choice("algorithm", algorithm, Trainer)
    pseudocount = float(labels is not None) if pseudocount is None else pseudocount
    check_not_negative(
        max_iterations=max_iterations,
        tolerance=tolerance,
        restarts=restarts,
        pseudocount=pseudocount,
    )
    examples, rng = Examples(model, sequences, labels), np.random.default_rng(seed)
    job = _Job(model, examples, algorithm, max_iterations, tolerance, pseudocount, cpu)
    field = [_Climb(job, _random_like(model, rng, n % 4 == 3)) for n in range(restarts)]
    climbs = [given := _Climb(job, model), *field]
    given.finish()  # whatever its early pace, so that restarts can only help
    while len(field) > 1:
        for climb in field:
            climb.advance(_HEAT)
        field = sorted(field, key=lambda climb: -climb.objective)[: len(field) // 2]
    best = field[0].finish() if field else given
    if best.objective > given.objective + _CLEAR_LEAD:
        best.model = matched_to(model, best.model, labels is not None)
        if labels is None and (again := _with_roles_restored(best)):
            climbs.append(best := again)
    best = best if best.objective > given.objective + _CLEAR_LEAD else given
    histories = tuple(np.array(climb.history) for climb in climbs)
    return Fit(best.model, best.converged, histories, climbs.index(best))


@dataclass(frozen=True)
class _Job:
    given: HMM
    examples: Examples
    algorithm: Trainer
    max_iterations: int
    tolerance: float
    pseudocount: float
    cpu: int | None


class _Climb:
    """Training from one start. `history` ends with the ln P of `model`."""

    def __init__(self, job: _Job, start: HMM) -> None:
        self.job, self.model = job, start
        self.history: list[float] = []
        self.objective, self.converged = -math.inf, False
        self._tally: Tally | None = None

    def finish(self) -> _Climb:
        self.advance(self.job.max_iterations + 1)
        return self

    def advance(self, iterations: int) -> None:
        job = self.job
        for _ in range(iterations):
            if self.converged or len(self.history) > job.max_iterations:
                return
            if self._tally:
                self.model = from_counts(job.given, self.model, self._tally, job.pseudocount)
            goes_on = len(self.history) < job.max_iterations
            nats, self._tally = job.examples.survey(
                self.model, job.algorithm == "viterbi", goes_on, job.cpu
            )
            self.history.append(nats)
            before, self.objective = self.objective, nats + job.pseudocount * self._log_prior()
            self.converged = abs(self.objective - before) < job.tolerance

    def _log_prior(self) -> float:
        """With pseudocounts, it is ln P plus their share that can only rise."""
        tables = (self.model.graph.probabilities, self.model.emissions)
        return float(sum(np.log(table[table > 0]).sum() for table in tables))


def _with_roles_restored(climb: _Climb) -> _Climb | None:
    """A climb to the same emissions under their given names, if they differ and the data allow."""
    given, found = climb.job.given, climb.model.emissions
    wanted = traded_back(given, climb.model)
    if np.array_equal(wanted, found):
        return None
    start = from_counts(given, given, Tally(given.graph.probabilities, wanted), 0)
    again = _Climb(climb.job, start).finish()
    drift = ((again.model.emissions - wanted) ** 2).sum() / ((found - wanted) ** 2).sum()
    return again if drift < _LITTLE_DRIFT else None


def _random_like(model: HMM, rng: np.random.Generator, keep_emissions: bool) -> HMM:
    """Mostly with lasting states, which training is slow to find from fleeting ones."""
    graph = model.graph
    edges = rng.exponential(size=len(graph.sources))
    stickiness = 30 ** rng.uniform(-0.2, 1) * np.bincount(graph.sources, edges)[graph.sources]
    edges = np.where(graph.sources == graph.targets, stickiness, edges)
    emissions = model.emissions if keep_emissions else rng.gamma(2, size=model.emissions.shape)
    tally = Tally(edges[model._ties.edges], emissions[model._ties.emissions])
    return from_counts(model, model, tally, 0)
