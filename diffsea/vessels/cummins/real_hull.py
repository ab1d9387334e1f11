"""What a six-mode vessel takes from its hull's shape, beyond the database's coefficients."""

from typing import Any

from jaxtyping import Array

from diffsea.base.conventions import GRAVITY
from diffsea.forces.base import AbstractForce
from diffsea.forces.righting_arm import Tabulated, WallSided
from diffsea.forces.wetted_hull import WettedHull
from diffsea.hull.gz_table import GZTable
from diffsea.hull.strips import strips_of


def restoring_force(vessel: Any, linear_gm: Array, in_time: bool) -> AbstractForce:
    """The frequency domain knows no wetted surface, and takes the hull's GZ curve instead."""
    data = vessel.database
    common = vessel.value("mass") * GRAVITY, vessel.value("gmt"), linear_gm
    if vessel.restoring == "wall_sided":
        return WallSided(*common, vessel.value("bmt"))
    if vessel.restoring == "hull" and in_time:
        return WettedHull(strips_of(data.form), vessel.origin, data.rho * GRAVITY, *common)
    return Tabulated(*common, vessel.gz or GZTable.of(data.form, data.kg))


def check_heel(vessel: Any, heel: float) -> None:
    """Warn if a roll of this size in rad passes the end of its table, or an assumed deck."""
    if vessel.gz:
        vessel.gz.check_reach(heel)
    elif vessel.restoring != "wall_sided":
        vessel.database.form.check_deck(heel)


def particulars(vessel: Any) -> dict[str, Any]:
    """Those of `Particulars` that its database holds."""
    data = vessel.database
    found = {"volume": data.mass[0, 0] / data.rho, "rho": data.rho}
    if data.size:
        found |= dict(zip(("length", "breadth", "draught"), data.size, strict=True))
        found["kg"] = vessel.value("kg")
    if data.form:
        found["midship_coefficient"] = data.form.midship_coefficient
    return found
