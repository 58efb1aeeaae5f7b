"""One profile laid out for vectors: each lane holds a run of consecutive nodes.

With `depth` vectors in a row, node k lies in lane k // depth of vector k % depth, so a node's
predecessor is in the same lane of the vector before. Read from its last node to its first, a
Plan 7 profile is again a Plan 7 profile: Backward is Forward on that mirror image.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from profilehmm import simd
from profilehmm.aligner.dp.weights import DD, DM, ENTRY, EXIT, II, MD, MM, OPEN, WIRES, Tables
from profilehmm.simd import Semiring, Vector, View

REACH = WIRES  # one more wire: deleting from the start of the lane, through this node and on
STRIPED_WIRES = WIRES + 1
_LINKS = 4  # doubling four times spans sixteen lanes

# The mirror image's wires, as the column and the node (0: the same, 1: the one before) they copy.
_MIRROR_COLUMN = (EXIT, ENTRY, MM, OPEN, II, DM, DD, MD)
assert (MD, DD, DM) == (5, 6, 7)


class Stripes(NamedTuple):
    nodes: int
    depth: int
    backward: bool
    wiring: View  # depth × STRIPED_WIRES
    links: View  # deleting all the nodes of 1, 2, 4 and 8 lanes
    state: View  # 2 × depth, for the recurrence
    emissions: View  # symbols × (match, and perhaps insert) × depth
    stride: int  # from one symbol's emissions to the next


def row_size(nodes: Any, dtype: Any) -> Any:
    """The elements in one row of cells: a match and an insert weight for each node, padded."""
    lanes = simd.lanes_of(dtype)
    return 2 * -(-nodes // lanes) * lanes


def room_for(tables: Tables) -> NDArray[Any]:
    """Memory that can hold the stripes of any one of these profiles."""
    dtype, (_, kinds, symbols) = tables.wiring.dtype, tables.emissions.shape
    padded = row_size(tables.longest, dtype) // 2
    return simd.aligned((STRIPED_WIRES + _LINKS + 2 + kinds * symbols) * padded, dtype)


@simd.inlined
def place_of(stripes: Stripes, node: int) -> int:
    """Where a node lies among the elements of `depth` vectors."""
    lane = np.uint32(node) // np.uint32(stripes.depth)
    return int((node - lane * stripes.depth) * simd.width(stripes.state) + lane)


@simd.inlined
def carry_deletions(deletes: Vector, links: View, stride: int, zero: Any) -> Vector:
    """Let each lane's deletion run on through up to fifteen lanes above it."""
    deletes += links[0] * simd.shift_up(deletes, 1, zero)
    if simd.width(deletes) > 2:
        deletes += links[stride] * simd.shift_up(deletes, 2, zero)
    if simd.width(deletes) > 4:
        deletes += links[2 * stride] * simd.shift_up(deletes, 4, zero)
    if simd.width(deletes) > 8:
        deletes += links[3 * stride] * simd.shift_up(deletes, 8, zero)
    return deletes


@simd.subroutine
def stripe(ring: Semiring, tables: Tables, profile: int, backward: bool, room: Any) -> Stripes:
    """Lay a profile, or its mirror image, out in `room`. The mirror's padding comes first."""
    starts = simd.scalars(tables.starts)
    first, nodes = starts[profile], starts[profile + 1] - starts[profile]
    _, kinds, symbols = tables.emissions.shape
    wiring = simd.weights(room, ring)
    lanes = simd.width(wiring)
    depth = (nodes + lanes - 1) // lanes
    links = wiring + depth * STRIPED_WIRES
    state = links + _LINKS
    emissions = state + 2 * depth
    for vector in range(depth * (STRIPED_WIRES + 2 + kinds * symbols) + _LINKS):
        wiring[vector] = ring.zero

    for node in range(nodes):
        position = depth * lanes - 1 - node if backward else node
        lane, q = position // depth, position % depth
        wires = simd.scalars(tables.wiring) + (first + node) * WIRES
        striped = simd.scalars(wiring + q * STRIPED_WIRES) + lane
        for wire in range(WIRES):
            if not backward:
                striped[wire * lanes] = wires[wire]
            elif wire < MM:
                striped[wire * lanes] = wires[_MIRROR_COLUMN[wire]]
            elif node:
                striped[wire * lanes] = wires[_MIRROR_COLUMN[wire] - WIRES]
        for kind in range(kinds):
            source = node - kind * backward  # an insert state lies after its node
            given = simd.scalars(tables.emissions) + ((first + source) * kinds + kind) * symbols
            striped = simd.scalars(emissions + kind * depth + q) + lane
            for symbol in range(symbols if source >= 0 else 0):
                striped[symbol * kinds * depth * lanes] = given[symbol]

    through = simd.splat(wiring, ring.one)
    for q in range(depth):
        wire_of = wiring + q * STRIPED_WIRES
        wire_of[REACH] = through * wire_of[DM]
        through *= wire_of[DD]
    links[0] = through
    links[1] = links[0] * simd.shift_up(links[0], 1, ring.zero)
    links[2] = links[1] * simd.shift_up(links[1], 2, ring.zero)
    links[3] = links[2] * simd.shift_up(links[2], 4, ring.zero)
    return Stripes(nodes, depth, bool(backward), wiring, links, state, emissions, kinds * depth)
