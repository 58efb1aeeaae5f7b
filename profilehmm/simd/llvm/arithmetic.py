"""Python's operators on vectors, lane by lane."""

import math
import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from profilehmm.simd.llvm.types import VectorType
from profilehmm.simd.semirings import Best, LogSum, Sum

Emitter = Callable[[Any, VectorType, Any, Any], Any]  # builder, type, left, right

_FUSABLE = ("contract",)


def pick(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    """Those lanes of two vectors laid end to end."""
    order = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(order))


def as_type(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    """Cast a value; a scalar fills every lane of a vector."""
    if isinstance(given, VectorType) and isinstance(wanted, VectorType):
        return value
    if not isinstance(wanted, VectorType):
        return context.cast(builder, value, given, wanted)
    scalar = context.cast(builder, value, given, wanted.dtype)
    empty = context.get_value_type(wanted)(ir.Undefined)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return pick(builder, first, empty, [0] * wanted.lanes)


def common_type(left: Any, right: Any) -> VectorType | None:
    """The type of two vectors of one shape, or of a vector and a scalar. The left one's rules."""
    kinds = [kind for kind in (left, right) if not isinstance(kind, types.Number)]
    if not kinds or not all(isinstance(kind, VectorType) for kind in kinds):
        return None
    same_shape = (kinds[0].dtype, kinds[0].lanes) == (kinds[-1].dtype, kinds[-1].lanes)
    return kinds[0] if same_shape else None


def lanewise(emitter: Emitter) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = common_type(*signature.args)
        assert kind is not None
        left = as_type(context, builder, args[0], signature.args[0], kind)
        right = as_type(context, builder, args[1], signature.args[1], kind)
        return emitter(builder, kind, left, right)

    return emit


def compare(symbol: str, builder: Any, kind: VectorType, left: Any, right: Any) -> Any:
    if isinstance(kind.dtype, types.Float):
        return builder.fcmp_ordered(symbol, left, right)
    return (builder.icmp_signed if kind.dtype.signed else builder.icmp_unsigned)(
        symbol, left, right
    )


def larger(builder: Any, kind: VectorType, left: Any, right: Any) -> Any:
    return builder.select(compare(">", builder, kind, left, right), left, right)


def smaller(builder: Any, kind: VectorType, left: Any, right: Any) -> Any:
    return builder.select(compare("<", builder, kind, left, right), left, right)


def plus(builder: Any, kind: VectorType, left: Any, right: Any) -> Any:
    emitters: dict[type, Emitter] = {Sum: partial(_ordinary, "add"), Best: larger, LogSum: _log_add}
    return emitters[kind.semiring](builder, kind, left, right)


def _times(builder: Any, kind: VectorType, left: Any, right: Any) -> Any:
    return _ordinary("mul" if kind.semiring is Sum else "add", builder, kind, left, right)


def _ordinary(name: str, builder: Any, kind: VectorType, left: Any, right: Any) -> Any:
    if isinstance(kind.dtype, types.Float):
        return getattr(builder, f"f{name}")(left, right, flags=_FUSABLE)
    if name == "mul" or kind.dtype.bitwidth > 16:
        return getattr(builder, name)(left, right)
    sign = "s" if kind.dtype.signed else "u"
    saturating = f"llvm.{sign}{name}.sat.v{kind.lanes}i{kind.dtype.bitwidth}"
    shape = ir.FunctionType(left.type, [left.type, right.type])
    function = cgutils.get_or_insert_function(builder.module, shape, saturating)
    return builder.call(function, [left, right])


def _log_add(builder: Any, kind: VectorType, left: Any, right: Any) -> Any:
    """ln(exp(left) + exp(right)) to 1e-9, by series: a library call would take a lane at a time."""

    def constant(value: float) -> Any:
        return left.type([value] * kind.lanes)

    def series(x: Any, coefficients: list[float]) -> Any:
        result = constant(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            product = builder.fmul(result, x, flags=_FUSABLE)
            result = builder.fadd(product, constant(coefficient), flags=_FUSABLE)
        return result

    high, low = larger(builder, kind, left, right), smaller(builder, kind, left, right)
    gap = smaller(builder, kind, builder.fsub(high, low), constant(40))  # also for −inf − −inf
    ratio = series(gap, [(-1 / 64) ** n / math.factorial(n) for n in range(7)])
    for _ in range(6):  # exp(−gap) is exp(−gap / 64) squared six times
        ratio = builder.fmul(ratio, ratio)
    z = builder.fdiv(ratio, builder.fadd(ratio, constant(2)))  # ln(1 + ratio) is 2 artanh z
    artanh = series(builder.fmul(z, z), [2 / (2 * n + 1) for n in range(9)])
    return builder.fadd(high, builder.fmul(z, artanh))


def _bitwise(name: str, builder: Any, _kind: VectorType, left: Any, right: Any) -> Any:
    return getattr(builder, name)(left, right)


def _define(symbol: Callable[..., Any], emitter: Emitter, gives_mask: bool = False) -> None:
    def result_type(left: Any, right: Any) -> VectorType | None:
        kind = common_type(left, right)
        return VectorType(types.boolean, kind.lanes) if kind and gives_mask else kind

    type_callable(symbol)(lambda _context: result_type)
    for pair in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(symbol, *pair)(lanewise(emitter))


_ARITHMETIC: dict[str, Emitter] = {
    "add": plus,
    "mul": _times,
    "sub": partial(_ordinary, "sub"),
    "truediv": partial(_ordinary, "div"),
    "and": partial(_bitwise, "and_"),
    "or": partial(_bitwise, "or_"),
}
for _name, _emitter in _ARITHMETIC.items():
    _define(getattr(operator, f"__{_name}__"), _emitter)
    _define(getattr(operator, f"__i{_name}__"), _emitter)
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _define(getattr(operator, _name), partial(compare, _symbol), gives_mask=True)
