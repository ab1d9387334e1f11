"""A vessel that rolls about a steady heel, in a list or a loll.

Her period then shows the slope of her GZ curve at that heel, and not her upright GM. If she is
wall-sided, `GM = slope cos(heel) - 1.5 BM tan^2(heel)`.
"""

from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from diffsea import AbstractForce, AbstractVessel, Now
from diffsea.base import GRAVITY
from diffsea.vessels import righting_moment
from identification.likelihood.extension import AbstractExtension
from identification.likelihood.function import Numbers
from identification.likelihood.unknowns import Unknown

_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
# The RMS roll in rad over which a mean slope is the tangent's.
_TINY = 1e-3


class _Bend(AbstractForce):
    """What a `curve` and its `linear` stiffness give about the `heel`, beyond their `slope`."""

    curve: AbstractForce
    linear: Array
    heel: Array
    slope: Array

    def load(self, now: Now) -> dict[str, Any]:
        ends = (self.heel, self.heel + now["roll"])
        rest, rolled = (self.curve.load(Now({"roll": x}.__getitem__))["roll"] for x in ends)
        return {"roll": (self.slope - self.linear) * now["roll"] + rolled - rest}  # pyright: ignore[reportOperatorIssue]


class Heel(AbstractExtension):
    """The roll is counted from a `heel`, whose prior has this `mean` and `std` in rad.

    A likelihood that hides the path gives the RMS roll as `swing`, and gets the mean slope over it.
    """

    inputs: ClassVar = ("heel",)

    mean: float
    std: float
    swing: float | None = None

    def unknowns(self, record: int) -> list[Unknown]:
        return [Unknown.normal("heel", record, self.mean, self.std, unit="rad")]

    @property
    def in_time(self) -> "Heel":
        return Heel(self.mean, self.std)

    def acting_on(self, vessel: AbstractVessel, numbers: Numbers) -> AbstractVessel:
        heel, swing = numbers["heel"], _TINY if self.swing is None else self.swing
        moments = righting_moment(vessel, heel + swing * jnp.asarray(_POINTS))
        slope = moments @ (_WEIGHTS * _POINTS / _WEIGHTS.sum()) / swing
        heeled = vessel.replace(restoring="linear", gmt=slope / (vessel.value("mass") * GRAVITY))
        if self.swing is not None:
            return heeled
        linear = vessel.total_inertia("roll") * (2 * np.pi / vessel.natural_period("roll")) ** 2
        bend = _Bend(vessel.restoring_force(in_time=False), linear, heel, slope)
        return heeled.replace(forces={**heeled.forces, "_heel": bend})
