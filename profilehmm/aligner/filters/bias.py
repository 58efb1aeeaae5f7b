"""HMMER's bias filter, `p7_bg_FilterScore` (Eddy 2011).

Its null model has two states: one emits the background, and one the profile's mean composition.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.alphabet import Alphabet
from profilehmm.arrays import Floats, Indices
from profilehmm.simd import View

_STRETCH, _TOO_LARGE = 32, 1e30  # rescaling is tested so often that float64 cannot overflow


def composition_odds(compositions: NDArray[Any], alphabet: Alphabet) -> Floats:
    """Profiles × symbols. A profile without a composition gets odds of 0 in the biased state."""
    known = np.where(np.isnan(compositions), 0, compositions)
    members = alphabet.members[alphabet.size : alphabet.stop].astype(known.dtype)
    odds = np.ones((len(known), alphabet.gap))
    odds[:, : alphabet.size] = known / alphabet.background
    odds[:, alphabet.size : -1] = np.einsum("pa,sa->ps", known, members)
    odds[:, alphabet.size : -1] /= (members * alphabet.background).sum(axis=1)
    return odds


@simd.kernel
def weigh_bias(
    odds: Floats, nodes: Indices, codes: NDArray[Any], windows: NDArray[Any], nats: Floats
) -> None:
    """Fills in each window's `bias_nats`."""
    for index in range(len(windows)):
        window = windows[index]
        own, residues = simd.scalars(odds[window["profile"]]), simd.scalars(codes) + window["start"]
        length = window["stop"] - window["start"]
        nats[index] = bias_nats(own, nodes[window["profile"]], residues, length)


@simd.subroutine
def bias_nats(odds: View, nodes: int, codes: View, length: int) -> float:
    """The log-odds of the sequence under the two-state null model, against the plain one.

    Forward and Backward each take half of the sequence, so that the processor can overlap them.
    """
    leave_plain, leave_biased = 1 / (length + 1), 1 / (nodes / 8 + 1)
    stay_plain, stay_biased = 1 - leave_plain, 1 - leave_biased
    # The Forward weights from the left end, and the Backward weights from the right end.
    plain, biased, plain_after, biased_after, nats = 0.999, 0.001, 1.0, 1.0, 0.0
    steps = (length - 1) // 2
    for start in range(0, steps, _STRETCH):
        for step in range(start, min(start + _STRETCH, steps)):
            left, right = odds[codes[step]], odds[codes[length - 1 - step]]
            plain, biased = (
                plain * stay_plain + biased * (left * leave_biased),
                biased * (left * stay_biased) + plain * leave_plain,
            )
            plain_after, biased_after = (
                plain_after * stay_plain + biased_after * (right * leave_plain),
                biased_after * (right * stay_biased) + plain_after * leave_biased,
            )
        if plain > _TOO_LARGE or plain_after > _TOO_LARGE:
            nats += math.log(plain) + math.log(plain_after)
            plain, biased = 1.0, biased / plain
            plain_after, biased_after = 1.0, biased_after / plain_after
    biased *= odds[codes[steps]]
    if length % 2 == 0:
        plain, biased = (
            plain * stay_plain + biased * leave_biased,
            (biased * stay_biased + plain * leave_plain) * odds[codes[steps + 1]],
        )
    return nats + math.log(plain * plain_after + biased * biased_after)
