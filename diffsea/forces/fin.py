"""Stabiliser fins that oppose the roll rate."""

from typing import ClassVar

import jax.numpy as jnp
from jaxtyping import Array

from diffsea.base.fields import number
from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce


class SaturatingFin(AbstractForce):
    """Fins whose lift levels off: the roll moment is `-limit tanh(gain roll_rate / limit)`.

    Args:
        gain: The moment per roll rate in gentle rolling, in N m s. It grows with the square of the
            speed, so each speed has its own.
        limit: The largest moment, in N m.
    """

    kind: ClassVar = "fin"

    gain: float = number("Fin gain", "N m s", "non-negative", is_damping=True)
    limit: float = number("Largest fin moment", "N m", "positive", is_damping=True)

    def load(self, now: Now) -> dict[str, Array]:
        demand = self.gain * now["roll_rate"]
        return {"roll": -self.limit * jnp.tanh(demand / self.limit)}
