"""Mixtures of Dirichlet priors, and their posterior mean given counts (Sjölander et al. 1996).

HMMER's counterpart is Easel's `esl_mixdchlet_MPParameters`.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from profilehmm import simd
from profilehmm.arrays import Floats

# A component's posterior weight needs a log-gamma for each count, which would dominate a build.
# Each is tabulated over ln(count), where it is nearly straight, and interpolated to about 1e-6.
_LOWEST, _HIGHEST = -20, 16  # of ln(count): below, the count is negligible; above, the prior is
_PER_UNIT = 16
_POINTS = (_HIGHEST - _LOWEST) * _PER_UNIT + 1


@dataclass(frozen=True, eq=False)
class Mixture:
    shares: Floats  # of the components
    alphas: Floats  # components × residues

    @classmethod
    def parse(cls, text: str, residues: int) -> Mixture:
        """From each component's share, followed by its parameters."""
        table = np.array(text.split(), float).reshape(-1, residues + 1)
        return cls(table[:, 0].copy(), table[:, 1:].copy())

    def posterior_mean(self, counts: Floats) -> Floats:
        """Probabilities from counts, both states × residues."""
        means, scratch = np.zeros(counts.shape), np.empty(len(self.shares))
        _posterior_mean(counts, self._log_gammas, self.shares, self.alphas, scratch, means)
        return means

    @cached_property
    def _log_gammas(self) -> Floats:
        """(Residues, then their total) × counts × components: terms of the log-likelihood."""
        log_gamma = np.vectorize(math.lgamma, otypes=[float])
        alphas = np.vstack([self.alphas.T, self.alphas.sum(axis=1)])[:, None, :]
        counts = np.exp(np.linspace(_LOWEST, _HIGHEST, _POINTS))[:, None]
        # The last term is the same for all components, so it cancels; it takes out the curvature.
        table = log_gamma(alphas + counts) - log_gamma(alphas) - log_gamma(1 + counts)
        table[-1] *= -1
        return np.ascontiguousarray(table)


@simd.kernel
def _posterior_mean(
    counts: Floats,
    log_gammas: Floats,
    shares: Floats,
    alphas: Floats,
    weights: Floats,
    means: Floats,
) -> None:
    components, residues = alphas.shape
    for state in range(len(counts)):
        total = 0.0
        weights[:] = 0
        for a in range(residues):
            total += counts[state, a]
            _add_log_likelihood(log_gammas[a], counts[state, a], weights)
        _add_log_likelihood(log_gammas[residues], total, weights)
        best = -math.inf
        for j in range(components):
            best = max(best, weights[j])
        norm = 0.0
        for j in range(components):
            weights[j] = shares[j] * math.exp(weights[j] - best)
            norm += weights[j]
        for j in range(components):
            size = total
            for a in range(residues):
                size += alphas[j, a]
            scale = weights[j] / (norm * size)
            for a in range(residues):
                means[state, a] += scale * (counts[state, a] + alphas[j, a])


@simd.inlined
def _add_log_likelihood(table: Floats, count: float, log_likelihoods: Floats) -> None:
    """Add each component's term for a count, by quadratic interpolation in the table."""
    if count > math.exp(_LOWEST + 1):
        place = min((math.log(count) - _LOWEST) * _PER_UNIT, _POINTS - 2)
        i = int(place + 0.5)
        x = place - i
        below, at, above = x * (x - 1) / 2, 1 - x * x, x * (x + 1) / 2
        for j in range(len(log_likelihoods)):
            log_likelihoods[j] += (
                below * table[i - 1, j] + at * table[i, j] + above * table[i + 1, j]
            )
