"""Training for the labels' sake: raise P(labels | sequence) rather than P(sequence, labels).

Ordinary training spends a model on describing the commonest sequence. This spends it on the
places where it would give the wrong label.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from profilehmm.arrays import Floats
from profilehmm.errors import InputError, check_not_negative
from profilehmm.model.base import Seed, encode_all
from profilehmm.model.symbols import SequenceLike
from profilehmm.model.ties import pooled
from profilehmm.model.training.counting import Examples, Tally, from_counts
from profilehmm.model.training.fit import Fit

if TYPE_CHECKING:
    from profilehmm.model.hmm import HMM

_ANCHOR = 100.0


def sharpen(
    model: HMM,
    sequences: Iterable[SequenceLike],
    labels: Iterable[SequenceLike | None],
    *,
    max_iterations: int = 20,
    anchor: float | tuple[float, float] | None = None,
    batches: int = 1,
    seed: Seed = 0,
    cpu: int | None = None,
) -> Fit[HMM]:
    """Adjust a trained model so that it labels better, and describes sequences less well.

    The history is of ln P(labels | sequences). Stopping early guards against overfitting, as does
    the `anchor`: the number of imagined observations of each row as it is now, or a number for
    transitions and one for emissions; by default the model's own, or 100. There is no test of
    convergence, so none is claimed.

    With thousands of sequences, a few iterations do if each takes a step for each of many random
    `batches`. The result is then the mean of the later half of the steps, and the history's
    figure for an iteration is summed as it goes.
    """
    anchors = np.broadcast_to((model.anchor or _ANCHOR) if anchor is None else anchor, 2)
    for each in anchors:
        check_not_negative(max_iterations=max_iterations, anchor=each)
    encoded, rng = encode_all(model.alphabet, sequences), np.random.default_rng(seed)
    labelled, free = Examples(model, encoded, labels), Examples(model, encoded)
    if not 1 <= batches <= len(encoded):
        raise InputError(f"batches is {batches}: give 1 to {len(encoded):,}, one for each sequence")
    steps = (_Steps(0.2), _Steps(0.02)) if batches == 1 else (_NoisySteps(0.1), _NoisySteps(0.03))
    current, history, visited = model, np.zeros(max_iterations + 1), []
    for iteration in range(max_iterations):
        for batch in np.array_split(rng.permutation(len(encoded)), batches):
            (joint, wanted), (total, expected) = (
                examples.survey(current, False, True, cpu, sorted(batch))
                for examples in (labelled, free)
            )
            assert wanted and expected
            history[iteration] += joint - total
            slopes = _slopes(model, current, wanted, expected, anchors / batches)
            edges = current.graph.probabilities * steps[0].along(slopes.edges)
            emissions = current.emissions * steps[1].along(slopes.emissions)
            current = from_counts(model, current, Tally(edges, emissions))
            visited.append(Tally(current.graph.probabilities, current.emissions))
    if batches > 1 and visited:
        current = from_counts(model, current, *visited[len(visited) // 2 :])
    joint, total = (examples.survey(current, False, False, cpu)[0] for examples in (labelled, free))
    history[-1] = joint - total
    return Fit(current.replace(anchor=anchors), converged=None, histories=(history,), winner=0)


def _slopes(given: HMM, current: HMM, wanted: Tally, expected: Tally, anchors: Floats) -> Tally:
    """Of the objective, along the logarithm of each probability."""
    graph, ties = given.graph, given._ties
    edges = pooled(wanted.edges - expected.edges + anchors[0] * graph.probabilities, ties.edges)
    emitted = wanted.emissions - expected.emissions + anchors[1] * given.emissions
    emitted = pooled(emitted, ties.emissions)
    return Tally(
        edges - current.graph.probabilities * pooled(edges, graph.sources),
        emitted - current.emissions * emitted.sum(-1)[..., None],
    )


class _Steps:
    """Rprop: each logarithm moves by its own step, which grows until its slope changes sign."""

    def __init__(self, first: float) -> None:
        self.sizes, self.signs = np.array(first), np.array(0.0)

    def along(self, slopes: Floats) -> Floats:
        """What to multiply each probability by."""
        signs = np.sign(slopes)
        growth = np.select([signs * self.signs > 0, signs * self.signs < 0], [1.2, 0.5], 1)
        self.sizes, self.signs = np.minimum(self.sizes * growth, 1), signs
        return np.asarray(np.exp(signs * self.sizes))


class _NoisySteps:
    """For the slopes of batches: each is measured against the usual size of its own."""

    def __init__(self, rate: float) -> None:
        self.rate, self.squares, self.count = rate, np.array(0.0), 0

    def along(self, slopes: Floats) -> Floats:
        self.squares, self.count = self.squares + slopes**2, self.count + 1
        usual = np.sqrt(self.squares / self.count + 0.1)  # a parameter seldom used moves little
        return np.asarray(np.exp(self.rate * slopes / usual))
