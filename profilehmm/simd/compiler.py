"""How kernels are compiled, and kept for the next run.

Kernels release the GIL and never allocate: their Python callers own every array. That spares
reference counting, and keeps each view valid for the whole call.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys
from numpy.typing import NDArray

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
    """Compile a function for Python to call. It may use only its own package and this one."""
    dispatcher = _compile(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile on each run
        dispatcher._cache = _KernelCache(function)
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


def _compile(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    template_for = dispatcher.get_call_template
    # Otherwise a caller that passes True, and one that passes False, each compile a copy.
    dispatcher.get_call_template = lambda args, keywords: template_for(
        tuple(map(numba.types.unliteral, args)), keywords
    )
    return dispatcher


class _KernelCache(caching.FunctionCache):
    """numba's cache, but noticing edits in other files, and safe for simultaneous first runs."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _FilePerSignature(
            Path(self._cache_path, self._impl.filename_base),
            _fingerprint(Path(function.__code__.co_filename).parent),
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first imports numba's whole compiler, which loading does not need.
        rtsys.initialize(context)
        compiled = self._load_overload(signature, context)
        if compiled is None:
            _announce()
        return compiled


class _FilePerSignature:
    """Entries that are replaced whole. numba's own share an index, which writers can tangle."""

    def __init__(self, stem: Path, fingerprint: bytes) -> None:
        self.stem, self.fingerprint = stem, fingerprint

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            entry = self._path(key).read_bytes()
            payload = entry[len(self.fingerprint) :]
            if entry == self._sealed(payload):
                return pickle.loads(payload)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        draft = self.stem.with_name(f"{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(self._sealed(serialize.dumps(compiled)))
            draft.replace(self._path(key))
        except OSError:  # a full disk costs the next run time, not this one its result
            with contextlib.suppress(OSError):
                draft.unlink()

    def _sealed(self, payload: bytes) -> bytes:
        """Behind a digest that fails for other sources, and for a damaged file."""
        return hashlib.sha256(self.fingerprint + payload).digest() + payload

    def _path(self, key: Any) -> Path:
        signature, processor, _bytecode = key
        variant = repr((signature, processor, numba.config.BOUNDSCHECK)).encode()
        return Path(f"{self.stem}.{hashlib.sha256(variant).hexdigest()[:16]}.nbc")


@functools.cache
def _fingerprint(package: Path) -> bytes:
    sources = sorted([*package.glob("*.py"), *Path(__file__).parent.glob("*.py")])
    texts = [numba.__version__.encode(), *(source.read_bytes() for source in sources)]
    return hashlib.sha256(b"".join(texts)).digest()


@functools.cache
def _announce() -> None:
    logging.getLogger("profilehmm").info("compiling for this processor; later runs skip this")
