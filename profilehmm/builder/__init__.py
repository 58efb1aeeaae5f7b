"""From an alignment to a profile, as hmmbuild does it. `pipeline.py` runs the stages in order.

Names load on first use, so that choosing a recipe loads no kernel.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
