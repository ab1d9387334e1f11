"""A sensor's filter and delay, which are known by their gain at each frequency."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex, Float
from scipy import fft

from diffsea.base._jax.tracing import require


def low_pass(ratio: Float[Array, " n"], order: int) -> Complex[Array, " n"]:
    """Butterworth's gain on `exp(-i omega t)`, at these ratios of omega to the cutoff."""
    poles = np.exp(1j * np.pi * (2 * np.arange(order) + order + 1) / (2 * order))
    return 1 / jnp.prod(-1j * ratio[:, None] - poles, axis=1)


def passed_through(
    gain: Callable[[Array], Array], ts: Float[Array, " time"], series: Float[Array, " time"]
) -> Float[Array, " time"]:
    """A series at even times, after a filter with this gain by frequency in rad/s.

    Beyond each end the series is mirrored so that its slope and its curvature go on, the curvature
    as in a sine wave of its own mean frequency. It then fades.
    """
    require(
        ts,
        lambda t: len(t) > 8 and np.ptp(np.diff(t)) < 1e-6 * (t[1] - t[0]),
        "a sensor with a delay or a filter needs a run with even output times.",
    )
    count, step = len(series), (ts[-1] - ts[0]) / (len(series) - 1)
    swing = series - series.mean()
    turn = jnp.sqrt(jnp.sum(jnp.diff(swing) ** 2) / (swing @ swing + 1e-300) + 1e-30)
    beyond = np.arange(1, count // 4)
    fade = np.cos(np.pi / 2 * (beyond / len(beyond)) ** 2) ** 2

    def continued(x: Array) -> Array:
        bend = 2 * x[0] - 5 * x[1] + 4 * x[2] - x[3]
        even = x[0] + 2 * bend * (jnp.sin(turn * beyond / 2) / turn) ** 2
        return (2 * even - x[1 : count // 4]) * fade

    before, after = continued(swing), continued(swing[::-1])
    size = fft.next_fast_len(count + 2 * len(beyond), real=True) or count
    transform = jnp.fft.rfft(jnp.concatenate([before[::-1], swing, after]), size)
    # The transform's amplitudes multiply exp(+i omega t).
    transform *= gain(-2 * np.pi * jnp.fft.rfftfreq(size) / step)
    return series.mean() + jnp.fft.irfft(transform, size)[len(beyond) :][:count]
