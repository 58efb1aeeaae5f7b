"""Pictures of models and results. Each plot takes `ax=None` and returns matplotlib axes.

Names load on first use, so that only drawing imports matplotlib; `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
