"""One formula for plain and for traced numbers. Plain ones then need neither JAX nor a compiler."""

from typing import Any

import numpy as np


def namespace_of(*values: Any) -> Any:
    """`jax.numpy` if any of these is JAX's, and otherwise `numpy`."""
    spaces = (x.__array_namespace__() for x in values if hasattr(x, "__array_namespace__"))
    return next((space for space in spaces if space is not np), np)
