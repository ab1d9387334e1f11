"""A vessel in a sea on a track, as an ordinary differential equation."""

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from diffsea.conventions import MODES
from diffsea.solve.result import State
from diffsea.track import Track
from diffsea.vessel import AbstractVessel
from diffsea.waves.field import Waves


class Voyage(eqx.Module):
    """What the equations depend on, besides time and state: Diffrax's `args`."""

    vessel: AbstractVessel
    waves: Waves
    track: Track


class Series(eqx.Module):
    """What a solve gives, in the vessel's own modes."""

    ts: Float[Array, " time"]
    motion: Float[Array, "time mode"]
    rate: Float[Array, "time mode"]
    load: Float[Array, "time mode"]


def vector_field(t: ArrayLike, state: Float[Array, " state"], voyage: Voyage) -> Array:
    """The vessel's plain right-hand side, with its ports fed from the track."""
    pose = voyage.track.pose(t)
    return voyage.vessel.rhs(t, state, voyage.waves, pose, pose[2])


def initial_vector(vessel: AbstractVessel, initial: State) -> Float[Array, " state"]:
    """The entries of `initial` that this vessel's equations have."""
    parts = [initial.motion, initial.motion_rate]
    if vessel.load_time_constant is not None:
        parts.append(initial.excitation)
    return jnp.stack([part[MODES.index(mode)] for part in parts for mode in vessel.modes])


def spread(values: Array, modes: tuple[str, ...], absent: float) -> Float[Array, "... 3"]:
    """Heave, roll and pitch, from values whose last axis runs over a vessel's `modes`."""
    if modes == MODES:
        return values
    blank = jnp.full(values.shape[:-1], absent)
    return jnp.stack([values[..., modes.index(m)] if m in modes else blank for m in MODES], -1)


def state_of(vessel: AbstractVessel, vector: Float[Array, " state"]) -> State:
    """The inverse of `initial_vector`."""
    return State(*spread(vector.reshape(-1, len(vessel.modes)), vessel.modes, 0.0))
