"""Levels of the instruction set. Code that is compiled for a level runs on all its processors."""

import math
import os
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding
from numpy.typing import DTypeLike, NDArray

from profilehmm.errors import InputError


class Level(NamedTuple):
    name: str
    architecture: str
    register_bytes: int
    cpu: str  # as LLVM names it
    features: str  # what a processor must have


_V2 = "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3"
_V3 = f"{_V2} avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave"
_V4 = f"{_V3} avx512bw avx512cd avx512dq avx512f avx512vl"
LEVELS = {
    level.name: level
    for level in (
        Level("x86-64", "x86_64", 16, "x86-64", ""),
        Level("x86-64-v2", "x86_64", 16, "x86-64-v2", _V2),
        Level("x86-64-v3", "x86_64", 32, "x86-64-v3", _V3),
        Level("x86-64-v4", "x86_64", 64, "x86-64-v4", _V4),
        # Ice Lake, Zen 4 and later shift bytes across a whole register, as the first filter does.
        Level("x86-64-v4-vbmi", "x86_64", 64, "x86-64-v4", f"{_V4} avx512vbmi"),
        Level("aarch64", "aarch64", 16, "generic", ""),
    )
}
ARCHITECTURE = binding.get_process_triple().partition("-")[0].replace("arm64", "aarch64")
IS_COMPILER = "PROFILEHMM_COMPILER" in os.environ  # whether this process compiles for another

_CACHE_LINE = 64


def level_named(name: str) -> Level:
    if name not in LEVELS:
        raise InputError(f"unknown level {name!r}: use {', '.join(LEVELS)}")
    return LEVELS[name]


def _chosen_level() -> Level:
    """The highest that this processor has, unless PROFILEHMM_LEVEL names another."""
    name = os.environ.get("PROFILEHMM_LEVEL")
    if name and IS_COMPILER:
        return LEVELS.get(name) or _possible_levels(ARCHITECTURE)[-1]
    possible = _possible_levels(ARCHITECTURE)
    if name and level_named(name) not in possible:
        raise InputError(f"PROFILEHMM_LEVEL is {name}, but this processor is {possible[-1].name}")
    return LEVELS[name] if name else possible[-1]


def _possible_levels(architecture: str) -> list[Level]:
    present = binding.get_host_cpu_features() if architecture == "x86_64" else {}
    return [
        level
        for level in LEVELS.values()
        if level.architecture == architecture and all(map(present.get, level.features.split()))
    ] or [Level(architecture, architecture, 16, "", "")]


LEVEL = _chosen_level()
# Wider vectors than the level's are split, so any machine can test the code for any width.
REGISTER_BYTES = int(os.environ.get("PROFILEHMM_VECTOR_BYTES", LEVEL.register_bytes))


def lanes_of(dtype: DTypeLike) -> int:
    """How many such numbers fill a register."""
    return REGISTER_BYTES // np.dtype(dtype).itemsize


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An uninitialised array that starts on a cache line."""
    size = (shape if isinstance(shape, int) else math.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)
