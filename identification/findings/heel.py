"""What a fit must say of a vessel that does not lie upright."""

import math
import warnings
from collections.abc import Iterator

import numpy as np

from diffsea import AbstractVessel
from diffsea.base import CAPSIZED
from diffsea.vessels import righting_moment
from identification.estimates.estimates import Estimates
from identification.summary import Notice

# A mean heel in rad that is more than a sensor's mounting is likely to explain.
_HEELED = math.radians(5)


def _angle_of_loll(vessel: AbstractVessel) -> float | None:
    heels = np.linspace(1e-4, CAPSIZED, 181)
    is_righted = np.asarray(righting_moment(vessel, heels)) > 0
    if not (i := int(np.argmax(is_righted))):
        return None
    return float(
        np.interp(
            0, np.asarray(righting_moment(vessel, heels[i - 1 : i + 1])), heels[i - 1 : i + 1]
        )
    )


def heel_notices(estimates: Estimates) -> Iterator[Notice]:
    """A loll, a heel that may be one, and a roll that the vessel's curve does not reach."""
    fit, seen = estimates.fit, set()
    for r in fit.fitted:
        comparison, record = fit.comparisons[r], fit.setup.records[r]
        angles = [
            c for c, mode in enumerate(record.channels) if mode == "roll" and not record.orders[c]
        ]
        roll = record.channel(angles[0])[1] if angles else np.zeros(1)
        mean = float(np.median(roll))
        if not comparison.trial.subject.vessel.can_capsize:
            if abs(mean) > _HEELED:
                yield Notice(
                    code="heeled",
                    cause=f"{record.name} swings about a heel of {math.degrees(mean):.1f} "
                    "degrees, which is taken as the sensor's offset. If the vessel really lay so, "
                    "it may be lolling, with a GM below zero.",
                )
            continue
        vessel = comparison.fitted_vessel()
        with warnings.catch_warnings(record=True, action="always") as caught:
            vessel.check_heel(float(np.abs(roll).max()))
        for warning in caught:
            yield Notice(code="large_angles", cause=f"In {record.name}, {warning.message}")
        period = estimates.derived_of(r).get("roll_period")
        if (gmt := float(vessel.value("gmt"))) > 0 or gmt in seen or (period and period.withheld):
            continue
        seen.add(gmt)
        angle = _angle_of_loll(vessel)
        outcome = f"lolls to {math.degrees(angle):.1f} degrees" if angle else "has no angle of rest"
        yield Notice(
            code="loll",
            cause=f"GM is {gmt:.3g} m in {record.name}: the vessel is unstable upright, and "
            f"{outcome}. Its period is that of a small roll about that heel. This rests on the "
            "sensor's zero being near upright.",
            parameters=["gmt"],
        )
