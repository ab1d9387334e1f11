"""How hard a vessel's forces are to step over, found by calling them.

They are called round one cycle of an oscillation between the motion's peaks. Their Jacobian there
gives their stiffness and damping, and the tail of their harmonics shows any kink or jump.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from diffsea.vessels.dynamics import Parts
from diffsea.vessels.equations import Equations

# Octaves of harmonics, by their first order. An octave stands for the order `_TYPICAL` times that.
_OCTAVES, _TYPICAL = (8, 16, 32, 64, 128), 21 / 16
# The Jacobian is taken at rest, and at every eighth of the cycle.
_EIGHTHS = np.exp(1j * np.pi / 4 * np.arange(8)).round(12)
_TANGENT_POINTS = np.append(0, _EIGHTHS)
_TIMES = 2**14


class PowerLaw(NamedTuple):
    """A relative error of `size (x / reference)^power`, for each mode."""

    size: Float[Array, " mode"]
    power: Float[Array, " mode"]

    @staticmethod
    def through(size: Array, at_twice: Array) -> "PowerLaw":
        """A jump gives the power 1, and a kink 2. The steps' own order caps it at 4."""
        power = jnp.log2((at_twice + 1e-300) / (size + 1e-300))
        return PowerLaw(size, jnp.clip(power, 1, 4))

    def ratio_for(self, error: Array | float) -> Float[Array, " mode"]:
        """The `x / reference` that gives this error."""
        return (error / (self.size + 1e-30)) ** (1 / self.power)


def pushes(equations: Equations, t: Array, y: Parts) -> tuple[Array, Array | None]:
    """Each mode's acceleration by all the forces on it alone, and the rates of their states."""
    load, own_rates = equations.applied(t, y)
    return (load + equations.hull_rates.nonlinear(y)) * jnp.diag(
        equations.hull.inverse_mass
    ), own_rates


def _on_cycle(peaks: Parts, phasors: np.ndarray) -> Parts:
    cos, sin = np.real(phasors)[:, None], np.imag(phasors)[:, None]
    own = None if peaks.own is None else peaks.own * sin
    return Parts(peaks.motion * cos, peaks.rate * sin, own=own)


def tangents(equations: Equations, t: Array, peaks: Parts) -> tuple[Parts, Parts | None]:
    """The Jacobians of `pushes`' two outputs by each part of the state, at a few points."""
    jacobian = jax.jacfwd(lambda y: pushes(equations, t, y))
    return jax.tree.map(jnp.nan_to_num, jax.vmap(jacobian)(_on_cycle(peaks, _TANGENT_POINTS)))


def _octave_sizes(cycle: Float[Array, "phase mode"], octaves: tuple[int, ...]) -> Array:
    """The RMS amplitude of the harmonics in each octave."""
    powers = jnp.abs(jnp.fft.rfft(cycle, axis=0) * 2 / len(cycle)) ** 2
    return jnp.sqrt(jnp.stack([powers[first : 2 * first].mean(axis=0) for first in octaves]))


def faint_order(
    equations: Equations, t: Array, peaks: Parts, omega: Array, faint: Array
) -> Float[Array, " mode"]:
    """The order from which the accelerations' harmonics are below `faint` times the motion's own.
    The cycle has the frequency `omega` in rad/s.

    Two octaves show the law of the hull's own forces. An added force gets them all: a fin that
    stalls early looks like a jump in the first octaves, and like the kink that it is in the last.
    """
    octaves = _OCTAVES if equations.forces else _OCTAVES[:2]
    # Half a step off zero, so that no point lies on a kink.
    phases = 2 * np.pi * (np.arange(8 * octaves[-1]) + 0.5) / (8 * octaves[-1])
    cycle = jax.vmap(lambda y: pushes(equations, t, y)[0])(_on_cycle(peaks, np.exp(1j * phases)))
    sizes = _octave_sizes(cycle, octaves) / _scale(cycle, peaks, omega)
    orders = _TYPICAL * np.array(octaves)[:, None]
    by_pair = orders[1:] / PowerLaw.through(sizes[1:], sizes[:-1]).ratio_for(faint)
    # A pair of octaves counts if its lower one is not yet faint, and speaks only up to its higher.
    within = jnp.where(sizes[:-1] > faint, jnp.clip(by_pair, orders[:-1], orders[1:]), 0)
    first, last = jnp.minimum(by_pair[0], orders[1]), jnp.where(sizes[-1] > faint, by_pair[-1], 0)
    return jnp.maximum(jnp.maximum(first, last), within.max(axis=0))


def over_time(
    equations: Equations, start: Array, end: Array, y: Parts
) -> Float[Array, "time mode"]:
    """The accelerations in one state, at even times."""
    return jax.vmap(lambda t: pushes(equations, t, y)[0])(jnp.linspace(start, end, _TIMES + 1))


def roughness(series: Array, duration: Array, peaks: Parts, omega: Array) -> tuple[PowerLaw, Array]:
    """The error in the rate that a series from `over_time` leaves, over the motion's own rate,
    against the step; and the step in s to which that refers.

    A jump J leaves an RMS error of `J h / 6` in Simpson's rule, and fourth differences whose
    squares sum to `20 J^2`.
    """
    step = 2 * duration / _TIMES
    sizes = [
        every * step * jnp.linalg.norm(jnp.diff(series[::every], 4, axis=0), axis=0) / (6 * 20**0.5)
        for every in (1, 2)
    ]
    rate = _scale(series, peaks, omega) / omega
    return PowerLaw.through(sizes[0] / rate, sizes[1] / rate), step


def _scale(accelerations: Array, peaks: Parts, omega: Array) -> Array:
    """The size of each mode's acceleration."""
    swing = omega * jnp.maximum(peaks.rate, omega * peaks.motion)
    return jnp.maximum(swing, jnp.abs(accelerations).max(axis=0)) + 1e-300
