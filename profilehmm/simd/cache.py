"""How compiled kernels are kept for the next run.

This is numba's cache, but it notices edits in other files, is safe for simultaneous first runs,
reads what an installation that is now read-only has compiled, and never fails a run.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

_SHARED_CONSTANTS = ("alphabet.py", "profiles/profile.py")


class _ReadOnlyLocator(caching.InTreeCacheLocator):
    """The last resort: numba's own locators all refuse a folder that they cannot write to."""

    def ensure_cache_path(self) -> None:
        pass


class _Entries(caching.CompileResultCacheImpl):
    _locator_classes = (
        caching.UserProvidedCacheLocator,
        caching.InTreeCacheLocator,
        caching.UserWideCacheLocator,
        _ReadOnlyLocator,
    )


class KernelCache(caching.FunctionCache):
    _impl_class = _Entries

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        source = Path(function.__code__.co_filename)
        self._cache_file = _FilePerSignature(
            Path(self._cache_path), source, function.__module__, self._impl.filename_base
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first imports numba's whole compiler, which loading does not need.
        compiled = self._load_overload(signature, context)
        if compiled is None:
            _note_once("compiling for this processor; later runs skip this")
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            self._save_overload(signature, compiled)
        except OSError:  # a full disk costs the next run time, not this one its result
            _note_once("the compiled code cannot be kept: set NUMBA_CACHE_DIR to a writable folder")


class _FilePerSignature:
    """Entries that are replaced whole. numba's own share an index, which writers can tangle."""

    def __init__(self, folder: Path, source: Path, module: str, stem: str) -> None:
        self.folder, self.installed, self.stem = folder, source.parent / "__pycache__", stem
        self.fingerprint = _fingerprint(source.parents[max(module.count(".") - 2, 0)])

    def load(self, key: Any) -> Any:
        for folder in (self.folder, self.installed):
            with contextlib.suppress(OSError):
                entry = (folder / self._name(key)).read_bytes()
                payload = entry[len(self.fingerprint) :]
                if entry == self._sealed(payload):
                    return pickle.loads(payload)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        draft = self.folder / f"{uuid.uuid4().hex}.tmp"
        try:
            draft.write_bytes(self._sealed(serialize.dumps(compiled)))
            draft.replace(self.folder / self._name(key))
        finally:
            draft.unlink(missing_ok=True)

    def _sealed(self, payload: bytes) -> bytes:
        """Behind a digest that fails for other sources, and for a damaged file."""
        return hashlib.sha256(self.fingerprint + payload).digest() + payload

    def _name(self, key: Any) -> str:
        signature, processor, (_bytecode, closure) = key
        variant = repr((signature, processor, closure, numba.config.BOUNDSCHECK)).encode()
        return f"{self.stem}.{hashlib.sha256(variant).hexdigest()[:16]}.nbc"


@functools.cache
def _fingerprint(subject: Path) -> bytes:
    """Of all that a kernel may use: its subject's folder, this one, and the shared constants."""
    here = Path(__file__).parent
    shared = [here.parent / name for name in _SHARED_CONSTANTS]
    sources = sorted([*subject.rglob("*.py"), *here.glob("*.py"), *shared])
    texts = [numba.__version__.encode(), *(source.read_bytes() for source in sources)]
    return hashlib.sha256(b"".join(texts)).digest()


@functools.cache
def _note_once(message: str) -> None:
    logging.getLogger("profilehmm").info(message)
