"""The records that the stages of a search pass on.

Positions count from 0, and a `stop` is one past the end. Scores are nats, before the null model's
length term is subtracted.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from profilehmm.arrays import Indices

# One profile with one sequence.
PAIR = np.dtype(
    [
        ("profile", np.int64),
        ("sequence", np.int64),
        ("filter_bias", float),
        ("min_forward", float),  # the Forward score above which domains are sought
        ("forward", float),
        ("expected", float),  # number of domains
    ]
)

# A stretch of a pair's sequence: a region that holds domains, or the envelope of one domain.
SPAN = np.dtype(
    [
        ("pair", np.int64),
        ("profile", np.int64),
        ("region", np.int64),  # a region's own index, or that of an envelope's region
        ("start", np.int64),  # in the block's codes
        ("stop", np.int64),
        ("length", np.int64),  # of the whole sequence
        ("is_multidomain", np.bool_),  # whether the region may hold several domains
        ("skips_null2", np.bool_),  # its bias is known already, or not wanted
        ("bias", float),  # the null2 score of these residues
        ("forward", float),
        ("accuracy", float),
        ("first_step", np.int64),
    ],
    align=True,
)

# One residue of an alignment.
STEP = np.dtype(
    [
        ("node", np.int32),  # k in a match state, −k in an insert state, 0 outside
        ("code", np.uint8),
        ("confidence", np.uint8),  # the posterior probability, in tenths
        ("favoured", np.uint8),  # whether the match state scores this residue above zero
        ("remainder", np.uint8),  # 256ths of a tenth, from half a tenth below `confidence`
    ]
)


def all_pairs(profiles: int, lengths: Indices) -> NDArray[Any]:
    """Each profile with each sequence that has residues."""
    searched = np.flatnonzero(lengths)
    pairs = np.zeros(profiles * len(searched), PAIR)
    pairs["profile"] = np.repeat(np.arange(profiles), len(searched))
    pairs["sequence"], pairs["min_forward"] = np.tile(searched, profiles), -np.inf
    return pairs
