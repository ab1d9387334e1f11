"""Steady motion in the frequency domain, with the nonlinear terms replaced by linear ones."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Complex, Float

from diffsea.matrices import inverse
from diffsea.track import Track
from diffsea.vessel import AbstractVessel
from diffsea.waves.field import Waves


class Lines(NamedTuple):
    """Each component's encounter frequency in rad/s, and its motion in m or rad per m of wave."""

    encounter: Float[Array, " component"]
    response: Complex[Array, "component mode"]
    converged: Bool[Array, ""]


def root(square: Array) -> Array:
    """The square root, with a slope of zero at zero."""
    return jnp.where(square == 0, 0.0, jnp.sqrt(jnp.where(square == 0, 1.0, square)))


def steady_lines(
    vessel: AbstractVessel, waves: Waves, track: Track, apart: bool, iterations: int = 24
) -> Lines:
    """The response to the components, each `apart` as a regular wave, or else as one random sea.

    For variances s^2 of the motion and v^2 of its rate, the equivalent terms are

        regular    damping 8 sqrt(2) / (3 pi) d v      stiffness 3/2 c s^2
        random     damping sqrt(8 / pi) d v            stiffness 3 c s^2
    """
    encounter = waves.encounter_frequency(track.velocity(0.0)[:2])
    receptance = vessel.receptance(encounter)
    load = vessel.filtered_load(waves, track.pose(0.0)[2], encounter)
    linear = jnp.sum(receptance * load[:, None, :], axis=-1)
    if not vessel.nonlinear_modes:
        return Lines(encounter, linear, jnp.array(True))

    own = np.array([vessel.modes.index(mode) for mode in vessel.nonlinear_modes])
    dynamics, omega = vessel.dynamics(), encounter[:, None]
    factors = (8 * math.sqrt(2) / (3 * math.pi), 1.5) if apart else (math.sqrt(8 / math.pi), 3.0)
    drag = factors[0] * dynamics.quadratic_damping[own]
    cubic = dynamics.hardening * jnp.diag(dynamics.stiffness) / jnp.diag(dynamics.inverse_mass)
    among = receptance[:, own[:, None], own]

    def sizes(motion: Array) -> Array:
        variance = waves.amplitude[:, None] ** 2 / 2 * (motion.real**2 + motion.imag**2)
        variances = jnp.stack([variance, variance * omega**2])
        return root(variances if apart else variances.sum(axis=1, keepdims=True))

    def moved(size: Array) -> tuple[Array, Array]:
        """The nonlinear modes' motion, and the load that their equivalent terms take."""
        extra = factors[1] * cubic[own] * size[0] ** 2 - 1j * omega * drag * size[1]
        matrix = jnp.eye(len(own)) + among * extra[:, None, :]
        if len(own) == 1:
            motion = linear[:, own] / matrix[:, 0]
        else:
            motion = jnp.sum(inverse(matrix) * linear[:, None, own], axis=-1)
        return motion, extra * motion

    # The geometric mean: where drag rules, the plain iteration would swing for ever.
    def improve(_: int, size: Array) -> Array:
        return root(size * sizes(moved(size)[0]))

    size = jax.lax.fori_loop(0, iterations, improve, sizes(linear[:, own]))
    motion, taken = moved(size)
    response = linear - jnp.sum(receptance[:, :, own] * taken[:, None, :], axis=-1)
    return Lines(encounter, response, jnp.all(jnp.abs(sizes(motion) - size) <= 1e-3 * size))
