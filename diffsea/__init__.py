"""Differentiable ship motions in JAX.

The public names are listed in `__init__.pyi`. They load on first use, so that the command starts
quickly. Float64 and the XLA loop setting are in force as soon as this import returns.
"""

import lazy_loader

from diffsea.base import runtime

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

runtime.configure()
