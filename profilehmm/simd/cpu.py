"""What the processor offers: register width, alignment and floating-point flags."""

import math
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

from profilehmm.simd.types import Definition

_FEATURES = numba.config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = codegen.get_host_cpu_features()  # less those that numba will not use
REGISTER_BYTES = 64 if "+avx512bw" in _FEATURES else 32 if "+avx2" in _FEATURES else 16

_CACHE_LINE = 64
_IS_X86 = binding.get_process_triple().startswith("x86_64")
_DENORMALS_ARE_ZERO = 0x8040  # the FTZ and DAZ bits of MXCSR


def lanes_of(dtype: DTypeLike) -> int:
    """How many such numbers fill a register."""
    return REGISTER_BYTES // np.dtype(dtype).itemsize


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An uninitialised array that starts on a cache line."""
    size = (shape if isinstance(shape, int) else math.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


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
    if _IS_X86:
        kind = ir.FunctionType(ir.VoidType(), [slot.type])
        name = f"llvm.x86.sse.{instruction}"
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [slot])
    return builder.load(slot)
