"""The pressure on the hull as it is wetted now, less the part that a database already holds."""

from collections.abc import Callable
from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from diffsea.base._jax.derivatives import stored_in_loop
from diffsea.base.conventions import MODES
from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce
from diffsea.hull.strips import ACROSS, DOWNWARDS, Strips
from diffsea.waves.dispersion import pressure_decay
from diffsea.waves.field import Waves


@partial(jax.jit, static_argnums=0)
def _linear_part(strips: Strips, origin: Array) -> tuple[Array, Array, Array]:
    """The loads at rest, and their Jacobians by the motion and by the sea's terms."""
    rest, calm = jnp.zeros(3), jnp.zeros((DOWNWARDS * ACROSS, len(strips.x)))
    by_motion, by_sea = jax.jacrev(strips.loads, (0, 2))(rest, origin, calm)
    return strips.loads(rest, origin), by_motion, by_sea


def _sea_terms(gains: Float[Array, "2*n term strip"], cos: Array, sin: Array) -> Array:
    """As one product of a vector and a matrix, the only kind that is fast within a loop."""
    parts = jnp.concatenate([cos, sin]).astype(gains.dtype)
    return (parts @ gains.reshape(len(parts), -1)).reshape(gains.shape[1:]).astype(float)


class WettedHull(AbstractForce):
    """Hydrostatic and incident-wave pressure, in heave, roll and pitch.

    Its own linear part is taken out, so that small waves give exactly the database's motions. The
    rest of the roll moment is shifted by a sine, from the strips' GM to the vessel's.

    Args:
        strips: The hull.
        origin: The reference point's x and z in the strips' axes, in m.
        rho_g: In N/m^3.
        weight: In N.
        gmt: The vessel's, in m.
        linear: The GM that the vessel's own stiffness stands for.
    """

    strips: Strips = eqx.field(static=True)
    origin: Float[Array, " 2"]
    rho_g: Array
    weight: Array
    gmt: Array
    linear: Array
    linear_part: tuple[Array, Array, Array]

    def __init__(
        self, strips: Strips, origin: Array, rho_g: float, weight: Array, gmt: Array, linear: Array
    ) -> None:
        self.strips, self.origin, self.rho_g = strips, origin, jnp.asarray(rho_g)
        self.weight, self.gmt, self.linear = weight, gmt, linear
        self.linear_part = _linear_part(strips, origin)

    def sea_reader(self, waves: Waves, heading: ArrayLike) -> Callable[[Array, Array], Array]:
        ahead, across = waves.wavenumber_along(heading)
        decay = jax.vmap(pressure_decay, (None, 0, None), 1)(
            waves.wavenumber, jnp.minimum(self.strips.depths, waves.depth), waves.depth
        )
        along, terms = self.strips.wave_shapes(ahead, across, decay)
        gains = terms[:, :, None] * along[:, None, :]
        # In single precision they stay in the cache, and they feed only the nonlinear remainder.
        gains = jnp.concatenate([gains.real, -gains.imag]).astype(jnp.float32)
        return jax.tree_util.Partial(_sea_terms, gains)

    def load(self, now: Now) -> dict[str, Array]:
        motion, sea = jnp.stack([now[mode] for mode in MODES]), now["sea"]
        at_rest, by_motion, by_sea = self.linear_part
        heads = stored_in_loop(self.strips.heads(motion, self.origin, sea))
        rest = self.strips.integrated(heads, motion, self.origin) - at_rest - by_motion @ motion
        if sea is not None:
            rest -= by_sea.reshape(3, -1) @ sea.ravel()
        heel, own_stiffness = now["roll"], -self.rho_g * by_motion[1, 1]
        shift = (self.weight * self.gmt - own_stiffness) * (jnp.sin(heel) - heel)
        shift += self.weight * (self.gmt - self.linear) * heel
        heave, roll, pitch = self.rho_g * rest
        return {"heave": heave, "roll": roll - shift, "pitch": pitch}
