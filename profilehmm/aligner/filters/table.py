"""The filter table: profiles as byte scores, like those of HMMER's MSV filter (Eddy 2011)."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from profilehmm.aligner.dp.emissions import symbol_nats
from profilehmm.aligner.modes import Plan7
from profilehmm.arrays import Floats, Indices, logarithm

UNITS_PER_BIT = 3
UNITS_PER_NAT = UNITS_PER_BIT / math.log(2)
LOOP_NATS = 3  # HMMER's flat charge for the residues outside the profile
FLOOR = -128  # stands for a score of zero, so saturation restarts a local alignment
# A row is one node. It holds a score for each symbol before `*`, then these transitions.
FILTER_COLUMNS = 32
MATCH_MATCH, INSERT_OPEN, INSERT_EXTEND, DELETE_OPEN, DELETE_EXTEND, DELETE_CLOSE = range(26, 32)
_BATCH = 16  # profiles at a time: enough to amortise numpy's calls, and few enough for the cache


def filter_table(profiles: Sequence[Plan7]) -> NDArray[np.int8]:
    """For each profile in turn, (M + 1) × 32 scores in thirds of a bit.

    A profile's last row is a barrier that no alignment crosses.
    """
    batches = (profiles[first : first + _BATCH] for first in range(0, len(profiles), _BATCH))
    return np.concatenate([*map(_batch_table, batches)])


def domain_costs(nodes: Indices) -> Floats:
    """What entering and leaving a profile of each length costs."""
    return np.asarray(np.round(np.log2(nodes * (nodes + 1) / 2) * UNITS_PER_BIT) + UNITS_PER_BIT)


def move_costs(lengths: Indices) -> Floats:
    """What leaving a flank costs, in a sequence of each length."""
    return np.asarray(np.round(np.log2(lengths / 3 + 1) * UNITS_PER_BIT))


def _batch_table(profiles: Sequence[Plan7]) -> NDArray[np.int8]:
    alphabet, ends = profiles[0].alphabet, np.cumsum([*map(len, profiles)])
    matches = np.concatenate([profile.match_emissions for profile in profiles])
    steps = np.concatenate([profile.transitions[1:] for profile in profiles])
    mm, mi, md, im, ii, dm, dd = np.maximum(logarithm(steps), FLOOR).T * UNITS_PER_NAT
    table = np.full((len(matches), FILTER_COLUMNS), FLOOR, np.float32)
    odds = matches / alphabet.background.astype(np.float32)
    table[:, : alphabet.stop] = symbol_nats(odds, alphabet)[:, :-1] * UNITS_PER_NAT
    # Each M→M alone would round to nothing, so round their running sum.
    sums = (np.append(0, own).cumsum().round() for own in np.split(mm, ends[:-1]))
    table[:, MATCH_MATCH] = np.concatenate([*map(np.diff, sums)])
    table[:, INSERT_OPEN:] = np.column_stack([mi + im, np.minimum(ii, -1), md, dd, dm])
    return np.insert(table.round().clip(FLOOR, 127).astype(np.int8), ends, FLOOR, axis=0)
