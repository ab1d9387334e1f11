"""The frequency weighting Wf of ISO 2631-1, for motion sickness from vertical acceleration."""

import math

import jax.numpy as jnp
from jaxtyping import Array, Complex, Float

from diffsea.base._jax.interpolation import hermite


def weighting(omega: Float[Array, " n"]) -> Complex[Array, " n"]:
    """The filter's gain on `exp(i omega t)`, at frequencies in rad/s."""

    def second_order(hertz: float, quality: float) -> Array:
        s = 1j * omega / (2 * math.pi * hertz)
        return 1 + s / quality + s * s

    high_pass = -((omega / (2 * math.pi * 0.08)) ** 2) / second_order(0.08, 0.5**0.5)
    low_passes = 1 / (second_order(0.63, 0.5**0.5) * second_order(0.25, 0.86))
    upward_step = second_order(0.0625, 0.8) / second_order(0.1, 0.8) * (0.0625 / 0.1) ** 2
    return high_pass * low_passes * upward_step


def weighted(ts: Float[Array, " time"], signal: Float[Array, " time"]) -> tuple[Array, Array]:
    """Even times in s, and the filtered signal at them."""
    n = len(ts)
    even = jnp.linspace(ts[0], ts[-1], n)
    before, after = jnp.maximum(jnp.arange(n) - 1, 0), jnp.minimum(jnp.arange(n) + 1, n - 1)
    slopes = (signal[after] - signal[before]) / jnp.maximum(ts[after] - ts[before], 1e-300)
    # Of repeated times the last is taken, so that no interval is empty.
    last = jnp.searchsorted(ts, ts[-1]) - 1
    interval = jnp.clip(jnp.searchsorted(ts, even, side="right") - 1, 0, last)
    values = hermite(ts, signal[:, None], slopes[:, None], interval, even)[:, 0]
    # The padding keeps the end of the run from ringing into its start.
    size = 2 ** math.ceil(math.log2(1.1 * n))
    omega = 2 * math.pi * jnp.fft.rfftfreq(size) / (even[1] - even[0])
    return even, jnp.fft.irfft(jnp.fft.rfft(values, size) * weighting(omega), size)[:n]
