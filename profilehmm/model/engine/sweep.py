"""The recurrence of Forward, Backward and Viterbi, which differ in semiring and direction.

Plain probabilities are rescaled, by a power of two, only when one of them becomes faint. If a row
spans too many orders of magnitude for that, the sweep gives up rather than round a path to zero.
"""

import math

from profilehmm import simd
from profilehmm.arrays import Floats, Integers
from profilehmm.model.engine.network import COMPACT, Lanes, Network

FAINT = 2.0**-250  # rows stay between this and its reciprocal; no step may weigh less
_UNSAFE = 2.0**-700  # a step on from here might have underflowed
GAVE_UP = -1
_ONE = (0,)


@simd.kernel
def sweep(
    semiring: simd.Semiring,
    lanes: Lanes,
    network: Network,
    emissions: Floats,
    codes: Integers,
    direction: int,
    rows: Floats,
    factors: Floats,
    scale_nats: float,
    totals_nats: Floats,
) -> tuple[int, float]:
    """Fill a row for each code, given the first row, or the last if `direction` is −1.

    The last row of `emissions` is the separator's. `factors` takes what each row was multiplied
    by, and at a separator the reciprocal of the last sequence's total. `totals_nats` takes ln P
    of each sequence that ends. Returns how many did, or `GAVE_UP`, and the scale to carry on with.
    """
    width, separator, emitting = rows.shape[1], len(emissions) - 1, emissions.shape[1]
    code_at, factor_at, scaled = simd.scalars(codes), simd.scalars(factors), semiring.one == 1
    position, last = (0, len(codes) - 1) if direction > 0 else (len(codes) - 1, 0)
    ended = 0
    while position != last:
        opening = code_at[position] == separator
        if len(lanes) <= COMPACT and len(network.leaps) and not opening:
            stride = (position, direction, last)
            position = _leap(semiring, lanes, network, emissions, codes, stride, rows, factor_at)
        previous = simd.scalars(rows) + position * width
        row, position = previous + direction * width, position + direction
        code, factor = code_at[position], semiring.one
        emission = simd.scalars(emissions) + code * emitting
        faint = _emit(
            semiring, lanes, network, emission, emitting, previous, opening, row, position & 1
        )
        if code == separator:
            straight = network.empty if opening else semiring.zero
            total = _close(semiring, simd.scalars(network.end), previous, width, straight)
            totals_nats[ended] = (math.log(total) if scaled else total) - scale_nats
            ended, scale_nats, factor = ended + 1, 0.0, reciprocal(semiring, total)
        faint |= _pass_silently(semiring, network, row, code == separator)
        if scaled and faint:
            factor = _rescale(row, width)
            if factor == 0 or code == separator:
                return GAVE_UP, 0.0
            scale_nats += math.log(factor)
        factor_at[position] = factor
    return ended, scale_nats


@simd.inlined
def tiles(source: simd.View, semiring: simd.Semiring, lanes: Lanes) -> simd.View:
    return simd.weights(simd.vectors_of(source, lanes), semiring)


@simd.inlined
def reciprocal(semiring: simd.Semiring, weight: float) -> float:
    return 1 / weight if semiring.one == 1 else -weight


@simd.inlined
def _emit(
    semiring: simd.Semiring,
    lanes: Lanes,
    network: Network,
    emission: simd.View,
    emitting: int,
    previous: simd.View,
    opening: bool,
    row: simd.View,
    downwards: int,
) -> bool:
    """Step from the previous row into each emitting state. Says whether a value is faint.

    Taking the tiles up and down by turns finds the last ones still in the cache.
    """
    starts, sources = simd.scalars(network.tile_starts), simd.scalars(network.tile_sources)
    weights, result = tiles(network.tile_weights, semiring, lanes), tiles(row, semiring, lanes)
    count, done, faint = emitting // len(lanes), 0, False
    while done < count:  # LLVM unrolls a `for`, which slows these short loops
        tile = count - 1 - done if downwards else done
        even = odd = simd.splat(result, semiring.zero)
        if opening:
            even = tiles(network.begin, semiring, lanes)[tile]
        entry = starts[tile]
        while entry < starts[tile + 1]:  # two sums at once halve the wait for each addition
            even += weights[entry] * previous[sources[entry]]
            odd += weights[entry + 1] * previous[sources[entry + 1]]
            entry += 2
        result[tile] = value = (even + odd) * tiles(emission, semiring, lanes)[tile]
        faint |= _is_faint(value)
        done += 1
    return faint


