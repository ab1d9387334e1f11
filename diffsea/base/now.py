"""What a force or a sensor sees."""

from collections.abc import Callable

from jaxtyping import Array


class Now:
    """The vessel at one instant, by name, in SI and radians.

    `now.time` is the time, `now["roll"]` a motion and `now["roll_rate"]` its rate. A force also
    sees its own states, and a sensor the accelerations, as `now["roll_acceleration"]`.
    """

    def __init__(self, look_up: Callable[[str], Array]) -> None:
        self._look_up = look_up

    @property
    def time(self) -> Array:
        """In s."""
        return self._look_up("time")

    def __getitem__(self, name: str) -> Array:
        return self._look_up(name)
