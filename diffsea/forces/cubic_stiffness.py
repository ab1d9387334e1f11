"""Hardening or softening restoring, which the key `roll_cubic_stiffness` stands for."""

from typing import ClassVar

from jaxtyping import Array

from diffsea.base.fields import number
from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce


class CubicStiffness(AbstractForce):
    """The load `-coefficient motion^3` in one mode."""

    kind: ClassVar = "cubic_stiffness"

    mode: str
    coefficient: Array | float = number("Cubic stiffness", "SI")

    def load(self, now: Now) -> dict[str, Array]:
        return {self.mode: -self.coefficient * now[self.mode] ** 3}
