"""Drag, which the keys `MODE_quadratic_damping` stand for."""

from typing import ClassVar

import jax.numpy as jnp
from jaxtyping import Array

from diffsea.base.fields import number
from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce


class QuadraticDamping(AbstractForce):
    """The load `-coefficient |rate| rate` in one mode."""

    kind: ClassVar = "quadratic_damping"

    mode: str
    coefficient: Array | float = number("Quadratic damping", "SI", "non-negative", is_damping=True)

    def load(self, now: Now) -> dict[str, Array]:
        rate = now[f"{self.mode}_rate"]
        return {self.mode: -self.coefficient * jnp.abs(rate) * rate}
