"""A motion reference unit, a gyroscope, or a tank's optical tracker."""

from typing import ClassVar

from jaxtyping import Array

from diffsea.base.conventions import QUANTITIES
from diffsea.base.now import Now
from diffsea.sensors.base import AbstractSensor


class MotionSensor(AbstractSensor):
    """Reads any motion, rate or acceleration of its place, in its own axes and free of gravity.

    Off the CG, its heave is `heave + starboard roll - forward pitch`. The arguments are those of
    `AbstractSensor`.
    """

    kind: ClassVar = "motion"
    quantities: ClassVar = tuple(QUANTITIES)

    def read(self, quantity: str, now: Now) -> Array:
        return now[quantity]
