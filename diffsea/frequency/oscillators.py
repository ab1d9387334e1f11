"""A vessel's motions under loads that are known only by their spectra."""

from collections.abc import Collection

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex

from diffsea.base._jax.matrices import inverse, product
from diffsea.base.conventions import MODES
from diffsea.base.errors import InputError
from diffsea.forces.base import reach_of
from diffsea.forces.linearised import STEADY, Affine, ForceLoop
from diffsea.forces.quadrature import GAUSSIAN
from diffsea.frequency.loop import keyed_forces_but
from diffsea.vessels.base import AbstractVessel


def check_oscillators(vessel: AbstractVessel) -> None:
    """Raise `InputError` unless its `spectral_modes` tell the whole of the vessel's forces."""
    vessel.check_frequency_domain()
    for name, force in vessel.forces.items():
        touched = {*reach_of(force).felt, *reach_of(force).loads} & set(vessel.modes)
        for mode in touched - {*MODES, *vessel.spectral_modes}:
            raise InputError(f"{name} acts in {mode}, which the record lacks. Record that too.")


class Oscillators(eqx.Module):
    """A vessel's `spectral_modes`, at encounter frequencies `omega` in rad/s.

    `motion` is per unit of forced acceleration, without the forces of the `loop`. The hull's own
    forces in the `idle` modes are left out.
    """

    motion: Complex[Array, "n mode mode"]
    loop: ForceLoop

    def __init__(self, vessel: AbstractVessel, omega: Array, idle: Collection[str] = ()) -> None:
        modes, dynamics = vessel.spectral_modes, vessel.oscillators(omega)
        stiffness, damping = (
            jnp.moveaxis(matrix.reshape(len(modes), len(modes), -1), 2, 0)
            for matrix in (dynamics.stiffness, dynamics.damping)
        )
        s = -1j * omega[:, None, None]
        self.motion = inverse(stiffness + s * damping + s**2 * np.eye(len(modes)))
        forces = [*keyed_forces_but(vessel, idle), *vessel.acting_forces(in_time=False).values()]
        forces = [force for force in forces if set(reach_of(force).loads) & set(modes)]
        receptance, steady = product(self.motion, dynamics.inverse_mass), None
        if vessel.forces:
            # Only these can have a mean, or tie together modes that `oscillators` takes one by one.
            rows = np.array([vessel.modes.index(mode) for mode in modes])
            both = vessel.receptance(jnp.append(omega, STEADY))[:, rows[:, None], rows]
            receptance, steady = both[:-1], both[-1]
        self.loop = ForceLoop(forces, modes, omega, receptance, steady)

    def equivalents(self, variances: Complex[Array, "n mode mode"]) -> list[Affine]:
        """The forces' linear ones, given the forced accelerations' share at each `omega`."""
        if not self.loop.touched:
            return []
        motion = self.loop.on_touched(self.motion, 1)
        return self.loop.settle(product(product(motion, variances), motion.conj().mT), GAUSSIAN)[0]

    def with_forces(self, equivalents: list[Affine]) -> Complex[Array, "n mode mode"]:
        """`motion`, with the forces acting."""
        return self.loop.closed(equivalents, self.motion)
