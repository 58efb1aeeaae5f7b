"""How kernels are compiled.

Kernels release the GIL and never allocate: their Python callers own every array. That spares
reference counting, and keeps each view valid for the whole call.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numpy.typing import NDArray

from profilehmm.simd.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# No blanket fastmath: −inf is an ordinary score.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function for Python to call. It may use only its subject's folder and this one."""
    dispatcher = _compile(function)
    with contextlib.suppress(RuntimeError):  # there is no source file to key an entry on
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _compile(function, no_cpython_wrapper=True))


def inlined(function: Function) -> Function:
    """As `subroutine`, for a step of an inner loop, which must never cost a call."""
    return cast(Function, _compile(function, no_cpython_wrapper=True, forceinline=True))


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous read-only view: numba compiles anew for arrays that differ in those ways."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@contextlib.contextmanager
def _jit_enabled() -> Iterator[None]:
    """Vectors do not exist in plain Python, so NUMBA_DISABLE_JIT is left to the user's own code."""
    with global_compiler_lock:
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = disabled


@_jit_enabled()
def _compile(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    dispatcher.compile = _jit_enabled()(dispatcher.compile)
    template_for = dispatcher.get_call_template
    # Otherwise a caller that passes True, and one that passes False, each compile a copy.
    dispatcher.get_call_template = lambda args, keywords: template_for(
        tuple(map(numba.types.unliteral, args)), keywords
    )
    return dispatcher
