"""Kernels: Python functions that are compiled once, kept as object files, and linked when called.

Kernels release the GIL and never allocate: their Python callers own every array. So they need none
of numba's runtime, and each view stays valid for the whole call.
"""

import ctypes
import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar, cast

from llvmlite import binding

from profilehmm.simd import cache
from profilehmm.simd.levels import IS_COMPILER
from profilehmm.simd.variants import Variant, classes_in

# For annotating kernels. Values of these types exist only in compiled code.
Vector: TypeAlias = Any
View: TypeAlias = Any
Function = TypeVar("Function", bound=Callable[..., Any])

# It takes the classes that it expects and the arguments, and returns the first if they differ.
_Entry = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.py_object)

linked: dict[Variant, Any] = {}
_expected: list[str] = []
_linking = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile a function for Python to call. It may use only its subject's folder and this one.

    It takes arrays, numbers, None and tuples of those, and returns numbers or plain tuples.
    """
    return subroutine(function) if IS_COMPILER else cast(Function, _caller(function))


def subroutine(function: Function, *, inline: bool = False) -> Function:
    """Compile a function that only kernels call."""
    if not IS_COMPILER:
        return function
    from profilehmm.simd.llvm.compiler import jitted

    return cast(Function, jitted(function, inline))


def inlined(function: Function) -> Function:
    """As `subroutine`, for a step of an inner loop, which must never cost a call."""
    return subroutine(function, inline=True)


@contextmanager
def expecting(*names: str) -> Iterator[None]:
    """Name the modules or kernels that are about to be used, the slowest to compile first.

    If any kernel has to be compiled meanwhile, all of these are, side by side.
    """
    _expected.extend(names)
    try:
        yield
    finally:
        for name in names:
            _expected.remove(name)


def _caller(function: Callable[..., Any]) -> Callable[..., Any]:
    entries: list[tuple[Any, tuple[Any, ...]]] = []

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        for entry, classes in entries:
            if (result := entry(classes, arguments)) is not classes:
                return result
        entry = _entry_of(Variant.of(function.__module__, function.__name__, arguments))
        entries.append((entry, classes := tuple(classes_in(arguments))))
        result = entry(classes, arguments)
        assert result is not classes
        return result

    return call


def _entry_of(variant: Variant) -> Any:
    if variant not in linked:
        code = cache.load(variant, cache.Target())
        if code is None:
            from profilehmm.simd.compiling import compile_when_needed

            code = compile_when_needed(variant, tuple(_expected))
        with _linking:
            if variant not in linked:
                engine = _engine()
                engine.add_object_file(binding.ObjectFileRef.from_data(code))
                engine.finalize_object()
                linked[variant] = _Entry(engine.get_function_address(variant.symbol))
    return linked[variant]


@functools.cache
def _engine() -> Any:
    """LLVM's linker for code in memory. It is never closed, since a thread may still be running."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine()
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    engine.close = lambda: None
    return engine