@simd.inlined
def _leap(
    semiring: simd.Semiring,
    lanes: Lanes,
    network: Network,
    emissions: Floats,
    codes: Integers,
    stride: tuple[int, int, int],
    rows: Floats,
    factor_at: simd.View,
) -> int:
    """Go on for as long as nothing special happens, and return the position reached.

    A small model's time goes in waiting for the row before, so each row gives the next two.
    """
    position, direction, last = stride
    code_at, separator = simd.scalars(codes), len(emissions) - 1
    step, leaps = (
        tiles(network.tile_weights, semiring, lanes),
        tiles(network.leaps, semiring, lanes),
    )
    emitted, values = tiles(emissions, semiring, lanes), tiles(rows, semiring, lanes)
    far = values[position]
    for _ in range(((last - position) * direction - 1) // 2):
        first, second = code_at[position + direction], code_at[position + 2 * direction]
        if max(first, second) == separator:
            break
        near = _times_matrix(far, step) * emitted[first]
        far = _times_matrix(far, leaps + first * len(lanes)) * emitted[second]
        if semiring.one == 1 and _is_faint(near) | _is_faint(far):
            break
        values[position + direction], factor_at[position + direction] = near, semiring.one
        position += 2 * direction
        values[position], factor_at[position] = far, semiring.one
    return position


@simd.inlined
def _times_matrix(row: simd.Vector, matrix: simd.View) -> simd.Vector:
    """For a whole row of 2, 4 or 8 slots, summed as a tree."""
    total = _pair(row, matrix, 0)
    if simd.width(row) > 2:
        total += _pair(row, matrix, 2)
    if simd.width(row) > 4:
        total += _pair(row, matrix, 4) + _pair(row, matrix, 6)
    return total


@simd.inlined
def _pair(row: simd.Vector, matrix: simd.View, slot: int) -> simd.Vector:
    return matrix[slot] * row[slot] + matrix[slot + 1] * row[slot + 1]


@simd.inlined
def _is_faint(value: simd.Vector) -> bool:
    return bool(simd.bits((value > 0.0) & (value < FAINT)))


@simd.inlined
def _pass_silently(semiring: simd.Semiring, network: Network, row: simd.View, begins: bool) -> bool:
    """Fill the silent states from the same row. Says whether a value is faint."""
    starts, sources = simd.scalars(network.edge_starts), simd.scalars(network.edge_sources)
    weights, values = tiles(network.edge_weights, semiring, _ONE), tiles(row, semiring, _ONE)
    faint = False
    for slot in network.silent:
        value = simd.splat(values, network.begin[slot] if begins else semiring.zero)
        edge = starts[slot]
        while edge < starts[slot + 1]:
            value += values[sources[edge]] * weights[edge]
            edge += 1
        values[slot] = value
        faint |= 0 < value[0] < FAINT
    return faint


@simd.subroutine
def _close(
    semiring: simd.Semiring, end: simd.View, row: simd.View, width: int, rest: float
) -> float:
    """The weight of all paths that end after this row, and the `rest`."""
    values = tiles(row, semiring, _ONE)
    total = simd.splat(values, rest)
    for slot in range(width):
        total += values[slot] * end[slot]
    return float(total[0])


@simd.subroutine
def _rescale(row: simd.View, width: int) -> float:
    """Lift a row as high as it may go. Returns the factor, or 0 if that is not enough."""
    lowest, highest = math.inf, 0.0
    for slot in range(width):
        if row[slot] > 0:
            lowest, highest = min(lowest, row[slot]), max(highest, row[slot])
    factor = math.ldexp(1 / FAINT, -math.frexp(highest)[1])
    for slot in range(width):
        row[slot] *= factor
    return factor if lowest > _UNSAFE and lowest * factor >= FAINT else 0.0
