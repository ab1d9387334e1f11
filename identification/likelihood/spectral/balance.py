"""The equation of roll, along the roll that a log measured. It shows what a spectrum hides.

What the fitted equation leaves is the sea's moment, which is Gaussian. Heave and pitch predict much
of it. A further moment that depends on the angle or the time is found by regressing the rest on it,
with both whitened. That is the exact likelihood, since the roll at each instant depends only on the
moments before it.
"""

import numpy as np
import scipy
from scipy import ndimage

from identification.likelihood.spectral.periodogram import EvenSampling

_POINTS_A_PERIOD = 16
# The band, over the natural frequency. It holds the roll's envelope and its third harmonic.
_BAND = 0.08, 3.6
# The spectrum of what is left is averaged over at least so many ordinates, and this share of the
# natural frequency. Its level in time is averaged over about this many periods.
_LEAST_ORDINATES, _SMOOTHED, _LEVEL_PERIODS = 21, 0.1, 5
# A quiet stretch counts as at least this share of the mean level.
_QUIETEST = 0.25
# A sea's second-order loads skew the roll as this share of the stiffness would, for each rad.
_SKEW_OF_THE_SEA = 0.1
# The vessel's own nonlinear moment is right to this share. No frequency counts as quieter than
# this share of the loudest, since a real sensor has harmonics of its own.
_KNOWN_TO, _FLOOR = 0.5, 3e-3


class RollBalance:
    """`time`, `roll` and `rate` are the measured path, about its mean. The roll's natural frequency
    is `omega` in rad/s, and `damping` is over its inertia."""

    def __init__(self, sampling: EvenSampling, omega: float, damping: float) -> None:
        record, period, self.omega = sampling.record, 2 * np.pi / omega, omega
        series, step = sampling.series(record.values.T), period / _POINTS_A_PERIOD
        if sampling.step < step / 2:
            series = ndimage.gaussian_filter1d(series, 0.4 * step / sampling.step)
        clock = sampling.step * np.arange(len(sampling.taper))
        at = step * np.arange(scipy.fft.prev_fast_len(int(clock[-1] / step), real=True))
        at = at + clock[-1] - at[-1]
        self.time, self.taper = np.interp(at, clock, sampling.times), np.zeros(len(at))
        for _, places in sampling.stretches:
            inside = np.minimum(at - clock[places][0], clock[places][-1] - at) / (3 * period)
            self.taper += np.sin(np.pi / 2 * np.clip(inside, 0, 1)) ** 2
        c = record.channels.index("roll")
        spline = scipy.interpolate.CubicSpline(clock, series[c])
        self.roll = spline.antiderivative(record.orders[c])(at)
        if record.orders[c]:
            self.roll -= ndimage.gaussian_filter1d(self.roll, 6 * _POINTS_A_PERIOD)
        # Through the new times, so that the noise between them is not differentiated.
        spline = scipy.interpolate.CubicSpline(at, self.roll)
        self.rate, acceleration = spline(at, 1), spline(at, 2)
        self.left = acceleration + damping * self.rate + omega**2 * self.roll
        witnesses = [record.channels.index(x) for x in ("heave", "pitch") if x in record.channels]
        self.others = [scipy.interpolate.CubicSpline(clock, series[i])(at) for i in witnesses]
        self.frequencies = 2 * np.pi * np.fft.rfftfreq(len(at), step)
        self.highest = min(_BAND[1] * omega, 0.7 * np.pi / sampling.step)

    def _local_mean(self, x: np.ndarray) -> np.ndarray:
        size = max(_LEAST_ORDINATES, round(_SMOOTHED * self.omega / self.frequencies[1]))
        return ndimage.convolve1d(x, np.hanning(3 * size // 2 | 1), mode="mirror") / (0.75 * size)

    def whiten(self, known: np.ndarray) -> None:
        """Get ready to regress, once the vessel's `known` nonlinear moment is taken out."""
        *others, left = np.fft.rfft(self.taper * [*self.others, self.left - known], norm="ortho")
        while others:
            first = others.pop()
            power = self._local_mean(np.abs(first) ** 2) + 1e-300
            left, *others = (
                x - self._local_mean(x * first.conj()) / power * first for x in (left, *others)
            )
        in_band = (_BAND[0] * self.omega < self.frequencies) & (self.frequencies < self.highest)
        density = self._local_mean(np.abs(left) ** 2)
        self._gain = in_band / np.sqrt(density + _FLOOR * density[in_band].max() + 1e-300)
        white = np.fft.irfft(left * self._gain, len(self.time), norm="ortho")
        level = ndimage.gaussian_filter1d(white**2, _LEVEL_PERIODS * _POINTS_A_PERIOD)
        self._weights = np.maximum(level / in_band.mean(), _QUIETEST) ** -0.5
        self._residuals = white * self._weights
        drag = np.abs(self.rate) * self.rate / (self.roll.std() + 1e-300)
        skew = _SKEW_OF_THE_SEA * self.omega**2 * self.roll**2
        usual = self._columns(np.array([skew, drag, _KNOWN_TO * known]))[1]
        self._usual = np.linalg.solve(np.linalg.cholesky(usual @ usual.T + np.eye(3)), usual)

    def _columns(self, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        terms = self.taper * [self.roll, self.rate, np.ones(len(self.time))]
        linear = np.linalg.solve(terms @ terms.T, terms @ (self.taper * moments).T).T
        rest = np.fft.rfft(self.taper * moments - linear @ terms, norm="ortho")
        white = np.fft.irfft(rest * self._gain, len(self.time), norm="ortho")
        return linear[:, :2], -white * self._weights

    def regression(self, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For moments over the inertia, shaped (number, time): their parts that go with the roll
        and with its rate, which a spectrum does show; and the information and score of the rest."""
        linear, columns = self._columns(moments)
        usual = columns @ self._usual.T
        score = columns @ self._residuals - usual @ (self._usual @ self._residuals)
        return linear, columns @ columns.T - usual @ usual.T, score
