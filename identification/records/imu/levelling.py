"""The hull's axes in an IMU's own. Vectors are shaped (time, 3), and their times are even."""

import numpy as np
import scipy
from scipy import ndimage
from scipy.spatial.transform import Rotation

from diffsea.base import GRAVITY

# In s. Slower tilts than this come from gravity, and quicker ones from the gyroscopes.
_TILT_SPAN = 30.0
# In s. The gyroscopes' bias is the median rate of turn over the first, each over the second.
_BIAS_SPAN, _TURN_SPAN = 1500.0, 120.0


def unit_vector(axis: str) -> np.ndarray:
    """Of an axis such as "+y"."""
    return np.eye(3)["xyz".index(axis[1])] * float(f"{axis[0]}1")


def down_of(force: np.ndarray) -> np.ndarray:
    """The hull's mean attitude is level, and its mean acceleration nothing."""
    mean = force.mean(axis=0)
    return -mean / np.linalg.norm(mean)


def roll_axis(rates: np.ndarray, down: np.ndarray | None) -> np.ndarray:
    """The level axis that it turns about most. Either end will do for a decay."""
    if down is not None:
        rates = rates - np.outer(rates @ down, down)
    axis = np.linalg.eigh(np.cov(rates.T))[1][:, -1]
    return axis * np.sign(axis[np.argmax(np.abs(axis))])


def level_axes(forward: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Forward, starboard and down, as columns."""
    starboard = np.cross(down, forward)
    starboard /= np.linalg.norm(starboard)
    return np.column_stack([np.cross(starboard, down), starboard, down])


def turn_through(rates: np.ndarray, step: float) -> Rotation:
    """The sensor's axes at the end, in those at the start."""
    turns = Rotation.from_rotvec(np.vstack([np.zeros(3), rates * step]))
    while len(turns) > 1:
        if len(turns) % 2:
            turns = Rotation.concatenate([turns, Rotation.identity(1)])
        turns = turns[::2] * turns[1::2]
    return turns[0]


def _slow(values: np.ndarray, samples: int) -> np.ndarray:
    for _ in range(3):
        values = ndimage.uniform_filter1d(values, samples, axis=0, mode="reflect")
    return values


def plumb_line(rates: np.ndarray, force: np.ndarray, step: float) -> np.ndarray:
    """Where down is at each instant, from rates and specific force in the hull's axes.

    The force along it holds none of the gravity that a roll tips out of the sensor's own z: that is
    `g roll^2 / 2`, and in a gentle sea as large as the heave. Its own error is of second order.
    """
    span = 2 * round(_TILT_SPAN / step / 2) + 1
    turned = scipy.integrate.cumulative_trapezoid(
        rates - rates.mean(axis=0), dx=step, axis=0, initial=0
    )
    quick, (ahead, abeam, below) = turned - _slow(turned, span), _slow(force, span).T
    roll = quick[:, 0] + np.arctan2(-abeam, -below)
    pitch = quick[:, 1] + np.arctan2(ahead, np.hypot(abeam, below))
    return np.column_stack(
        [-np.sin(pitch), np.sin(roll) * np.cos(pitch), np.cos(roll) * np.cos(pitch)]
    )


def linear_force(force: np.ndarray, plumb: np.ndarray) -> np.ndarray:
    """The specific force as a linear model has it: that in level axes, with gravity times the tilt.

    Along the hull's own axes it would also hold the heave's acceleration times the tilt.
    """
    roll, pitch = np.arctan2(plumb[:, 1], plumb[:, 2]), -np.arcsin(plumb[:, 0])
    level = Rotation.from_euler("xy", np.column_stack([roll, pitch])).apply(force)
    return level + GRAVITY * np.column_stack([pitch, -roll, 0 * roll])


def turns(yaw_rate: np.ndarray, step: float) -> np.ndarray:
    """The change of heading in rad. A vessel mostly holds her course, which gives the bias."""
    turned, lag = np.cumsum(yaw_rate) * step, round(_TURN_SPAN / step)
    if len(turned) < 3 * lag:
        return turned - np.linspace(0, turned[-1], len(turned))
    stride = lag // 8
    smooth = ndimage.uniform_filter1d(turned, lag // 4, mode="nearest")
    rates = ((smooth[lag:] - smooth[:-lag]) / (lag * step))[::stride]
    count = min(round(_BIAS_SPAN / (stride * step)), len(rates))
    bias = ndimage.median_filter(rates, count, mode="reflect")
    bias = np.interp(np.arange(len(turned)), lag / 2 + stride * np.arange(len(rates)), bias)
    return turned - np.cumsum(bias) * step
