"""A seed is a cell at which an ungapped segment scores highly.

It is packed in one int64, so that seeds sort by profile and then by position in the block.
"""

from typing import Any

from profilehmm import simd

_NODE_BITS, _POSITION_BITS = 17, 31  # the other 15 bits number up to 32,768 profiles


def pack(profile: Any, position: Any, node: Any) -> Any:
    """The seed of a cell, or the seeds of arrays of cells.

    >>> unpack(pack(3, 1000, 7))
    (3, 1000, 7)
    """
    return (profile << _POSITION_BITS | position) << _NODE_BITS | node


def unpack(seed: Any) -> tuple[Any, Any, Any]:
    """The profile, position and node."""
    position = seed >> _NODE_BITS & (1 << _POSITION_BITS) - 1
    return seed >> _NODE_BITS + _POSITION_BITS, position, seed & (1 << _NODE_BITS) - 1


# The same functions, for kernels.
inlined_pack, inlined_unpack = simd.inlined(pack), simd.inlined(unpack)
