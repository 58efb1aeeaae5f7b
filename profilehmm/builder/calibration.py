"""Fitting a profile's score distributions on random sequences, for its filters and E-values.

HMMER's counterpart is `p7_Calibrate` (Eddy 2008). The sequences, the rounding and the fits are
hmmbuild's, so the values agree with its own.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import aligner
from profilehmm.aligner.generator import STATES, first_state, leaps
from profilehmm.aligner.statistics import LN2, null_nats
from profilehmm.alphabet import Alphabet, Codes
from profilehmm.builder.recipe import Simulation
from profilehmm.profiles.profile import Calibration, Profile

_USUAL = Simulation()


def calibrate(profile: Profile, simulation: Simulation = _USUAL) -> Calibration:
    """Score random sequences, and fit each kind of score's location.

    >>> import profilehmm as ph
    >>> round(calibrate(ph.build("alignments/globin.sto")).forward_slope, 1)
    0.7
    """
    emissions = profile.match_emissions.astype(float)
    surprise = np.log2(np.where(emissions > 0, emissions / profile.alphabet.background, 1))
    slope = LN2 + 1.44 / max(float((emissions * surprise).sum()), 1e-3)
    sequences, tail = _random_sequences(profile.alphabet, simulation), simulation.forward_tail
    ungapped, viterbi, forward = (
        (nats - null_nats(rows.shape[1])) / LN2
        for nats, rows in zip(aligner.filter_scores(profile, *sequences), sequences, strict=True)
    )
    forward = forward[np.isfinite(forward)]
    fitted_slope = _gumbel_slope(forward)
    tail_start = aligner.gumbel_bits(tail, _location(forward, fitted_slope), fitted_slope)
    return Calibration(
        _location(ungapped, slope),
        slope,
        _location(viterbi, slope),
        slope,
        float(tail_start) + math.log(tail) / slope,
        slope,
    )


@functools.lru_cache(4)
def _random_sequences(alphabet: Alphabet, simulation: Simulation) -> list[Codes]:
    """Three matrices of residues, drawn by HMMER's generator."""
    sizes = [math.prod(shape) for shape in simulation.shapes]
    factors, addends = leaps(sum(sizes))
    states = (factors * np.uint32(first_state(simulation.seed)) + addends)[1:]
    shares = np.cumsum(alphabet.background.astype(np.float32), dtype=float)
    codes = np.searchsorted(shares / shares[-1], states / STATES, side="right").astype(np.uint8)
    return list(map(np.reshape, np.split(codes, np.cumsum(sizes)[:-1]), simulation.shapes))


def _location(bits: NDArray[Any], slope: float) -> float:
    """The maximum-likelihood location μ of a Gumbel distribution with the given slope λ."""
    bits = bits[np.isfinite(bits)]
    return float(bits.min() - np.log(np.exp(slope * (bits.min() - bits)).mean()) / slope)


def _gumbel_slope(bits: NDArray[Any]) -> float:
    """The maximum-likelihood slope λ, by Newton's method from the method of moments."""
    above = bits - bits.min()
    slope = math.pi / math.sqrt(6 * max(above.var(), 1e-6))
    for _ in range(100):
        weights = np.exp(-slope * above)
        mean = above @ weights / weights.sum()
        variance = (above - mean) ** 2 @ weights / weights.sum()
        step = (1 / slope - above.mean() + mean) / (variance + slope**-2)
        slope = min(max(slope + step, slope / 2), 1e3)
        if abs(step) < 1e-6:
            break
    return slope
