"""Values between the points of a grid."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from diffsea.base._jax.namespace import namespace_of

# The grid points that `lagrange` uses, counted from the one before the value sought.
STENCIL = np.arange(-2, 4)
# Row k holds the coefficient of s^k in each stencil point's Lagrange polynomial.
LAGRANGE_COEFFICIENTS = np.linalg.inv(np.vander(STENCIL, increasing=True))


def hermite(
    ts: Float[Array, " grid"],
    values: Float[Array, "grid n"],
    rates: Float[Array, "grid n"],
    i: Int[Array, "..."],
    t: Float[Array, "..."],
) -> Float[Array, "... n"]:
    """The cubic through the values and rates at `ts[i]` and `ts[i + 1]`."""
    step = (ts[i + 1] - ts[i])[..., None]
    s = (t - ts[i])[..., None] / step
    rise = values[i + 1] - values[i]
    bend = (1 - s) * (step * rates[i] - rise) - s * (step * rates[i + 1] - rise)
    return values[i] + s * (rise + (1 - s) * bend)


def hermite_slope(ts: Array, values: Array, rates: Array, i: Array, t: Array) -> Array:
    """The rate of `hermite`."""
    return jax.jvp(lambda t: hermite(ts, values, rates, i, t), (t,), (jnp.ones_like(t),))[1]


def lagrange(table: Float[Array, "grid n"], place: Float[Array, " m"]) -> Float[Array, "m n"]:
    """The quintic through the six rows of `table` nearest to each fractional row number."""
    row = jnp.clip(jnp.floor(place), -STENCIL[0], len(table) - 1 - STENCIL[-1])
    s, row = place - row, row.astype(int)
    total = jnp.zeros((len(place), table.shape[1]))
    for offset, coefficients in zip(STENCIL, LAGRANGE_COEFFICIENTS.T, strict=True):
        weight = jnp.zeros_like(s)
        for coefficient in coefficients[::-1]:
            weight = weight * s + coefficient
        total = total + weight[:, None] * table[row + offset]
    return total


def cubic_spline(ts: np.ndarray, values: Any, at: np.ndarray) -> Any:
    """The natural cubic spline through values, which may be traced, at known times."""
    xp, steps = namespace_of(values), np.diff(ts)
    before, after = np.append(0, 1 / steps), np.append(1 / steps, 0)
    secants = xp.pad(xp.diff(values) / steps, 1)
    pull, slopes = 3 * (before * secants[:-1] + after * secants[1:]), xp.zeros(len(ts))
    # The slopes' equations are diagonally dominant, so each sweep halves their error.
    for _ in range(16):
        beside = xp.pad(slopes, 1)
        slopes = (pull - before * beside[:-2] - after * beside[2:]) / (2 * (before + after))
    before_each = np.clip(np.searchsorted(ts, at, "right") - 1, 0, len(ts) - 2)
    return hermite(ts, values[:, None], slopes[:, None], before_each, at)[:, 0]  # pyright: ignore[reportArgumentType]
