"""The engine of general HMMs: arrays in, arrays out.

`network` lays a model out for the kernels. `sweep` is the one recurrence: Forward, Backward or
Viterbi, by its semiring and direction. `passes` runs it over streams of any length, with
`combine` for posteriors and counts and `trace` for paths. `draws` makes samples. `segments` is
Viterbi for states with explicit `durations`.

Names load on first use, so that holding a model does not import numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
