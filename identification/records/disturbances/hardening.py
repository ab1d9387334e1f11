"""A power of the heel in the restoring moment, for which the vessel has no parameter."""

import equinox as eqx
from jaxtyping import Array

from diffsea import AbstractForce, AbstractVessel
from diffsea.base.now import Now
from identification.records.disturbances.base import (
    AbstractDisturbance,
    Nuisance,
    Numbers,
    stiffness,
)


class _Power(AbstractForce):
    coefficient: Array
    power: int = eqx.field(static=True)

    def load(self, now: Now) -> dict[str, Array]:
        return {"roll": -self.coefficient * now["roll"] ** self.power}


class Hardening(AbstractDisturbance):
    """Its number is the moment that it adds at the heel `reach` in rad, over the linear moment."""

    power: int = eqx.field(static=True)
    reach: float

    def nuisances(self) -> list[Nuisance]:
        return [Nuisance(f"hardening_{self.power}", "", 3.0)]

    def forces(self, numbers: Numbers, vessel: AbstractVessel) -> dict[str, AbstractForce]:
        name = f"hardening_{self.power}"
        coefficient = numbers[name] * stiffness(vessel, "roll") / self.reach ** (self.power - 1)
        return {name: _Power(coefficient, self.power)}
