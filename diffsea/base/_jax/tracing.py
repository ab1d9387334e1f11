"""Checking values that may be traced."""

from collections.abc import Callable
from typing import Any

import jax
import jax.core
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from diffsea.base.errors import InputError


def known(value: Any) -> np.ndarray | None:
    """The value as a NumPy array, or None where `jit` or `vmap` hides it."""
    if isinstance(value, jax.core.Tracer):
        value = value.to_concrete_value()
    return None if value is None else np.asarray(value)


def as_float(value: Any) -> Array:
    """A float64 array that stays concrete inside `jit` if it came in concrete."""
    if isinstance(value, jax.Array) and value.dtype == np.float64 and not value.weak_type:
        return value
    with jax.ensure_compile_time_eval():
        if any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(value)):
            return jnp.asarray(value, dtype=float)
        return jax.device_put(np.asarray(value, dtype=float))


def optional_float(value: Any) -> Array | None:
    """`as_float`, with None kept."""
    return None if value is None else as_float(value)


def require(value: Any, test: Callable[[np.ndarray], Any], message: str) -> None:
    """Raise `InputError` unless `test` holds throughout `value`. Traced values pass."""
    array = known(value)
    if array is not None and not np.all(test(array)):
        raise InputError(message)


def require_positive(**values: Any) -> None:
    """Raise `InputError` unless each value is finite and above zero."""
    for name, value in values.items():
        require(value, lambda x: np.isfinite(x) & (x > 0), f"{name} must be above zero.")


def require_finite(**values: Any) -> None:
    """Raise `InputError` if a value holds NaN or infinity."""
    for name, value in values.items():
        require(value, np.isfinite, f"{name} must be finite.")


def abstract(tree: Any) -> tuple[Any, tuple[jax.ShapeDtypeStruct, ...]]:
    """A tree's structure and its leaves' shapes: all that tracing it depends on."""
    leaves, structure = jax.tree.flatten(tree)
    return structure, tuple(jax.ShapeDtypeStruct(jnp.shape(x), jnp.result_type(x)) for x in leaves)
