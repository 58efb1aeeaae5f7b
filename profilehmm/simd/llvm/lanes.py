"""Functions that fill, choose, move and fold the lanes of a vector. `vector[i]` reads one lane."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from profilehmm.simd.llvm.arithmetic import (
    Emitter,
    as_type,
    common_type,
    lanewise,
    larger,
    pick,
    plus,
    smaller,
)
from profilehmm.simd.llvm.types import Definition, VectorType
from profilehmm.simd.semirings import Sum


@intrinsic
def splat(_context: Any, like: Any, value: Any) -> Definition:
    """A vector like that one, or like that view's items, with the value in every lane."""
    kind = getattr(like, "item", like)

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return as_type(context, builder, args[1], value, kind)

    return kind(like, value), emit


@intrinsic
def width(_context: Any, like: Any) -> Definition:
    """The number of lanes in that vector, or in that view's items."""
    lanes = getattr(like, "item", like).lanes
    return types.int64(like), lambda *_: ir.IntType(64)(lanes)


@intrinsic
def unweighted(_context: Any, vector: Any) -> Definition:
    """A semiring's weights as ordinary probabilities or odds."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        if vector.semiring is Sum:
            return args[0]
        name = f"llvm.exp.v{vector.lanes}f{vector.dtype.bitwidth}"
        shape = ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)

    return VectorType(vector.dtype, vector.lanes)(vector), emit


@intrinsic
def maximum(_context: Any, left: Any, right: Any) -> Definition:
    return _required_type(left, right)(left, right), lanewise(larger)


@intrinsic
def minimum(_context: Any, left: Any, right: Any) -> Definition:
    return _required_type(left, right)(left, right), lanewise(smaller)


@intrinsic
def where(_context: Any, mask: Any, chosen: Any, otherwise: Any) -> Definition:
    kind = _required_type(chosen, otherwise)

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = as_type(context, builder, args[1], chosen, kind)
        return builder.select(args[0], first, as_type(context, builder, args[2], otherwise, kind))

    return kind(mask, chosen, otherwise), emit


@intrinsic
def bits(_context: Any, mask: Any) -> Definition:
    """A mask of up to 64 lanes as an int64, with lane 0 in the lowest bit."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def count_trailing_zeros(_context: Any, number: Any) -> Definition:
    """The first lane that is set in the result of `bits`."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


@intrinsic
def count_ones(_context: Any, number: Any) -> Definition:
    """How many lanes are set in the result of `bits`."""
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic(prefer_literal=True)
def shift_up(_context: Any, vector: Any, count: Any, fill: Any) -> Definition:
    """Lane j moves to j + count. The gap takes a scalar, or the top lanes of another vector."""
    start = max(vector.lanes - count.literal_value, 0)

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        below = as_type(context, builder, args[2], fill, vector)
        return pick(builder, below, args[0], range(start, start + vector.lanes))

    return vector(vector, count, fill), emit


@intrinsic
def shift_halves(_context: Any, vector: Any, fill: Any) -> Definition:
    """`shift_up` by one within each half, which is cheaper than across the middle."""
    lanes, half = vector.lanes, vector.lanes // 2

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        order = (lane - 1 + (lanes if lane % half else half) for lane in range(lanes))
        return _fenced(builder, pick(builder, args[1], args[0], order))

    return vector(vector, fill), emit


def _fenced(builder: Any, vector: Any) -> Any:
    """Keep LLVM from merging this shuffle with the next, which makes three instructions of two."""
    floats = ir.VectorType(ir.FloatType(), vector.type.count * vector.type.element.width // 32)
    name = f"llvm.arithmetic.fence.v{floats.count}f32"
    fence = cgutils.get_or_insert_function(builder.module, ir.FunctionType(floats, [floats]), name)
    return builder.bitcast(builder.call(fence, [builder.bitcast(vector, floats)]), vector.type)


@intrinsic(prefer_literal=True)
def shift_down(_context: Any, vector: Any, count: Any, fill: Any) -> Definition:
    """Lane j moves to j − count. The gap takes a scalar, or the bottom lanes of another vector."""
    start = count.literal_value

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        above = as_type(context, builder, args[2], fill, vector)
        return pick(builder, args[0], above, range(start, start + vector.lanes))

    return vector(vector, count, fill), emit


@intrinsic
def reverse(_context: Any, vector: Any) -> Definition:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return pick(builder, args[0], args[0], reversed(range(vector.lanes)))

    return vector(vector), emit


@intrinsic
def interleave(_context: Any, first: Any, second: Any) -> Definition:
    """Lanes from each vector in turn: a pair of vectors, from the low halves and the high."""
    order = [lane + side for lane in range(first.lanes) for side in (0, first.lanes)]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = [
            pick(builder, args[0], args[1], order[at:][: first.lanes]) for at in (0, first.lanes)
        ]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(first, 2)(first, second), emit


@intrinsic
def total(_context: Any, vector: Any) -> Definition:
    """The `+` of all lanes, as a scalar."""
    return _fold(vector, plus)


@intrinsic
def highest(_context: Any, vector: Any) -> Definition:
    return _fold(vector, larger)


def _fold(vector: VectorType, emitter: Emitter) -> Definition:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        rest = args[0]
        while half := rest.type.count // 2:  # a tree: a chain would stall on latency
            low, high = (pick(builder, rest, rest, range(at, at + half)) for at in (0, half))
            rest = emitter(builder, VectorType(vector.dtype, half, vector.semiring), low, high)
        return builder.extract_element(rest, ir.IntType(32)(0))

    return vector.dtype(vector), emit


def _required_type(left: Any, right: Any) -> VectorType:
    if kind := common_type(left, right):
        return kind
    raise TypeError(f"{left} and {right} are not vectors of one shape")


@type_callable(operator.getitem)
def _type_lane(_context: Any) -> Any:
    return lambda vector, lane: vector.dtype if isinstance(vector, VectorType) else None


@lower_builtin(operator.getitem, VectorType, types.Integer)
def _lane(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.extract_element(*args)
