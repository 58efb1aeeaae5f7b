"""Where paths enter and leave a profile, when they should prefer to span all of it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Dual mode's chances that a path starts, or that it stops, anywhere and near the profile's end.
# The rest is at the end itself.
_ANYWHERE, _NEAR = 0.25, 0.25
_RAGGED = 0.05  # the share of the nodes that a path near an end misses, on average

# How often a random sequence's high score comes from a path of 1, 2, 3 ... nodes, in proportion.
# The mean is fitted to shuffled proteins.
_MEAN_CHANCE_NODES = 60
_SPANS = np.arange(1, 5 * _MEAN_CHANCE_NODES)
_CHANCE = _SPANS**2 * np.exp(-3 * _SPANS / _MEAN_CHANCE_NODES)


def start_chances(nodes: int, anywhere: float, ragged: float) -> NDArray[np.float64]:
    """For each node, P(a path starts there): `anywhere` is spread evenly, and the rest decays
    from the first node over the share `ragged` of the profile. Reversed, it is P(it stops)."""
    near_end = np.exp(-np.arange(nodes) / max(ragged * nodes, 0.5))
    return np.asarray((1 - anywhere) * near_end / near_end.sum() + anywhere / nodes)


def favour_whole_domains(entries: NDArray[Any], exits: NDArray[Any]) -> None:
    """Turn one profile's local weights into dual mode's, in place.

    The paths that random sequences score by keep their total weight, so the profile's calibration
    holds in both modes. But all paths together never weigh less than 1, as they would in a short
    profile, where each copy of a repeat would pay the difference.
    """
    local, inexact = _chance_weight(entries, exits), _ANYWHERE + _NEAR
    chances = inexact * start_chances(len(entries), _ANYWHERE / inexact, _RAGGED)
    chances[0] += 1 - inexact
    entries *= chances
    exits *= chances[::-1]
    if local:
        total = (np.cumsum(entries) * exits).sum()
        entries *= max(local / _chance_weight(entries, exits), 1 / total)


def _chance_weight(entries: NDArray[Any], exits: NDArray[Any]) -> float:
    nodes = len(entries)
    return float((np.convolve(entries, _CHANCE[:nodes])[:nodes] * exits).sum())
