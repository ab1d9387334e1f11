"""One frequency of the source panel method, for a hull that is symmetric port and starboard.

With y to port, z up and the normal n into the water, the load of a flow that has the normal
velocity u on the hull is `F_i = rho int (-i omega - U d/dx) phi n_i dS`. That is linear in u, so
one solve gives the load of every radiation and diffraction problem at its encounter frequency.
"""

import abc
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from jaxtyping import Complex, Float

from diffsea.base import limits
from diffsea.base.conventions import GRAVITY
from diffsea.base.errors import CoefficientWarning, InputError, import_extra
from diffsea.hydro import frequencies
from diffsea.hydro.axes import MIRROR, TURN
from diffsea.hydro.hull import Hull, Panels
from diffsea.waves.dispersion import wavenumber

# Of each port panel's unit source, for the Green function `-G / (4 pi)`: the potential, and its
# derivatives along the field panel's normal and along x, at the port panels and their mirrors.
Influence = Complex[np.ndarray, "3 side field source"]
# `int phi n_i dS` and `int dphi/dx n_i dS` per unit normal velocity on each port panel. The
# velocity on the starboard side is taken as even or odd, as mode i is.
Loads = Complex[np.ndarray, "2 6 panel"]


@cache
def _green_function() -> Any:
    return import_extra("capytaine", "hydro").Delhommeau()


@dataclass
class PanelMethod(abc.ABC):
    """The problems of one hull at one speed in m/s, about a centre in m.

    If it `is_reciprocal`, the stream goes round the hull in the pressure as in the body condition,
    so that the Timman-Newman relations hold.
    """

    hull: Hull
    centre: Float[np.ndarray, " 3"]
    speed: float
    depth: float
    is_reciprocal: bool = True

    @cached_property
    def normals(self) -> Float[np.ndarray, "panel 6"]:
        """n, and then r x n."""
        half = self.hull.half
        return np.hstack([half.normals, np.cross(half.centres - self.centre, half.normals)])

    @abc.abstractmethod
    def solve(self, omega: float) -> Loads:
        """At an encounter frequency in rad/s, which may be infinite."""

    def frequencies(self, wanted: Any) -> np.ndarray:
        """These encounter frequencies in rad/s, checked; or for None, the default grid."""
        if wanted is None:
            return frequencies.radiation_grid(self.hull, self.critical_frequency)
        grid = np.unique(wanted).astype(float)
        limits.refuse_past(limits.FREQUENCIES, len(grid), "frequencies", "Use fewer.")
        if not (len(grid) and 0 < grid[0] <= grid[-1] < np.inf):
            raise InputError("encounter_omega needs finite frequencies above zero.")
        if (np.abs(grid / self.critical_frequency - 1) < frequencies.CLEARANCE).any():
            raise InputError(
                f"the coefficients are singular at {self.critical_frequency:.5g} rad/s, where tau "
                f"is 1/4. Keep encounter_omega at least {frequencies.CLEARANCE:.1%} away from it."
            )
        if grid[-1] > (highest := frequencies.highest_resolved(self.hull)):
            warnings.warn(
                f"the mesh is too coarse above {highest:.3g} rad/s, where waves are under four "
                f"panels long. For {grid[-1]:.3g} rad/s, use about "
                f"{2 * len(self.hull.half) * (grid[-1] / highest) ** 4:,.0f} panels.",
                CoefficientWarning,
                stacklevel=3,
            )
        return grid

    @property
    def critical_frequency(self) -> float:
        """The encounter frequency in rad/s at which the Green function is singular, if any."""
        return np.inf

    @cached_property
    def _with_lid(self) -> Panels:
        return self.hull.half + self.hull.lid

    def zero_speed_influence(self, panels: Panels, omega: float) -> Influence:
        """By Capytaine. It is that of `1/r + 1/r'` at zero, and of `1/r - 1/r'` at infinity."""
        k, depth, fields = omega, np.inf, panels.both_sides
        if 0 < omega < np.inf:
            k, depth = float(wavenumber(np.array(omega), self.depth)), self.depth  # pyright: ignore[reportArgumentType]
        potential, gradient = _green_function().evaluate(
            fields.mesh, panels.mesh, water_depth=depth, wavenumber=k, early_dot_product=False
        )
        along_normal = np.einsum("xfs,fx->fs", gradient, fields.normals)
        return np.reshape([potential, along_normal, gradient[0]], (3, 2, len(panels), -1))

    def needs_lid(self, omega: float) -> bool:
        """Whether the first irregular frequency of the box round the hull is near, or passed."""
        length, breadth, draught = self.hull.size
        k = np.pi * np.hypot(1 / length, 1 / breadth)
        return 0.7 * np.sqrt(GRAVITY * k / np.tanh(k * draught)) < omega < np.inf

    def _integrals(self, omega: float, influence: Callable[[Panels, float], Influence]) -> Loads:
        hull, n = self.hull, len(self.hull.half)
        has_lid = self.needs_lid(omega) and len(hull.lid)
        matrices = influence(self._with_lid if has_lid else hull.half, omega)
        weights, result = 2 * self.normals.T * hull.half.areas, np.empty((2, 6, n), complex)
        for parity in (1, -1):
            potential, flux, slope = matrices[:, 0] + parity * matrices[:, 1]
            modes = parity == MIRROR
            loads = np.vstack([weights[modes] @ potential[:n], weights[modes] @ slope[:n]])
            result[:, modes] = np.linalg.solve(flux.T, loads.T).T[:, :n].reshape(2, 3, n)
        # Stokes' theorem gives the slope's integral from the potential. In sway, roll and yaw it
        # must: on a thin hull, sources give that slope too poorly.
        by_stokes = (MIRROR < 0) | self.is_reciprocal
        result[1, by_stokes] = (TURN.T @ result[0])[by_stokes]
        return result


class Pulsating(PanelMethod):
    """3DP: the zero-speed Green function at the encounter frequency."""

    def solve(self, omega: float) -> Loads:
        return self._integrals(omega, self.zero_speed_influence)
