"""A three-mode vessel that stands in for a six-mode one."""

from typing import Any

import numpy as np

from diffsea.base.conventions import MODES
from diffsea.hydro.database import Database
from diffsea.vessels.cummins.vessel import CumminsVessel
from diffsea.vessels.local_wave.vessel import LocalWaveVessel


def local_wave_from(source: CumminsVessel | Database) -> LocalWaveVessel:
    """A first guess for a fit, with `excitation = "relative_motion"`.

    It has the hull's mass, waterplane area and GMs, and each mode's period and damping at its
    resonance. Its rectangle has the waterplane's second moments.
    """
    vessel = CumminsVessel(source) if isinstance(source, Database) else source.reduced_to(MODES)
    data, values = vessel.database, {}
    for i, mode in enumerate(MODES):
        omega, inertia = 2 * np.pi / vessel.natural_period(mode), vessel.total_inertia(mode)
        rigid = data.mass[0, 0] if mode == "heave" else vessel.value(f"{mode}_inertia")
        ratio = vessel.oscillators(omega[None]).damping[i, i, 0] / (2 * omega)
        values[f"a{i + 3}{i + 3}"] = max(inertia - rigid, 0)
        values[f"{mode}_damping_ratio"] = max(ratio, 0.0)
    kept = ("mass", "rho", "gmt", "gml", "roll_inertia", "pitch_inertia", "roll_quadratic_damping")
    draught = data.mass[0, 0] / (data.rho * data.waterplane_area)
    length = np.sqrt(12 * draught * max(data.metacentric_height(4), draught))
    kept += tuple({"roll_cubic_damping"} & vessel.given().keys())
    values |= {name: vessel.value(name) for name in kept}
    values |= {"length": length, "breadth": data.waterplane_area / length}
    numbers: dict[str, Any] = {name: float(x) for name, x in values.items()}
    numbers["waterplane_area"] = data.waterplane_area
    return LocalWaveVessel(**numbers, sample_level="exact", excitation="relative_motion")
