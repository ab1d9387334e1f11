"""Wave spectra and spreading, and their division into components."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from diffsea.base._jax.cache import unoptimised_jit

# Frequencies over the peak frequency. JONSWAP has under 0.2% of its energy outside them.
JONSWAP_BAND = np.linspace(0.5, 5.0, 4501)
_GOLDEN_RATIO = (5**0.5 - 1) / 2

Components = tuple[Float[Array, " n"], Float[Array, " n"], Float[Array, " n"], Float[Array, " n"]]


def jonswap_shape(ratio: Float[ArrayLike, " n"], gamma: ArrayLike) -> Float[Array, " n"]:
    """JONSWAP's density, to a constant factor, against frequency over peak frequency."""
    ratio = jnp.asarray(ratio)
    width = jnp.where(ratio < 1, 0.07, 0.09)
    enhancement = jnp.power(gamma, jnp.exp(-0.5 * ((ratio - 1) / width) ** 2))
    return ratio**-5 * jnp.exp(-1.25 * ratio**-4) * enhancement


@jax.jit
def mean_over_peak_period(gamma: ArrayLike) -> Float[Array, ""]:
    """JONSWAP's mean period `2 pi m0 / m1` over its peak period: 0.834 at gamma = 3.3."""
    ratio = np.geomspace(0.4, 200, 4000)
    density = jonswap_shape(ratio, gamma)
    return jnp.trapezoid(density, ratio) / jnp.trapezoid(density * ratio, ratio)


def _cumulative(x: Array, density: Array) -> Array:
    areas = jnp.diff(x) * (density[1:] + density[:-1]) / 2
    return jnp.concatenate([jnp.zeros(1), jnp.cumsum(areas)])


def _spread(power: ArrayLike, count: int, key: PRNGKeyArray) -> Float[Array, " n"]:
    """Angles with the density `cos^power` on +-90 degrees, even within any band of frequencies."""
    angles = jnp.linspace(-jnp.pi / 2, jnp.pi / 2, 2001)
    share = _cumulative(angles, jnp.power(jnp.maximum(jnp.cos(angles), 1e-12), power))
    quantiles = (jax.random.uniform(key) + _GOLDEN_RATIO * jnp.arange(count)) % 1
    return jnp.interp(quantiles, share / share[-1], angles)


@unoptimised_jit
def draw_components(
    omega: Float[Array, " grid"],
    density: Float[Array, " grid"],
    spreading: ArrayLike | None,
    bands: Int[ArrayLike, " n"],
    key: PRNGKeyArray | Int[Array, ""],
) -> Components:
    """Variance, frequency, angle from the main direction, and phase of a component in each of the
    `bands`, which count from 0. The key may be a seed.

    Bands are equal in the integral of the density's square root: narrow at the peak, and still
    fine in the tail, where a hull's resonance may lie. Each component carries its band's energy
    at a random frequency within it, so the sea does not repeat.
    """
    is_seed, count = key.ndim == 0 and jnp.issubdtype(key.dtype, jnp.integer), np.size(bands)
    frequency_key, angle_key, phase_key = jax.random.split(
        jax.random.key(key) if is_seed else key, 3
    )
    share = _cumulative(omega, jnp.sqrt(density + 1e-30 * density.max()))
    share = share / share[-1]
    edges = jnp.interp(jnp.linspace(0, 1, count + 1), share, omega)
    variance = jnp.diff(jnp.interp(edges, omega, _cumulative(omega, density)))
    within = jax.random.uniform(frequency_key, (count,))
    frequency = jnp.interp((bands + within) / count, share, omega)
    angle = jnp.zeros(count) if spreading is None else _spread(spreading, count, angle_key)
    phase = jax.random.uniform(phase_key, (count,), maxval=2 * jnp.pi)
    return variance, frequency, angle, phase


@unoptimised_jit
def jonswap_components(
    hs: Array, tp: Array, direction: Array, gamma: Array, *drawing: Any
) -> Components:
    """Amplitude, frequency, direction and phase. `drawing` is as for `draw_components`."""
    shape = jonswap_shape(JONSWAP_BAND, gamma)
    variance, ratio, angle, phase = draw_components(JONSWAP_BAND, shape, *drawing)
    amplitude = hs * jnp.sqrt(variance / (8 * variance.sum()))
    return amplitude, 2 * np.pi / tp * ratio, direction + angle, phase
