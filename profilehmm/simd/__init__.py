"""Explicit vectors for numba kernels, in portable LLVM IR and as wide as the CPU allows.

A kernel looks at its arrays through *views*, whose items are scalars or vectors. Vectors have the
usual operators, with a scalar on either side standing for every lane; `+` and `-` saturate on
8- and 16-bit integers. Comparisons give masks. In a view made by `weights`, `+` and `*` are those
of a semiring, so that one recurrence can be Forward or Viterbi.
"""

from profilehmm.simd.compiler import frozen, inlined, kernel, subroutine
from profilehmm.simd.cpu import (
    REGISTER_BYTES,
    aligned,
    flush_denormals,
    lanes_of,
    prefetch,
    rarely,
    restore_flags,
)
from profilehmm.simd.lanes import (
    bits,
    count_trailing_zeros,
    highest,
    interleave,
    maximum,
    minimum,
    reverse,
    shift_down,
    shift_halves,
    shift_up,
    splat,
    total,
    unweighted,
    where,
    width,
)
from profilehmm.simd.semirings import BEST, LOG_SUM, PRECISE_BEST, SUM, Semiring
from profilehmm.simd.types import Vector, View
from profilehmm.simd.views import registers, scalars, vectors, vectors_of, weights, windows

__all__ = [
    "BEST",
    "LOG_SUM",
    "PRECISE_BEST",
    "REGISTER_BYTES",
    "SUM",
    "Semiring",
    "Vector",
    "View",
    "aligned",
    "bits",
    "count_trailing_zeros",
    "flush_denormals",
    "frozen",
    "highest",
    "inlined",
    "interleave",
    "kernel",
    "lanes_of",
    "maximum",
    "minimum",
    "prefetch",
    "rarely",
    "registers",
    "restore_flags",
    "reverse",
    "scalars",
    "shift_down",
    "shift_halves",
    "shift_up",
    "splat",
    "subroutine",
    "total",
    "unweighted",
    "vectors",
    "vectors_of",
    "weights",
    "where",
    "width",
    "windows",
]
