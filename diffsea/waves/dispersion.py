"""Linear wave theory in deep and finite water."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from diffsea.base._jax.namespace import namespace_of
from diffsea.base.conventions import GRAVITY

# Past this k h, tanh(k h) is 1 in float64.
_DEEP = 20.0


def wavenumber(omega: Float[ArrayLike, " n"], depth: Float[ArrayLike, ""]) -> Float[Array, " n"]:
    """Solve `omega^2 = g k tanh(k depth)` for k in rad/m. The depth may be infinite."""
    xp = namespace_of(omega, depth)
    deep_water = xp.asarray(omega) ** 2 / GRAVITY
    finite_depth = xp.where(xp.isfinite(depth), depth, 1.0)
    target = xp.minimum(deep_water * finite_depth, _DEEP)
    # Eckart's approximation is within 5%, and each Newton step squares the error.
    kh = target / xp.sqrt(xp.tanh(target))
    for _ in range(4):
        tanh = xp.tanh(kh)
        kh = kh - (kh * tanh - target) / (tanh + kh * (1 - tanh**2))
    return xp.where(xp.isfinite(depth), deep_water * kh / target, deep_water)


def pressure_decay(
    k: Float[Array, " n"], below: Float[Array, ""], depth: Float[Array, ""]
) -> Float[Array, " n"]:
    """`cosh(k (depth - below)) / cosh(k depth)`, in a form that does not overflow."""
    finite = jnp.isfinite(depth)
    h = jnp.where(finite, depth, below)
    seabed = (1 + jnp.exp(-2 * k * (h - below))) / (1 + jnp.exp(-2 * k * h))
    return jnp.exp(-k * below) * jnp.where(finite, seabed, 1.0)
