"""Compiled variants, kept as object files for the next run.

An entry is replaced whole, so simultaneous first runs are safe. It begins with a digest of itself
and of the source, so one that is damaged or out of date is not used.
"""

import contextlib
import functools
import os
import sys
from importlib.util import source_hash
from pathlib import Path
from typing import NamedTuple

import llvmlite

from profilehmm.simd.levels import LEVEL, REGISTER_BYTES
from profilehmm.simd.variants import Variant

_PACKAGE = Path(__file__).parents[1]
_SHARED_CONSTANTS = ("alphabet.py", "profiles/profile.py")
_DIGEST_BYTES = 8


class Target(NamedTuple):
    """What a variant is compiled for."""

    level: str = LEVEL.name
    register_bytes: int = REGISTER_BYTES
    checks_bounds: bool = os.environ.get("NUMBA_BOUNDSCHECK", "0") != "0"


def load(variant: Variant, target: Target) -> bytes | None:
    """From any folder, so that what was compiled in a read-only installation always serves."""
    for folder in _folders():
        with contextlib.suppress(OSError):
            entry = (folder / _file_name(variant, target)).read_bytes()
            if entry == _sealed(variant, entry[_DIGEST_BYTES:]):
                return entry[_DIGEST_BYTES:]
    return None


def save(variant: Variant, target: Target, code: bytes) -> bool:
    """Into the first folder that can be written to. Returns whether there was one."""
    for folder in _folders():
        draft = folder / f"{os.urandom(8).hex()}.tmp"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_sealed(variant, code))
            draft.replace(folder / _file_name(variant, target))
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()
        else:
            return True
    return False


@functools.cache
def _folders() -> list[Path]:
    """The one that is asked for, the package's own, and the user's."""
    own = f"profilehmm/{_digest(os.fsencode(_PACKAGE)).hex()[:12]}"  # installations may share them
    asked = os.environ.get("NUMBA_CACHE_DIR")
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    usual = [_PACKAGE / "__pycache__/kernels", Path(users, own)]
    return [Path(asked, own), *usual] if asked else usual


def _file_name(variant: Variant, target: Target) -> str:
    python = sys.implementation.cache_tag, getattr(sys, "abiflags", ""), sys.platform
    key = _digest(repr((variant, target, python, llvmlite.__version__)).encode())
    return f"{variant.module.rpartition('.')[2]}.{variant.name}.{target.level}.{key.hex()[:16]}.o"


def _sealed(variant: Variant, code: bytes) -> bytes:
    return _digest(*map(_fingerprint, _sources(variant.module)), code) + code


@functools.cache
def _sources(module: str) -> list[Path]:
    """All that a kernel may use: its subject's folder, this one, and some shared constants."""
    package, _, inner = module.partition(".")
    if package != _PACKAGE.name:  # such as a test's
        return [Path(sys.modules[module].__file__ or "").parent, _PACKAGE]
    return [_PACKAGE / name for name in (inner.partition(".")[0], "simd", *_SHARED_CONSTANTS)]


@functools.cache
def _fingerprint(source: Path) -> bytes:
    if source.suffix == ".py":
        return _digest(source.read_bytes())
    texts = []
    for folder, others, names in os.walk(source):
        others[:] = sorted(set(others) - {"__pycache__"})
        for name in sorted(names):
            if name.endswith(".py"):
                with open(os.path.join(folder, name), "rb", 0) as file:  # noqa: PTH118, PTH123
                    texts.append(file.read())
    return _digest(*texts)


def _digest(*parts: bytes) -> bytes:
    """By the hash that keys Python's own bytecode."""
    return bytes(source_hash(b"".join(parts)))
