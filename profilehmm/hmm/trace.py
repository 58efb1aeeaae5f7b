"""The best path, read back from Viterbi's rows.

Finding a state's best predecessor again costs its own edges only; back pointers would have to be
kept for every state.
"""

import math

from profilehmm import simd
from profilehmm.hmm.graph import Floats, Integers
from profilehmm.hmm.network import Network


@simd.kernel
def trace(
    network: Network,
    emitting: int,
    separator: int,
    codes: Integers,
    rows: Floats,
    slot: int,
    path: Integers,
) -> int:
    """Write the emitting slot of each row but the first, given the last's. Returns the first's."""
    code_at, slot_at, width = simd.scalars(codes), simd.scalars(path), rows.shape[1]
    for position in range(len(codes) - 1, 0, -1):
        slot_at[position] = slot
        before = simd.scalars(rows) + (position - 1) * width
        if code_at[position - 1] == separator:
            slot = 0
            continue
        if code_at[position] == separator:
            slot = _best_last(network, before, width)
        else:
            slot = _best_source(network, before, slot)
        while slot >= emitting:
            slot = _best_source(network, before, slot)
    return slot


@simd.inlined
def _best_source(network: Network, row: simd.View, slot: int) -> int:
    starts, sources = simd.scalars(network.edge_starts), simd.scalars(network.edge_sources)
    weights, edge = simd.scalars(network.edge_weights), starts[slot]
    best, highest = 0, -math.inf
    while edge < starts[slot + 1]:
        score = row[sources[edge]] + weights[edge]
        if score > highest:
            best, highest = sources[edge], score
        edge += 1
    return best


@simd.inlined
def _best_last(network: Network, row: simd.View, width: int) -> int:
    best, highest = 0, -math.inf
    for slot in range(width):
        score = row[slot] + network.end[slot]
        if score > highest:
            best, highest = slot, score
    return best
