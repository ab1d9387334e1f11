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
    """A loll, and a roll that the vessel's curve does not reach."""
    fit, seen = estimates.fit, set()
    for r in fit.fitted:
        comparison, record = fit.comparisons[r], fit.setup.records[r]
        if "roll" not in record.channels or not comparison.trial.subject.vessel.can_capsize:
            continue
        c = record.channels.index("roll")
        roll = record.channel(c)[1] * (record.orders[c] == 0)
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
            f"{outcome}. Its period is that of a small roll about that heel.",
            parameters=["gmt"],
        )
