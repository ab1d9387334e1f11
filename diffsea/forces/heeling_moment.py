"""A steady heeling moment."""

from typing import ClassVar

from diffsea.base.fields import number
from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce


class HeelingMoment(AbstractForce):
    """A constant roll moment, as of a steady wind, a towline or a shifted weight.

    Args:
        moment: In N m, positive starboard down.
    """

    kind: ClassVar = "heeling_moment"

    moment: float = number("Heeling moment", "N m")

    def load(self, now: Now) -> dict[str, float]:
        return {"roll": self.moment}
