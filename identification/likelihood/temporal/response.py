"""How a fitted roll would answer a further moment, to first order and with no solve."""

import numpy as np
import scipy

from identification.likelihood.along_path import along_path
from identification.likelihood.function import Numbers
from identification.likelihood.temporal.function import TemporalFunction

_POINTS_A_PERIOD = 32


class RollResponse:
    """The roll equation, linearised along a fitted `path` of time, roll and rate.

    Each step of the recurrence is exact for a steady stiffness and damping.
    """

    def __init__(
        self, function: TemporalFunction, numbers: Numbers, path: tuple, period: float
    ) -> None:
        times, rows = np.unique(path[0], return_index=True)
        count = int(np.clip(_POINTS_A_PERIOD * np.ptp(times) / period, 64, 4 * function.steps))
        self.time, self.step = np.linspace(times[0], times[-1], count, retstep=True)
        spline = scipy.interpolate.CubicHermiteSpline(times, path[1][rows], path[2][rows])
        self.roll, self.rate = spline(self.time), spline(self.time, 1)

        _, stiffness, damping = along_path(function, numbers, self.time, self.roll, self.rate)
        turn = np.cos(self.step * np.sqrt(stiffness - damping**2 / 4 + 0j)).real
        fading = np.exp(-damping * self.step / 2)
        self._bands = np.array([np.ones(count), -2 * fading * turn, np.roll(fading, -1) ** 2])

    def __call__(self, accelerations: np.ndarray, ts: np.ndarray, order: int) -> np.ndarray:
        """The change of the roll at `ts`, differentiated `order` times, for each row of moments
        over the inertia."""
        kicks = np.pad(accelerations[:, :-1], ((0, 0), (1, 0))) * self.step**2
        change = scipy.linalg.lapack.dtbtrs(self._bands, kicks.T, uplo="L")[0].T
        for _ in range(order):
            change = np.gradient(change, self.step, axis=1)
        return np.array([np.interp(ts, self.time, row) for row in change])
