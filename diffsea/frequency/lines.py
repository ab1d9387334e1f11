"""Steady motion in the frequency domain, with the forces replaced by linear ones."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Complex, Float

from diffsea.forces.quadrature import GAUSSIAN, HARMONIC
from diffsea.frequency.loop import force_loop
from diffsea.vessels.base import AbstractVessel
from diffsea.waves.field import Waves
from diffsea.waves.track import Track


class Lines(NamedTuple):
    """Each component's encounter frequency in rad/s, and its motion in m or rad per m of wave.
    `mean` is each mode's steady offset, where a force may give one."""

    encounter: Float[Array, " component"]
    response: Complex[Array, "component mode"]
    converged: Bool[Array, ""]
    mean: Float[Array, " mode"] | None = None


def root(square: Array) -> Array:
    """The square root, with a derivative of zero at zero."""
    return jnp.where(square == 0, 0.0, jnp.sqrt(jnp.where(square == 0, 1.0, square)))


def steady_lines(
    vessel: AbstractVessel, waves: Waves, track: Track, apart: bool, iterations: int = 24
) -> Lines:
    """The response to the components, each `apart` as a regular wave, or else as one random sea."""
    vessel.check_frequency_domain()
    encounter = waves.encounter_frequency(track.velocity(0.0)[:2])
    receptance = vessel.receptance(encounter)
    load = vessel.filtered_load(waves, track.pose(0.0)[2], encounter)
    bare = jnp.sum(receptance * load[:, None, :], axis=-1)

    def lines(omega: Array, receptance: Array, bare: Array, amplitude: Array) -> Lines:
        loop = force_loop(vessel, omega, receptance)
        motion = amplitude[:, None] * loop.on_touched(bare)
        variances = motion[:, :, None] * motion[:, None, :].conj() / 2
        equivalents, converged = loop.settle(variances, HARMONIC if apart else GAUSSIAN, iterations)
        response = loop.closed(equivalents, bare[..., None])[..., 0]
        return Lines(omega, response, converged, loop.mean(equivalents))

    inputs = (encounter, receptance, bare, waves.amplitude)
    if not apart:
        return lines(*inputs)
    each = jax.vmap(lines)(*(x[:, None] for x in inputs))
    mean = None if each.mean is None else each.mean.mean(axis=0)
    return Lines(encounter, each.response[:, 0], each.converged.all(), mean)
