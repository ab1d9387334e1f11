"""A vessel's own loop of forces, at any encounter frequencies."""

from collections.abc import Collection, Iterable

import jax.numpy as jnp
from jaxtyping import Array, Complex

from diffsea.forces.base import AbstractForce, reach_of
from diffsea.forces.linearised import STEADY, ForceLoop
from diffsea.vessels.base import AbstractVessel


def keyed_forces_but(vessel: AbstractVessel, idle: Collection[str]) -> list[AbstractForce]:
    """Those of a vessel's `keyed_forces` that act in no `idle` mode."""
    return [x for x in vessel.keyed_forces() if set(idle).isdisjoint(reach_of(x).loads)]


def force_loop(
    vessel: AbstractVessel,
    omega: Array,
    receptance: Complex[Array, "line mode mode"],
    keyed: Iterable[AbstractForce] | None = None,
) -> ForceLoop:
    """Round the hull's `receptance` at `omega`. `keyed` are those of its `keyed_forces` that act,
    and by default all."""
    keyed = vessel.keyed_forces() if keyed is None else keyed
    forces = [*keyed, *vessel.acting_forces(in_time=False).values()]
    # The hull's own forces are odd in the motion, and so have no mean.
    steady = vessel.receptance(jnp.array([STEADY]))[0] if vessel.forces else None
    return ForceLoop(forces, vessel.modes, omega, receptance, steady)
