"""Three accelerometers and three gyroscopes in one box, as in a phone."""

from typing import ClassVar

from jaxtyping import Array

from diffsea.base.now import Now
from diffsea.sensors.accelerometer import Accelerometer


class Imu(Accelerometer):
    """Reads the specific force along its axes, gravity included, and the rates of turn about them.

    Its channels are an `Accelerometer`'s, with `roll_rate`, `pitch_rate` and `yaw_rate`. The
    arguments are those of `AbstractSensor`.
    """

    kind: ClassVar = "imu"
    quantities: ClassVar = (*Accelerometer.quantities, "roll_rate", "pitch_rate", "yaw_rate")

    def read(self, quantity: str, now: Now) -> Array:
        return now[quantity] if quantity.endswith("_rate") else super().read(quantity, now)
