"""The part of a GZ curve that is not in the vessel's own linear stiffness."""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce
from diffsea.hull.gz_table import GZTable

# No side is a wall this far, and the formula's tangent would grow without end.
_STEEPEST_WALL = np.radians(75)


class WallSided(AbstractForce):
    """`GZ = (gmt + bmt tan^2 / 2) sin`, less `linear` times the heel. `weight` is in N."""

    weight: Array
    gmt: Array
    linear: Array
    bmt: Array

    def load(self, now: Now) -> dict[str, Array]:
        heel = now["roll"]
        tangent = jnp.tan(jnp.clip(heel, -_STEEPEST_WALL, _STEEPEST_WALL))
        arm = (self.gmt + self.bmt / 2 * tangent**2) * jnp.sin(heel)
        return {"roll": -self.weight * (arm - self.linear * heel)}


class Tabulated(AbstractForce):
    """The same of a table, which is shifted to this `gmt`."""

    weight: Array
    gmt: Array
    linear: Array
    table: GZTable = eqx.field(static=True)

    def load(self, now: Now) -> dict[str, Array]:
        heel = now["roll"]
        return {"roll": -self.weight * (self.table(heel, self.gmt) - self.linear * heel)}
