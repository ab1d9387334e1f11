"""A first GM for a decay on a GZ curve, whose period depends on its amplitude.

The equation of roll is linear in GM and in the damping. Smoothed, its terms can be read off the
record, and regressed on each other with no solve.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from diffsea import AbstractVessel
from diffsea.base import GRAVITY
from diffsea.vessels import righting_moment

# The smoothing's standard deviation, in periods.
_WIDTH = 1 / 12
_HEELS = np.radians(np.linspace(-90, 90, 721))


def balancing_gm(
    vessel: AbstractVessel, ts: np.ndarray, roll: np.ndarray, period: float
) -> tuple[float, float]:
    """The GM in m at which the restoring best balances the roll's acceleration, and the damping
    in 1/s."""
    even, step = np.linspace(ts[0], ts[-1], len(ts), retstep=True)
    roll, width = np.interp(even, ts, roll), max(_WIDTH * period / step, 1)
    edge = min(int(4 * width), len(ts) // 4)

    def smoothed(series: np.ndarray) -> np.ndarray:
        return gaussian_filter1d(series, width, mode="nearest")

    inertia, weight = float(vessel.total_inertia("roll")), float(vessel.value("mass")) * GRAVITY
    moment = np.interp(roll, _HEELS, righting_moment(vessel, _HEELS))
    rate = np.gradient(smoothed(roll), step)
    left_over = np.gradient(rate, step) + smoothed(moment) / inertia
    terms = np.column_stack([smoothed(np.sin(roll)) * weight / inertia, rate])
    rise, damping = np.linalg.lstsq(terms[edge:-edge], -left_over[edge:-edge])[0]
    return float(vessel.value("gmt") + rise), float(damping)


def first_state(ts: np.ndarray, roll: np.ndarray, period: float) -> np.ndarray:
    """The roll and its rate, from a cubic through the first sixth of a cycle."""
    count = max(np.searchsorted(ts, ts[0] + period / 6), 5)
    return np.polynomial.polynomial.polyfit(ts[:count] - ts[0], roll[:count], 3)[:2]
