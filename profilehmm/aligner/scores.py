"""A profile's emissions as log-odds, and the byte scores that the filters read."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet

if TYPE_CHECKING:
    from profilehmm.model.profile import Profile

UNITS_PER_BIT = 3
UNITS_PER_NAT = UNITS_PER_BIT / math.log(2)
FLOOR = -128  # saturating here is a local alignment's fresh start, at a score of zero

# A row of a filter table holds a score for each symbol before `*`, then these transitions.
FILTER_COLUMNS = 32
MATCH_MATCH, INSERT_OPEN, INSERT_EXTEND, DELETE_OPEN, DELETE_EXTEND, DELETE_CLOSE = range(26, 32)

_NEVER = -1e4  # nats; stands in for −inf where that would be multiplied by zero


def nats(probabilities: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities))


def ambiguous_nats(odds: NDArray[Any], alphabet: Alphabet) -> NDArray[Any]:
    """Nodes × ambiguous letters: the background-weighted mean log-odds of a letter's residues."""
    shares = alphabet.members[alphabet.size : alphabet.stop] * alphabet.background
    shares = (shares / shares.sum(axis=1, keepdims=True)).astype(odds.dtype)
    possible = nats(odds)
    if (odds == 0).any():
        means = np.einsum("ka,sa->ks", np.maximum(possible, _NEVER), shares)
        return np.where(np.einsum("ka,sa->ks", odds == 0, shares > 0), -np.inf, means)
    return np.asarray(np.einsum("ka,sa->ks", possible, shares))


def symbol_nats(odds: NDArray[Any], alphabet: Alphabet) -> NDArray[Any]:
    """Nodes × residues of odds, as nodes × symbols of log-odds. `*` is impossible."""
    stop = np.full((len(odds), 1), -np.inf, odds.dtype)
    return np.hstack([nats(odds), ambiguous_nats(odds, alphabet), stop])


def filter_table(profile: Profile) -> NDArray[np.int8]:
    """(M + 1) × 32 scores in thirds of a bit.

    The last row is a barrier that no alignment crosses, so tables can lie end to end on a tape.
    """
    alphabet = profile.alphabet
    odds = profile.match_emissions / alphabet.background.astype(np.float32)
    mm, mi, md, im, ii, dm, dd = np.maximum(nats(profile.transitions[1:].T), FLOOR) * UNITS_PER_NAT
    table = np.full((len(profile) + 1, FILTER_COLUMNS), FLOOR, np.float32)
    table[:-1, : alphabet.stop] = symbol_nats(odds, alphabet)[:, :-1] * UNITS_PER_NAT
    # Each M→M alone would round to nothing, so round their running sum.
    table[:-1, MATCH_MATCH] = np.diff(np.cumsum(mm, dtype=float).round(), prepend=0)
    table[:-1, INSERT_OPEN:] = np.column_stack([mi + im, np.minimum(ii, -1), md, dd, dm])
    return np.asarray(table.round().clip(FLOOR, 127), np.int8)
