"""A passive U-tube anti-roll tank."""

import math
from typing import ClassVar

from jaxtyping import Array

from diffsea.base.conventions import GRAVITY
from diffsea.base.fields import number
from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce


class UTubeTank(AbstractForce):
    """Two wing tanks joined by a duct. The fluid's `angle` a, against the deck, is positive with
    the port side higher. For the roll phi, w = 2 pi / period and r = lever w^2 / g:

        a'' + 2 damping_ratio w a' + w^2 (a + phi) + r phi'' = 0
        roll moment = -stiffness (a + r a'' / w^2)

    The hull's GM and inertia are those with the fluid frozen. The tank never runs dry or overflows,
    and does not feel sway. Its second state, `momentum`, is `a' + r phi'` in rad/s.

    Args:
        period: The fluid's natural period, in s.
        damping_ratio: The fluid's.
        stiffness: In N m/rad: the vessel's weight times the GM that the free surface costs.
        lever: In m: the duct's depth below the CG, plus the fluid's height above the duct.
    """

    kind: ClassVar = "u_tube_tank"
    states: ClassVar = ("angle", "momentum")

    period: float = number("Tank period", "s", "positive")
    damping_ratio: float = number("Tank damping ratio", "", "non-negative", is_damping=True)
    stiffness: float = number("Tank stiffness", "N m/rad", "non-negative")
    lever: float = number("Tank lever", "m", default=0.0)

    @property
    def _omega(self) -> float:
        return 2 * math.pi / self.period

    @property
    def _coupling(self) -> float:
        return self.lever * self._omega**2 / GRAVITY

    def state_rates(self, now: Now) -> dict[str, Array]:
        flow = now["momentum"] - self._coupling * now["roll_rate"]
        head = now["angle"] + now["roll"]
        friction = 2 * self.damping_ratio * self._omega * flow
        return {"angle": flow, "momentum": -friction - self._omega**2 * head}

    def load(self, now: Now) -> dict[str, Array]:
        reaction = self.lever / GRAVITY * self.state_rates(now)["momentum"]
        return {"roll": -self.stiffness * (now["angle"] + reaction)}

    def added_inertia(self) -> dict[str, float]:
        # The part of the moment's a'' that is -r phi''.
        return {"roll": -self.stiffness * self.lever / GRAVITY * self._coupling}
