"""The still-water righting moment that a vessel's own equations hold."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from diffsea.base.now import Now
from diffsea.vessels.base import AbstractVessel


@jax.jit
def righting_moment(vessel: AbstractVessel, heel: Float[Array, " n"]) -> Float[Array, " n"]:
    """In N m at these heels in rad, for a vessel that `can_capsize`."""
    force = vessel.restoring_force(in_time=False)
    stiffness = vessel.total_inertia("roll") * (2 * jnp.pi / vessel.natural_period("roll")) ** 2
    return stiffness * heel - jnp.asarray(force.load(Now({"roll": heel}.__getitem__))["roll"])
