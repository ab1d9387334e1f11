"""The rectangular waterplane: its sample points, and what they see of a wave."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from diffsea.waves.phasor import cos_sin

Level = int | str


def spacing(level: int) -> float:
    """The distance between sample points over the span, which matches the second moment."""
    return (5 / 24) ** 0.5 if level == 1 else ((2 * level - 1) ** 2 - 1) ** -0.5


def sample_points(level: int) -> Float[np.ndarray, "point 2"]:
    """The points about the centre of flotation, as fractions of length and breadth."""
    if level == 1:
        return spacing(1) * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
    line = spacing(level) * np.arange(1 - level, level)
    return np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)


def _line_averages(level: Level, angle: Array) -> tuple[Array, Array]:
    """The means of `cos(angle s)` and `s sin(angle s)` along a line from s = -1/2 to 1/2."""
    if isinstance(level, str):
        u = angle / 2
        small = jnp.abs(u) < 0.1
        v, u2 = jnp.where(small, 1.0, u), u * u
        even_series = 1 - u2 / 6 * (1 - u2 / 20 * (1 - u2 / 42 * (1 - u2 / 72)))
        odd_series = u / 6 * (1 - u2 / 10 * (1 - u2 / 28 * (1 - u2 / 54 * (1 - u2 / 88))))
        cos, sin = cos_sin(v)
        return (
            jnp.where(small, even_series, sin / v),
            jnp.where(small, odd_series, (sin - v * cos) / (2 * v * v)),
        )
    d, either_side = spacing(level), max(level - 1, 1)
    cos1, sin1 = cos_sin(angle * d)
    cos, sin, even, odd = cos1, sin1, 1 + 2 * cos1, 2 * d * sin1
    for n in range(2, either_side + 1):
        cos, sin = cos * cos1 - sin * sin1, sin * cos1 + cos * sin1
        even, odd = even + 2 * cos, odd + 2 * n * d * sin
    return even / (2 * either_side + 1), odd / (2 * either_side + 1)


def mean_and_slopes(
    level: Level, kx: Array, ky: Array, length: Array, breadth: Array
) -> tuple[Array, Array, Array]:
    """The least-squares plane through a wave of unit elevation at the centre of flotation.

    Returns its height, and its slopes forward and to starboard divided by i, for the wave vector
    `kx`, `ky` in body axes.
    """
    even_x, odd_x = _line_averages(level, kx * length)
    even_y, odd_y = _line_averages(level, ky * breadth)
    if level == 1:
        # A cross is two lines of three points that share their centre.
        mean, along, across = (3 * even_x + 3 * even_y - 1) / 5, 3 * odd_x / 5, 3 * odd_y / 5
    else:
        mean, along, across = even_x * even_y, odd_x * even_y, odd_y * even_x
    return mean, 12 * along / length, 12 * across / breadth
