"""Accelerometers that are fixed to the hull, and so feel gravity as it tilts."""

from typing import ClassVar

from jaxtyping import Array

from diffsea.base.conventions import GRAVITY, ROTATIONS
from diffsea.base.now import Now
from diffsea.sensors.base import AbstractSensor


class Accelerometer(AbstractSensor):
    """Reads the specific force along its axes: the acceleration of its place, less gravity.

    Level and at rest, its `heave_acceleration` is -9.81 m/s². Its `sway_acceleration` holds
    `-9.81 roll`. The arguments are those of `AbstractSensor`.
    """

    kind: ClassVar = "accelerometer"
    quantities: ClassVar = ("surge_acceleration", "sway_acceleration", "heave_acceleration")

    def read(self, quantity: str, now: Now) -> Array:
        axis = self.quantities.index(quantity)
        down = self.in_own_axes(lambda axis: float(axis == 2))
        gravity, after, last = down(axis), (axis + 1) % 3, (axis + 2) % 3
        # As the hull turns one way, gravity turns the other way in its axes.
        for sign, part, about in ((1, down(after), last), (-1, down(last), after)):
            if not isinstance(part, float) or part:
                gravity = gravity + sign * part * now[ROTATIONS[about]]
        return now[quantity] - GRAVITY * gravity
