"""Views of contiguous arrays: `view[i]` loads, `view[i] = x` stores, `view + n` moves on n items.

Indices never wrap around, and are checked only under NUMBA_BOUNDSCHECK. A view can be made from
an array or from another view.
"""

import operator
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from profilehmm.simd.levels import REGISTER_BYTES
from profilehmm.simd.llvm.arithmetic import as_type
from profilehmm.simd.llvm.types import Definition, VectorType, ViewType


@intrinsic
def scalars(_context: Any, source: Any) -> Definition:
    """The elements one by one."""
    return ViewType(source.dtype, 1)(source), _emit_view


@intrinsic
def vectors(_context: Any, source: Any) -> Definition:
    """Consecutive vectors that each fill a register."""
    return _register_wide(source)(source), _emit_view


@intrinsic
def weights(_context: Any, source: Any, semiring: Any) -> Definition:
    """An array's `vectors`, or a view's own, with the semiring's `+` and `*`."""
    plain = source if isinstance(source, ViewType) else _register_wide(source)
    item = VectorType(plain.dtype, plain.item.lanes, semiring.instance_class)
    return ViewType(item, plain.step)(source, semiring), _emit_view


@intrinsic(prefer_literal=True)
def vectors_of(_context: Any, source: Any, lanes: Any) -> Definition:
    """Consecutive vectors of a constant number of lanes, which should be a power of two."""
    count = _constant(lanes)
    return ViewType(VectorType(source.dtype, count), count)(source, lanes), _emit_view


@intrinsic(prefer_literal=True)
def windows(_context: Any, source: Any, lanes: Any) -> Definition:
    """Overlapping vectors: item `i` starts at element `i`."""
    return ViewType(VectorType(source.dtype, _constant(lanes)), 1)(source, lanes), _emit_view


@intrinsic(prefer_literal=True)
def registers(_context: Any, like: Any, count: Any) -> Definition:
    """Fresh space for a constant number of items like that view's.

    They live in registers if every index is a constant once loops are unrolled.
    """

    def emit(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        size = _constant(count) * like.step
        stack = cgutils.alloca_once(builder, context.get_value_type(like.dtype), size=size)
        stack.align = REGISTER_BYTES
        end = builder.gep(stack, [cgutils.intp_t(size)])
        return cgutils.pack_struct(builder, [stack, stack, end])

    return like(like, count), emit


def _register_wide(source: Any) -> ViewType:
    lanes = REGISTER_BYTES * 8 // source.dtype.bitwidth
    return ViewType(VectorType(source.dtype, lanes), lanes)


def _constant(number: Any) -> int:
    """A literal, or the length of a tuple: that is how Python hands a kernel a constant."""
    if isinstance(number, types.BaseTuple):
        return len(number)
    if isinstance(number, types.IntegerLiteral):
        return int(number.literal_value)
    raise numba.errors.RequireLiteralValue(f"{number} is not a constant")


def _emit_view(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    source = signature.args[0]
    if isinstance(source, ViewType):
        return args[0]
    if source.layout == "A":
        raise numba.TypingError("a view needs a contiguous array")
    array = context.make_array(source)(context, builder, args[0])
    return cgutils.pack_struct(
        builder, [array.data, array.data, builder.gep(array.data, [array.nitems])]
    )


def _is_position(view: Any, index: Any) -> bool:
    return isinstance(view, ViewType) and isinstance(index, types.Integer)


@type_callable(operator.getitem)
def _type_load(_context: Any) -> Any:
    return lambda view, index: view.item if _is_position(view, index) else None


@type_callable(operator.setitem)
def _type_store(_context: Any) -> Any:
    return lambda view, index, value: types.none if _is_position(view, index) else None


@type_callable(operator.add)
@type_callable(operator.iadd)
def _type_move(_context: Any) -> Any:
    return lambda view, index: view if _is_position(view, index) else None


@lower_builtin(operator.getitem, ViewType, types.Integer)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_item_address(context, builder, signature, args), align=1)


@lower_builtin(operator.setitem, ViewType, types.Integer, types.Any)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = as_type(context, builder, args[2], signature.args[2], signature.args[0].item)
    builder.store(value, _item_address(context, builder, signature, args), align=1)
    return context.get_dummy_value()


@lower_builtin(operator.add, ViewType, types.Integer)
@lower_builtin(operator.iadd, ViewType, types.Integer)
def _move(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.insert_value(args[0], _address(context, builder, signature, args), 0)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    offset = builder.mul(index, index.type(signature.args[0].step))
    return builder.gep(builder.extract_value(args[0], 0), [offset])


def _item_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    item = signature.args[0].item
    address = _address(context, builder, signature, args)
    if numba.config.BOUNDSCHECK:
        beyond = builder.gep(address, [cgutils.intp_t(getattr(item, "lanes", 1))])
        early = builder.icmp_unsigned("<", address, builder.extract_value(args[0], 1))
        late = builder.icmp_unsigned(">", beyond, builder.extract_value(args[0], 2))
        with builder.if_then(builder.or_(early, late), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("outside the view",))
    return builder.bitcast(address, context.get_value_type(item).as_pointer())
