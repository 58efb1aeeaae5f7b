"""What depends on the processor: hints, table look-ups and floating-point flags."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from profilehmm.simd.levels import LEVEL
from profilehmm.simd.llvm.types import Definition

_DENORMALS_ARE_ZERO = 0x8040  # the FTZ and DAZ bits of MXCSR


@intrinsic
def rarely(_context: Any, condition: Any) -> Definition:
    """The condition, with a hint to keep what depends on it out of the hot loop."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t] * 2)
        expect = cgutils.get_or_insert_function(builder.module, shape, "llvm.expect.i1")
        return builder.call(expect, [args[0], cgutils.false_bit])

    return types.boolean(types.boolean), emit


@intrinsic
def prefetch(_context: Any, view: Any) -> Definition:
    """Start to bring the view's first cache line near. Any address is harmless."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        address, number = builder.extract_value(args[0], 0), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(2), number(1)])  # read, keep, data
        return context.get_dummy_value()

    return types.none(view), emit


@intrinsic
def take(_context: Any, table: Any, lanes: Any) -> Definition:
    """Those lanes of a table of 16 bytes. LLVM has no portable instruction for this."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        result = args[0]
        if LEVEL.architecture == "aarch64" or "ssse3" in LEVEL.features:
            name = "aarch64.neon.tbl1.v16i8" if not LEVEL.features else "x86.ssse3.pshuf.b.128"
            shape = ir.FunctionType(result.type, [result.type] * 2)
            function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}")
            return builder.call(function, args)
        for lane in map(ir.IntType(32), range(table.lanes)):
            item = builder.extract_element(args[0], builder.extract_element(args[1], lane))
            result = builder.insert_element(result, item, lane)
        return result

    return table(table, lanes), emit


@intrinsic
def flush_denormals(_context: Any) -> Definition:
    """Treat denormals, which are slow on x86, as zero. Returns the flags to restore."""

    def emit(_context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        flags = _control_register(builder, "stmxcsr", ir.IntType(32)(0))
        _control_register(builder, "ldmxcsr", builder.or_(flags, flags.type(_DENORMALS_ARE_ZERO)))
        return flags

    return types.uint32(), emit


@intrinsic
def restore_flags(_context: Any, flags: Any) -> Definition:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        _control_register(builder, "ldmxcsr", args[0])
        return context.get_dummy_value()

    return types.none(types.uint32), emit


def _control_register(builder: Any, instruction: str, flags: Any) -> Any:
    slot = cgutils.alloca_once_value(builder, flags)
    if LEVEL.architecture == "x86_64":
        kind = ir.FunctionType(ir.VoidType(), [slot.type])
        name = f"llvm.x86.sse.{instruction}"
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [slot])
    return builder.load(slot)
