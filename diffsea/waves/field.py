"""The Airy wave field."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from diffsea.base import limits
from diffsea.base._jax.namespace import namespace_of
from diffsea.base._jax.tracing import (
    as_float,
    known,
    optional_float,
    require,
    require_finite,
    require_positive,
)
from diffsea.base.errors import InputError
from diffsea.waves import dispersion, spectra


class Waves(eqx.Module):
    """A sum of Airy waves. The elevation, positive up, is

        eta = sum a cos(k (north cos(direction) + east sin(direction)) - omega t + phase)

    Each argument has one entry a component, or one for all: `amplitude` in m, `omega` in rad/s,
    `direction` (travelling towards, from north to east) and `phase` in rad. `depth` is in m.
    Wave trains in the same water add with `+`.
    """

    amplitude: Float[Array, " n"]
    omega: Float[Array, " n"]
    direction: Float[Array, " n"]
    phase: Float[Array, " n"]
    depth: Float[Array, ""]

    def __init__(
        self, amplitude: Any, omega: Any, direction: Any, phase: Any, depth: ArrayLike = np.inf
    ) -> None:
        columns = [as_float(column) for column in (amplitude, omega, direction, phase)]
        shapes = {column.shape for column in columns} - {(), (1,)}
        if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
            raise InputError(
                "amplitude, omega, direction and phase need one entry a component, but their "
                f"shapes are {[column.shape for column in columns]}."
            )
        shape = shapes.pop() if shapes else (1,)
        _check_count(shape[0])
        require_finite(amplitude=columns[0], direction=columns[2], phase=columns[3])
        require_positive(omega=columns[1])
        require(depth, lambda h: h > 0, "depth must be above zero.")
        with jax.ensure_compile_time_eval():
            columns = [c if c.shape == shape else jnp.broadcast_to(c, shape) for c in columns]
        self.amplitude, self.omega, self.direction, self.phase = columns
        self.depth = as_float(depth)

    @staticmethod
    def calm(depth: ArrayLike = np.inf) -> "Waves":
        """Still water: no components."""
        return Waves([], [], [], [], depth)

    @staticmethod
    def regular(
        amplitude: ArrayLike,
        period: ArrayLike,
        direction: ArrayLike = 0.0,
        phase: ArrayLike = 0.0,
        depth: ArrayLike = np.inf,
    ) -> "Waves":
        """One component, of `amplitude` (half the height) in m and `period` in s."""
        require_positive(period=period)
        return Waves(amplitude, 2 * np.pi / period, direction, phase, depth)

    @staticmethod
    def jonswap(
        hs: ArrayLike,
        tp: ArrayLike | None = None,
        direction: ArrayLike = 0.0,
        key: PRNGKeyArray | int = 0,
        *,
        mean_period: ArrayLike | None = None,
        gamma: ArrayLike = 3.3,
        spreading: ArrayLike | None = None,
        components: int = 200,
        depth: ArrayLike = np.inf,
    ) -> "Waves":
        """A JONSWAP sea of significant height `hs` in m, from 0.5 to 5 times the peak frequency.

        Give the peak period `tp` or the `mean_period` (2 pi m0 / m1), in s. `spreading` is the
        power n of `cos^n` within 90 degrees of `direction`; None is long-crested. `key` is a JAX
        key or an integer seed. For one key, the sea is smooth in height, period and direction.
        """
        require(hs, lambda x: x >= 0, "hs cannot be negative.")
        require(gamma, lambda x: x >= 1, "gamma must be at least 1.")
        if mean_period is not None and tp is None:
            require_positive(mean_period=mean_period)
            tp = mean_period / spectra.mean_over_peak_period(gamma)
        elif mean_period is not None or tp is None:
            raise InputError("give exactly one of tp and mean_period.")
        require_positive(tp=tp)
        drawing = _drawing(spreading, components, key)
        sea = map(as_float, (hs, tp, direction, gamma))
        return Waves(*spectra.jonswap_components(*sea, *drawing), depth=depth)

    @staticmethod
    def pierson_moskowitz(
        hs: ArrayLike,
        tp: ArrayLike | None = None,
        direction: ArrayLike = 0.0,
        key: PRNGKeyArray | int = 0,
        **options: Any,
    ) -> "Waves":
        """The two-parameter Pierson-Moskowitz sea: `jonswap` with `gamma = 1`."""
        return Waves.jonswap(hs, tp, direction, key, gamma=1.0, **options)

    @staticmethod
    def from_spectrum(
        omega: Any,
        density: Any,
        direction: ArrayLike = 0.0,
        key: PRNGKeyArray | int = 0,
        *,
        spreading: ArrayLike | None = None,
        components: int = 200,
        depth: ArrayLike = np.inf,
    ) -> "Waves":
        """A sea from a one-sided spectrum: `density` in m^2 s/rad, linear between `omega` in rad/s.

        The other arguments are those of `jonswap`.
        """
        omega, density = as_float(omega), as_float(density)
        if omega.ndim != 1 or omega.shape != density.shape or len(omega) < 2:
            raise InputError("a spectrum needs a density at each of at least two frequencies.")
        require(omega, lambda w: w[0] >= 0 and all(np.diff(w) > 0), "omega must rise from >= 0.")
        require(density, lambda s: s >= 0, "a spectral density cannot be negative or missing.")
        require(density, lambda s: s.max() > 0, "the spectrum is zero everywhere.")
        # Subdividing keeps the table's own points, and so its exact area.
        index = np.arange(len(omega), dtype=float)
        fine = np.linspace(0, index[-1], (len(omega) - 1) * (1 + 4000 // len(omega)) + 1)
        grid, density = jnp.interp(fine, index, omega), jnp.interp(fine, index, density)
        drawing = _drawing(spreading, components, key)
        variance, frequency, angle, phase = spectra.draw_components(grid, density, *drawing)
        return Waves(jnp.sqrt(2 * variance), frequency, direction + angle, phase, depth)

    def __add__(self, other: "Waves") -> "Waves":
        depths = known(self.depth), known(other.depth)
        if depths[0] is not None and depths[1] is not None and depths[0] != depths[1]:
            raise InputError(
                f"cannot add waves in depths of {depths[0]} and {depths[1]} m. "
                "Give both trains the same depth."
            )
        columns = ("amplitude", "omega", "direction", "phase")
        joined = [jnp.concatenate([getattr(self, c), getattr(other, c)]) for c in columns]
        return Waves(joined[0], joined[1], joined[2], joined[3], self.depth)

    @property
    def count(self) -> int:
        """The number of components."""
        return self.omega.shape[-1]

    @property
    def wavenumber(self) -> Float[Array, " n"]:
        """Each component's wavenumber in rad/m."""
        return dispersion.wavenumber(self.omega, self.depth)

    @property
    def hs(self) -> Float[Array, ""]:
        """The significant height `4 sqrt(m0)` in m."""
        return jnp.sqrt(8 * jnp.sum(self.amplitude**2))

    def wavenumber_along(self, heading: ArrayLike) -> tuple[Array, Array]:
        """Each wave vector's parts in rad/m, towards `heading` and to starboard of it."""
        k, xp = self.wavenumber, namespace_of(self.direction, heading)
        north, east = k * xp.cos(self.direction), k * xp.sin(self.direction)
        cos, sin = xp.cos(heading), xp.sin(heading)
        return north * cos + east * sin, east * cos - north * sin

    def phase_at(self, north: ArrayLike, east: ArrayLike, t: ArrayLike) -> Float[Array, "... n"]:
        """The argument of each component's cosine, at places in m and times in s that broadcast."""
        north, east, t = (jnp.asarray(x)[..., None] for x in (north, east, t))
        k_north, k_east = self.wavenumber_along(0.0)
        return k_north * north + k_east * east - self.omega * t + self.phase

    def elevation(self, north: ArrayLike, east: ArrayLike, t: ArrayLike) -> Float[Array, "..."]:
        """The elevation in m, positive up, at places in m and times in s that broadcast."""
        return jnp.sum(self.amplitude * jnp.cos(self.phase_at(north, east, t)), axis=-1)

    def encounter_frequency(self, velocity: Float[Array, " 2"]) -> Float[Array, " n"]:
        """In rad/s, at a north and east `velocity` in m/s. Negative for overtaken waves."""
        k_north, k_east = self.wavenumber_along(0.0)
        return self.omega - k_north * velocity[0] - k_east * velocity[1]


def _check_count(count: int) -> None:
    limits.refuse_past(limits.COMPONENTS, count, "wave components", "Use fewer.")


def _drawing(
    spreading: ArrayLike | None, count: int, key: PRNGKeyArray | int
) -> tuple[Array | None, np.ndarray, Any]:
    """The last arguments of `draw_components`."""
    if count < 1:
        raise InputError("components must be at least 1.")
    _check_count(count)
    require(spreading, lambda n: n >= 0, "spreading cannot be negative.")
    return optional_float(spreading), np.arange(count), key
