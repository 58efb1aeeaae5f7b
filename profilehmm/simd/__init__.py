"""Explicit vectors for numba kernels, in portable LLVM IR and as wide as the CPU allows.

A kernel looks at its arrays through *views*, whose items are scalars or vectors. Vectors have the
usual operators, with a scalar on either side standing for every lane; `+` and `-` saturate on
8- and 16-bit integers. Comparisons give masks. In a view made by `weights`, `+` and `*` are those
of a semiring, so that one recurrence can be Forward or Viterbi.

Names load on first use. Those from `llvm/` exist only within kernels, and are first used as one
compiles, so a process that only runs kernels never imports numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
