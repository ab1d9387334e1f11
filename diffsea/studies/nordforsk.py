"""The seakeeping limits of NORDFORSK (1987), for the points `bridge` and `bow`."""

import numpy as np

from diffsea.base.conventions import GRAVITY
from diffsea.base.errors import InputError, suggestion

# RMS vertical and lateral acceleration at the bridge in g, and RMS roll in degrees. For a kind of
# ship also RMS vertical acceleration at the bow in g, and the probability of slamming there.
_PRESETS = {
    "merchant": (0.15, 0.12, 6.0, 0.275, 0.03),
    "naval": (0.2, 0.1, 4.0, 0.275, 0.03),
    "fast small craft": (0.275, 0.1, 4.0, 0.65, 0.03),
    "light manual work": (0.2, 0.1, 6.0),
    "heavy manual work": (0.15, 0.07, 4.0),
    "intellectual work": (0.1, 0.05, 3.0),
    "transit passengers": (0.05, 0.04, 2.5),
    "cruise liner": (0.02, 0.03, 2.0),
}
_GREEN_WATER = 0.05


def preset_limits(name: str, length: float) -> dict[str, float]:
    """Those of a preset such as "nordforsk merchant", for a ship of this length in m."""
    presets = {f"nordforsk {kind}": values for kind, values in _PRESETS.items()}
    if (key := " ".join(name.lower().replace("_", " ").replace("-", " ").split())) not in presets:
        raise InputError(f"there is no preset '{name}'. {suggestion(key, presets)}")
    vertical, lateral, roll, *at_the_bow = presets[key]
    limits = {"bridge_vertical_rms": GRAVITY * vertical, "bridge_lateral_rms": GRAVITY * lateral}
    limits["roll_rms_deg"] = roll
    if not at_the_bow:
        return limits
    vertical, slamming = at_the_bow
    if key.endswith("merchant"):
        # Only the ends are given, and a straight line is taken between them.
        vertical = float(np.interp(length, [100, 330], [vertical, 0.05]))
        slamming = float(np.interp(length, [100, 300], [slamming, 0.01]))
    limits |= {"bow_vertical_rms": GRAVITY * vertical, "bow_slam_probability": slamming}
    return limits | {"bow_green_water_probability": _GREEN_WATER}
