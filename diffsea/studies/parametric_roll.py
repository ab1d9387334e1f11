"""Where, in speed and wave period, a vessel's roll grows in waves along its length."""

from typing import Any

import numpy as np
import xarray

from diffsea.base import limits
from diffsea.base.errors import InputError
from diffsea.hull.parametric import threshold_height
from diffsea.vessels.cummins.pumping import gm_in_waves, roll_decay
from diffsea.waves.field import Waves
from diffsea.waves.track import Track


def parametric_roll(vessel: Any, period: Any, speed: Any = None, direction: float = np.pi) -> Any:
    """The least height of a regular wave in which a small roll grows, by Mathieu's equation.

    The dataset has `threshold_height` in m over `speed` and `period`, and `gm_variation`, which is
    GM's amplitude per metre of the wave's. Heave, pitch and damping are those at the database's own
    speed; another speed changes only the encounter frequency.

    Args:
        vessel: A `CumminsVessel` whose hull is known.
        period: The waves' own periods, in s.
        speed: In m/s. By default, the database's.
        direction: Where the waves travel towards, in rad from the bow. By default, head seas.
    """
    if not getattr(getattr(vessel, "database", None), "form", None):
        raise InputError("parametric roll needs a six-mode vessel with its hull. Give it `hull=`.")
    period = np.ravel(period).astype(float)
    speed = np.ravel(vessel.own_speed if speed is None else speed).astype(float)
    limits.refuse_past(limits.RESPONSES, len(period) * len(speed), "cases", "Use a coarser grid.")
    waves = Waves(1e-9, 2 * np.pi / period, direction, 0.0, vessel.database.depth)
    track = Track.straight(speed=vessel.own_speed)
    vessel.check_frequency_domain()
    vessel.check_voyage(waves, track, in_time=False)
    swing = np.abs(gm_in_waves(vessel, waves, track)[0])
    met = np.asarray(waves.omega) - np.outer(speed, waves.wavenumber) * np.cos(direction)
    heights = threshold_height(swing / float(vessel.value("gmt")), met, *roll_decay(vessel))
    variables = {
        "threshold_height": (("speed", "period"), heights, {"units": "m"}),
        "gm_variation": ("period", swing, {"units": "m/m"}),
    }
    coordinates = {
        "speed": ("speed", speed, {"units": "m/s"}),
        "period": ("period", period, {"units": "s"}),
    }
    return xarray.Dataset(variables, coordinates)
