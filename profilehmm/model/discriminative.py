"""Training for the labels' sake: raise P(labels | sequence) rather than P(sequence, labels).

Ordinary training spends a model on describing the commonest sequence. This spends it on the
places where it would give the wrong label.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from profilehmm.hmm.graph import Floats
from profilehmm.model.counting import Examples, Tally, from_counts
from profilehmm.model.general import check_not_negative
from profilehmm.model.symbols import SequenceLike
from profilehmm.model.ties import pooled
from profilehmm.model.training import Fit

if TYPE_CHECKING:
    from profilehmm.model.hmm import HMM


def sharpen(
    model: HMM,
    sequences: Iterable[SequenceLike],
    labels: Iterable[SequenceLike | None],
    *,
    iterations: int = 20,
    anchor: float = 100.0,
    cpu: int | None = None,
) -> Fit[HMM]:
    """Adjust a trained model so that it labels better, and describes sequences less well.

    The history is of ln P(labels | sequences). Stopping early guards against overfitting, as does
    the `anchor`: the number of imagined observations of each row as it is now. There is no test
    of convergence, so the result never claims it.
    """
    check_not_negative(iterations=iterations, anchor=anchor)
    encoded, graph, ties = model.encode_all(sequences), model.graph, model.ties
    labelled, free = Examples(model, encoded, labels), Examples(model, encoded)
    edge_steps, emission_steps = _Steps(0.2), _Steps(0.02)
    current, history = model, []
    for iteration in range(iterations + 1):
        (joint, wanted), (total, expected) = (
            examples.survey(current, False, iteration < iterations, cpu)
            for examples in (labelled, free)
        )
        history.append(joint - total)
        if wanted and expected:
            edges, emissions = current.graph.probabilities, current.emissions
            pull = pooled(wanted.edges - expected.edges + anchor * graph.probabilities, ties.edges)
            edges = edges * edge_steps.along(pull - edges * pooled(pull, graph.sources))
            pull = wanted.emissions - expected.emissions + anchor * model.emissions
            pull = pooled(pull, ties.emissions)
            emissions = emissions * emission_steps.along(pull - emissions * pull.sum(-1)[..., None])
            current = from_counts(model, current, Tally(edges, emissions), 0)
    return Fit(current, converged=False, histories=(np.array(history),), winner=0)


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
