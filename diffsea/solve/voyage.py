"""A vessel in a sea on a track, as an ordinary differential equation."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from diffsea.base.conventions import HORIZONTAL_MODES, MODES
from diffsea.base.errors import InputError, suggestion
from diffsea.base.state import State
from diffsea.vessels.base import AbstractVessel
from diffsea.vessels.equations import Equations, state_names
from diffsea.waves.field import Waves
from diffsea.waves.track import StraightTrack, Track


class Voyage(eqx.Module):
    """What the equations depend on, besides time and state."""

    vessel: AbstractVessel
    waves: Waves
    track: Track

    def equations(self) -> Equations:
        """The vessel's, with its forces in this sea."""
        heading = self.track.heading if isinstance(self.track, StraightTrack) else None
        pose = jax.tree_util.Partial(type(self.track).pose, self.track)
        return self.vessel.equations().feeling(self.waves, pose, heading)


class Series(eqx.Module):
    """What a solve gives, in the vessel's own modes. `acceleration` is None where it follows from
    the rest, and `own` where the forces have no states."""

    ts: Float[Array, " time"]
    motion: Float[Array, "time mode"]
    rate: Float[Array, "time mode"]
    load: Float[Array, "time mode"]
    acceleration: Float[Array, "time mode"] | None
    own: Float[Array, "time own"] | None


def vector_field(t: ArrayLike, state: Float[Array, " state"], voyage: Voyage) -> Array:
    """The vessel's plain right-hand side, with its ports fed from the track."""
    pose = voyage.track.pose(t)
    return voyage.vessel.rhs(t, state, voyage.waves, pose, pose[2])


def initial_vector(voyage: Voyage, initial: State | None, t: Array) -> Float[Array, " state"]:
    """The entries of `initial`, or of the vessel's rest at the time t, that its equations have."""
    vessel = voyage.vessel
    initial = initial or vessel.at_rest(voyage.waves, voyage.track, t)
    order = np.array([(*MODES, *HORIZONTAL_MODES).index(mode) for mode in vessel.modes])
    pairs = (initial.motion, initial.horizontal), (initial.motion_rate, initial.horizontal_rate)
    parts = [jnp.concatenate(pair)[order] for pair in pairs]
    if size := vessel.dynamics().size - 2 * len(order):
        parts.append(initial.memory if initial.memory.size else jnp.zeros(size))
    names = state_names(vessel.forces)
    for name in initial.forces.keys() - set(names):
        advice = suggestion(name, names) if names else "Remove it."
        raise InputError(f"the initial state has {name}, which no force has. {advice}")
    if names:
        parts.append(jnp.array([initial.forces.get(name, 0.0) for name in names]))
    if vessel.load_time_constant is not None:
        parts.append(initial.excitation[order])
    return jnp.concatenate(parts)


def picked(values: Array, modes: tuple[str, ...], wanted: tuple[str, ...], absent: float) -> Array:
    """The `wanted` modes, from values whose last axis runs over a vessel's `modes`."""
    if modes == wanted:
        return values
    blank = jnp.full(values.shape[:-1], absent)
    return jnp.stack([values[..., modes.index(m)] if m in modes else blank for m in wanted], -1)


def state_of(vessel: AbstractVessel, vector: Float[Array, " state"]) -> State:
    """The inverse of `initial_vector`."""
    modes, n, names = vessel.modes, len(vessel.modes), state_names(vessel.forces)
    memory_end = vessel.dynamics().size
    moving, memory, own, load = jnp.split(vector, [2 * n, memory_end, memory_end + len(names)])
    motion, rate = picked(moving.reshape(2, n), modes, MODES, 0.0)
    horizontal, horizontal_rate = picked(moving.reshape(2, n), modes, HORIZONTAL_MODES, 0.0)
    excitation = picked(load, modes, MODES, 0.0) if len(load) else (0, 0, 0)
    forces = dict(zip(names, own, strict=True))
    return State(motion, rate, excitation, horizontal, horizontal_rate, memory, forces)
