"""HMMER's bias filter: a second null model, which may slip into a profile's own composition."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.alphabet import Alphabet
from profilehmm.simd import View

_STRETCH = 64  # residues whose odds a float64 can take between rescalings


def composition_odds(compositions: NDArray[Any], alphabet: Alphabet) -> NDArray[np.float64]:
    """Profiles × symbols. A profile without a composition gets odds that never favour it."""
    members = alphabet.members[: alphabet.stop]
    odds = np.ones((len(compositions), alphabet.gap))
    shares = np.einsum("pa,sa->ps", np.nan_to_num(compositions), members)
    odds[:, :-1] = shares / (members * alphabet.background).sum(axis=1)
    return odds


@simd.subroutine
def bias_nats(odds: View, nodes: int, codes: View, length: int) -> float:
    """By how much the two-state null explains the sequence better than the plain one."""
    leave_plain, leave_biased = 1 / (length + 1), 1 / (nodes / 8 + 1)
    stay_plain, stay_biased = 1 - leave_plain, 1 - leave_biased
    plain, biased, nats = 0.999, 0.001 * odds[codes[0]], 0.0
    for start in range(1, length, _STRETCH):
        for position in range(start, min(start + _STRETCH, length)):
            emitted = odds[codes[position]]
            plain, biased = (
                plain * stay_plain + biased * leave_biased,
                plain * (leave_plain * emitted) + biased * (stay_biased * emitted),
            )
        if not 1e-30 < plain < 1e30:
            nats += math.log(plain)
            plain, biased = 1.0, biased / plain
    return nats + math.log(plain + biased)
