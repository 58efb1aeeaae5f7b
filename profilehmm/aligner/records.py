"""What the stages of a search hand on. Positions count from 0, and a `stop` is one past the end.

Scores are nats, before the null model's length term is taken off.
"""

import numpy as np

PAIR = np.dtype(
    [
        ("profile", np.int64),
        ("sequence", np.int64),
        ("filter_bias", float),
        ("least", float),  # the Forward score that earns a closer look
        ("forward", float),
        ("expected", float),  # number of domains
    ]
)

# A stretch of a pair's sequence: a region that holds domains, or the envelope of one domain.
SPAN = np.dtype(
    [
        ("pair", np.int64),
        ("profile", np.int64),
        ("region", np.int64),  # its own number, or that of the region which it came from
        ("start", np.int64),  # in the block's codes
        ("stop", np.int64),
        ("length", np.int64),  # of the whole sequence
        ("sampled", np.int64),  # whether the region may hold several domains
        ("bias", float),  # how much better the domain's own composition explains these residues
        ("forward", float),
        ("accuracy", float),
        ("first", np.int64),  # where its alignment starts, in the block's codes
        ("residues", np.int64),  # in the alignment
        ("first_node", np.int64),  # from 1
        ("last_node", np.int64),
    ]
)

# One residue of an alignment.
STEP = np.dtype(
    [
        ("node", np.int32),  # as in a path: k in a match state, −k in an insert state
        ("code", np.uint8),
        ("confidence", np.uint8),  # the posterior probability, in tenths
        ("favoured", np.uint8),  # whether the match state scores this residue above zero
    ]
)
