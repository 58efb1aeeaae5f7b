"""Forward and Backward rows, multiplied into posteriors and expected counts."""

from profilehmm import simd
from profilehmm.arrays import Floats, Integers
from profilehmm.model.engine.network import Lanes, Network
from profilehmm.model.engine.sweep import reciprocal, tiles

_RUN = 48  # rows at a time, which stay in the nearest cache while every edge visits them


@simd.kernel
def posteriors(
    semiring: simd.Semiring,
    lanes: Lanes,
    reciprocal_emissions: Floats,
    codes: Integers,
    forward: Floats,
    backward: Floats,
    factors: Floats,
    by_code: bool,
    out: Floats,
) -> None:
    """P(state | sequence) at each code but the first: in its own row, or added to its code's.

    `out` may be `backward`. By code, Forward's `factors` become what turns the weight of a step
    into that row into its posterior.
    """
    flags = simd.flush_denormals()
    separator, count = len(reciprocal_emissions) - 1, reciprocal_emissions.shape[1] // len(lanes)
    ahead, behind = tiles(forward, semiring, lanes), tiles(backward, semiring, lanes)
    code_at, factor_at, width = (
        simd.scalars(codes),
        simd.scalars(factors),
        forward.shape[1] // len(lanes),
    )
    for position in range(1, len(codes)):
        code = code_at[position]
        if code == separator:
            continue
        undo = tiles(reciprocal_emissions, semiring, lanes) + code * count  # both rows emitted it
        here, there = ahead + position * width, behind + position * width
        result = tiles(out, semiring, lanes) + (code * count if by_code else position * width)
        if count == 1:  # as a constant, it frees small models of the loops
            share = _posterior(semiring, here, undo, there, 1, by_code, result)
        else:
            share = _posterior(semiring, here, undo, there, count, by_code, result)
        if by_code:
            factor_at[position] = (share * factor_at[position])[0]
    simd.restore_flags(flags)


@simd.inlined
def _posterior(
    semiring: simd.Semiring,
    ahead: simd.View,
    undo: simd.View,
    behind: simd.View,
    count: int,
    add: bool,
    result: simd.View,
) -> simd.Vector:
    """One row of that many tiles. Returns what made it sum to 1."""
    total, tile = ahead[0] * undo[0] * behind[0], 1
    while tile < count:
        total += ahead[tile] * undo[tile] * behind[tile]
        tile += 1
    share, tile = simd.splat(ahead, reciprocal(semiring, simd.total(total))), 0
    while tile < count:
        value = ahead[tile] * undo[tile] * behind[tile] * share
        result[tile] = result[tile] + value if add else value
        tile += 1
    return share


@simd.kernel
def count_steps(
    semiring: simd.Semiring,
    lanes: Lanes,
    network: Network,
    forward: Floats,
    backward: Floats,
    factors: Floats,
    out: Floats,
) -> None:
    """Add how often each edge is taken, divided by its weight. `out` is laid out as the tiles."""
    flags = simd.flush_denormals()
    width, factor_at = forward.shape[1], simd.scalars(factors)
    starts, sources = simd.scalars(network.tile_starts), simd.scalars(network.tile_sources)
    counts = tiles(out, semiring, lanes)
    for run in range(1, len(forward), _RUN):
        for tile in range(len(network.tile_starts) - 1):
            for entry in range(starts[tile], starts[tile + 1], 2):
                even, odd = counts[entry], counts[entry + 1]
                first, second = sources[entry], sources[entry + 1]
                for position in range(run, min(run + _RUN, len(forward))):
                    before = simd.scalars(forward) + (position - 1) * width
                    after = tiles(simd.scalars(backward) + position * width, semiring, lanes)
                    arriving = after[tile] * factor_at[position]
                    even += arriving * before[first]
                    odd += arriving * before[second]
                counts[entry], counts[entry + 1] = even, odd
    simd.restore_flags(flags)
