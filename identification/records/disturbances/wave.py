"""A small regular wave in water that was thought to be calm."""

import math

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array

from diffsea import AbstractForce, AbstractVessel
from diffsea.base.conventions import MOTION_UNITS
from diffsea.base.now import Now
from identification.records.disturbances.base import (
    AbstractDisturbance,
    Nuisance,
    Numbers,
    stiffness,
)


class _Harmonic(AbstractForce):
    mode: str
    cosine: Array
    sine: Array
    omega: Array
    middle: Array

    def load(self, now: Now) -> dict[str, Array]:
        phase = self.omega * (now.time - self.middle)
        return {self.mode: self.cosine * jnp.cos(phase) + self.sine * jnp.sin(phase)}


class ForcingWave(AbstractDisturbance):
    """A load near `omega` rad/s, whose two parts are measured by the deflection that they would
    give if they were steady. Its phase refers to the time `middle`, of a record of `duration` s."""

    name: str = eqx.field(static=True)
    mode: str = eqx.field(static=True)
    omega: float
    middle: float
    duration: float
    first_parts: tuple[float, float]
    reach: float

    def nuisances(self) -> list[Nuisance]:
        unit, (cosine, sine) = MOTION_UNITS[self.mode], self.first_parts
        return [
            Nuisance(f"{self.name}_cosine", unit, self.reach, cosine),
            Nuisance(f"{self.name}_sine", unit, self.reach, sine),
            Nuisance(f"{self.name}_frequency", "rad/s", 2 * math.pi / self.duration, self.omega),
        ]

    def forces(self, numbers: Numbers, vessel: AbstractVessel) -> dict[str, AbstractForce]:
        cosine, sine, omega = (numbers[f"{self.name}_{x}"] for x in ("cosine", "sine", "frequency"))
        spring, middle = stiffness(vessel, self.mode), jnp.asarray(self.middle)
        return {self.name: _Harmonic(self.mode, spring * cosine, spring * sine, omega, middle)}
