"""Retardation functions, from the damping at each frequency:

    K(t) = (2 / pi) int_0^inf (B(w) - B_inf) cos(w t) dw
    A(w) = A_inf - (1 / w) int_0^inf K(t) sin(w t) dt

B is interpolated by cubics onto a fine grid and taken as linear between its points, so that each
piece integrates exactly. Above the last frequency W it falls as `1 / w^2`, continuously.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Complex, Float
from scipy import special
from scipy.interpolate import CubicSpline, PchipInterpolator

_CHUNK = 2_000_000


def refined(grid: np.ndarray, factor: int) -> np.ndarray:
    """The grid with each of its intervals in `factor` even parts."""
    count = len(grid) - 1
    return np.interp(np.arange(count * factor + 1) / factor, np.arange(count + 1), grid)


def cubic(grid: np.ndarray, values: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """A spline along the first axis, kept from ringing about a spike or a kink in the data."""
    spline, tame = CubicSpline(grid, values)(fine), PchipInterpolator(grid, values)(fine)
    i = np.clip(np.searchsorted(grid, fine) - 1, 0, len(grid) - 2)
    rises = np.abs(np.diff(values, axis=0))
    beside = np.pad(rises, [(1, 1)] + [(0, 0)] * (values.ndim - 1), mode="edge")
    room = np.maximum(rises, np.minimum(beside[:-2], beside[2:]))[i] / 2
    return tame + np.clip(spline - tame, -room, room)


@dataclass(frozen=True)
class Retardation:
    """`excess` is B - B_inf at the rising frequencies `omega`, from zero, with any further axes."""

    omega: Float[np.ndarray, " n"]
    excess: Float[np.ndarray, "n ..."]
    has_tail: bool = True

    @staticmethod
    def from_damping(
        omega: Any, damping: Any, at_infinity: Any = 0.0, has_tail: bool = True
    ) -> "Retardation":
        """From a table in SI. Without `has_tail`, the integral is cut off at its last frequency.

        A table that starts above zero is carried there as an even function.
        """
        omega, damping = np.asarray(omega, float), np.asarray(damping, float)
        if omega[0] > 0:
            rise = (damping[1] - damping[0]) * omega[0] ** 2 / (omega[1] ** 2 - omega[0] ** 2)
            # Damping that grows faster than the square starts from zero, and not from below it.
            first = np.where(np.abs(rise) < np.abs(damping[0]), damping[0] - rise, 0.0)
            first = np.where(rise * damping[0] < 0, damping[0] - rise, first)
            omega, damping = np.append(0, omega), np.concatenate([first[None], damping])
        fine = refined(omega, int(np.clip(2000 // len(omega), 1, 32)))
        both = np.append(-omega[:0:-1], omega), np.concatenate([damping[:0:-1], damping])
        return Retardation(fine, cubic(*both, fine) - at_infinity, has_tail)

    def __call__(self, ts: Any) -> Float[np.ndarray, "time ..."]:
        """K at times in s."""
        ts, last = np.atleast_1d(ts).astype(float), self.omega[-1]
        parts = np.array_split(ts, len(ts) * len(self.omega) // _CHUNK + 1)
        kernel = np.concatenate([self._pieces(part[:, None]) for part in parts])
        edge = np.sinc(last * ts / np.pi)
        if self.has_tail:
            edge += np.cos(last * ts) - last * ts * (np.pi / 2 - special.sici(last * ts)[0])
        return 2 / np.pi * (kernel + np.multiply.outer(last * edge, self.excess[-1]))

    def _pieces(self, t: np.ndarray) -> np.ndarray:
        """The slopes' terms `a (cos w1 t - cos w0 t) / t^2`, as products that hold at t = 0 too."""
        middles, halves = (self.omega[1:] + self.omega[:-1]) / 2, np.diff(self.omega) / 2
        weights = -middles * np.sinc(middles * t / np.pi) * np.sinc(halves * t / np.pi)
        return np.tensordot(weights, np.diff(self.excess, axis=0), 1)

    def _to_zero(self) -> tuple[np.ndarray, np.ndarray]:
        """The same curve with its tail in linear pieces too, down to nothing."""
        ratios = np.geomspace(1, 300, 200)[1:] if self.has_tail else np.array([1.001])
        tail = np.multiply.outer(np.append(ratios[:-1] ** -2.0, 0), self.excess[-1])
        return np.append(self.omega, self.omega[-1] * ratios), np.concatenate([self.excess, tail])

    def added_mass(self, omega: Any) -> Float[np.ndarray, "frequency ..."]:
        """A - A_inf as K implies it, at frequencies in rad/s above zero."""
        nodes, values = self._to_zero()
        slopes = (np.diff(values, axis=0).T / np.diff(nodes)).T
        kinks = np.diff(slopes, axis=0, prepend=0, append=0)
        w = np.atleast_1d(omega)[:, None]
        logs = sum(special.xlogy(x, np.abs(x)) for x in (w - nodes, w + nodes))
        return np.tensordot(-logs / (np.pi * w), kinks, 1)

    def transfer(self, omega: Any) -> Complex[np.ndarray, "frequency ..."]:
        """K's Laplace transform at `s = i omega`."""
        nodes, values = self._to_zero()
        i = np.clip(np.searchsorted(nodes, omega) - 1, 0, len(nodes) - 2)
        share = np.minimum((omega - nodes[i]) / np.diff(nodes)[i], 1)
        damping = values[i].T + share * (values[i + 1] - values[i]).T
        return (damping + 1j * omega * self.added_mass(omega).T).T
