"""The benchmark for text style transfer. Every public name is listed here.

Each is imported on first use, so that `harness --help` loads nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
