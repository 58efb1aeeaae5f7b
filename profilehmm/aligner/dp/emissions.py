"""A profile's emissions as log-odds, for ambiguous letters too."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.alphabet import Alphabet
from profilehmm.arrays import logarithm

_NEVER = -1e4  # nats; stands in for −inf where that would be multiplied by zero


def ambiguous_nats(residue_nats: NDArray[Any], alphabet: Alphabet) -> NDArray[Any]:
    """Nodes × ambiguous letters: the background-weighted mean log-odds of a letter's residues."""
    shares = alphabet.members[alphabet.size : alphabet.stop] * alphabet.background
    shares = (shares / shares.sum(axis=1, keepdims=True)).astype(residue_nats.dtype)
    if residue_nats.min() > -np.inf:
        return np.asarray(np.einsum("ka,sa->ks", residue_nats, shares))
    means = np.einsum("ka,sa->ks", np.maximum(residue_nats, _NEVER), shares)
    return np.where(np.einsum("ka,sa->ks", residue_nats == -np.inf, shares > 0), -np.inf, means)


def symbol_nats(odds: NDArray[Any], alphabet: Alphabet) -> NDArray[Any]:
    """Turn nodes × residues of odds into nodes × symbols of log-odds. `*` scores −inf."""
    residues, stop = logarithm(odds), np.full((len(odds), 1), -np.inf, odds.dtype)
    return np.hstack([residues, ambiguous_nats(residues, alphabet), stop])
