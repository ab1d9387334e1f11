"""The third term of the ITTC's roll damping, which the key `roll_cubic_damping` stands for."""

from typing import ClassVar

from jaxtyping import Array

from diffsea.base.fields import number
from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce


class CubicDamping(AbstractForce):
    """The load `-coefficient rate^3` in one mode."""

    kind: ClassVar = "cubic_damping"

    mode: str
    coefficient: Array | float = number("Cubic damping", "SI", is_damping=True)

    def load(self, now: Now) -> dict[str, Array]:
        return {self.mode: -self.coefficient * now[f"{self.mode}_rate"] ** 3}
