"""Profile and general hidden Markov models for biological sequences.

Names load on first use, so that importing the package is instant; `__init__.pyi` lists them.
"""

import importlib

import lazy_loader

__version__ = "0.1.0"

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name in ("model", "lengths"):  # importing a package does not import its submodules
        importlib.import_module("profilehmm.model.lengths")
    return _load(name)
