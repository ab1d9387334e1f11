"""A vessel in a sea on a track, as an ordinary differential equation."""

import equinox as eqx
from jaxtyping import Array, ArrayLike, Float

from diffsea.track import Track
from diffsea.vessel import AbstractVessel
from diffsea.waves.field import Waves


class Voyage(eqx.Module):
    """What the equations depend on, besides time and state: Diffrax's `args`."""

    vessel: AbstractVessel
    waves: Waves
    track: Track


def vector_field(t: ArrayLike, state: Float[Array, " state"], voyage: Voyage) -> Array:
    """The vessel's plain right-hand side, with its ports fed from the track."""
    pose = voyage.track.pose(t)
    return voyage.vessel.rhs(t, state, voyage.waves, pose, pose[2])
