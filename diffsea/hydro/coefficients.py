"""From a hull to its database of coefficients."""

import hashlib
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import Akima1DInterpolator

from diffsea.base import limits
from diffsea.base.checkpoint import opened
from diffsea.base.conventions import GRAVITY
from diffsea.base.errors import CoefficientWarning, InputError, suggestion
from diffsea.hydro import frequencies
from diffsea.hydro.axes import MIRROR, TURN
from diffsea.hydro.database import Database
from diffsea.hydro.hull import Hull
from diffsea.hydro.panel_method import PanelMethod, Pulsating
from diffsea.hydro.translating import Translating
from diffsea.hydro.wave_loads import wave_loads
from diffsea.waves.dispersion import wavenumber

_METHODS: dict[str, type[PanelMethod]] = {"3dp": Pulsating, "3dtp": Translating}
# Below this Froude number, waves of the hull's own length are met at a tau under 1/8.
_UNDER_WAY = 0.05


def solve_hull(
    hull: Hull,
    speed: float = 0.0,
    method: str | None = None,
    *,
    encounter_omega: Any = None,
    omega: Any = None,
    direction: Any = None,
    kg: float | None = None,
    gyradii: tuple[float | None, float | None, float | None] = (None, None, None),
    rho: float = 1025.0,
    depth: float = np.inf,
    reciprocal: bool = True,
    checkpoint: str | PathLike[str] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Database:
    """A freely floating hull's coefficients, about its CG. Needs the `hydro` extra.

    Args:
        hull: From `diffsea.hydro.shapes`.
        speed: In m/s.
        method: "3dp", the zero-speed Green function, or "3dtp", that of forward speed. By default
            the second in deep water from a Froude number of 0.05.
        encounter_omega: In rad/s. By default, a grid that is fit for retardation functions.
        omega: The wave frequencies of the loads, in rad/s. By default a fine grid; or, for a few
            encounter frequencies in a narrow band, the waves that are met at them.
        direction: Where those waves travel towards, in rad from the bow. By default, every 5
            degrees on one side.
        kg: The CG's height over the baseline, in m. It lies over the centre of buoyancy.
        gyradii: In roll, pitch and yaw, in m. By default 0.35 B, 0.25 L and 0.25 L.
        rho: In kg/m^3.
        depth: In m.
        reciprocal: The form that meets the Timman-Newman relations. If not, the stream passes
            through the hull, as in Capytaine.
        checkpoint: A file that keeps finished frequencies. The same problem goes on from it.
        progress: Called with the frequencies done and their total.
    """
    method = method or usual_method(hull, speed, depth)
    if method not in _METHODS:
        raise InputError(f"there is no method '{method}'. {suggestion(method, _METHODS)}")
    if not speed >= 0 or not depth > -hull.half.vertices[:, 2].min():
        raise InputError("the speed cannot be negative, and the depth must exceed the draught.")
    centre = hull.buoyancy_centre * [1, 0, 0] + [0, 0, _kg(hull, kg) - hull.size[2]]
    # At rest the two methods are one.
    solver = _METHODS[method if speed else "3dp"](hull, centre, speed, depth, reciprocal)
    encounter = solver.frequencies(encounter_omega)
    direction = np.radians(np.arange(0, 181, 5)) if direction is None else np.ravel(direction)
    direction = np.radians(np.unique(np.degrees(-direction).round(9) % 360))
    is_band = encounter[-1] < 4 * encounter[0] or len(encounter) < 8
    if omega is None and is_band:
        omega = frequencies.waves_met_at(encounter, direction, speed)
    omega = frequencies.wave_grid(hull) if omega is None else np.unique(omega)
    limits.refuse_past(limits.RESPONSES, len(omega) * len(direction), "wave loads", "Use fewer.")
    if not len(omega) or not omega[0] > 0:
        raise InputError("omega needs frequencies above zero that the vessel can meet. Give some.")

    integrals = _solved(solver, np.append(encounter, np.inf), checkpoint, progress)
    operator = _Operator(encounter, integrals, speed, is_band)
    k = np.asarray(wavenumber(omega, depth))  # pyright: ignore[reportArgumentType]
    waves = ((w, n, depth) for w, n in zip(omega, k, strict=True))
    loads = [wave_loads(hull.half, centre, wave, direction, speed, operator) for wave in waves]

    # The load is (omega^2 A + i omega B) x, for the normal velocity n (-i omega + U TURN) x.
    same_parity, w = np.outer(MIRROR, MIRROR) > 0, encounter[:, None, None]
    potential, slope = rho * same_parity * (integrals.swapaxes(0, 1) @ solver.normals)
    force = (-1j * w * potential[:-1] - speed * slope[:-1]) @ (speed * TURN - 1j * w * np.eye(6))
    length, breadth, _ = hull.size
    radii = [r or d for r, d in zip(gyradii, (0.35 * breadth, length / 4, length / 4), strict=True)]
    return Database(
        encounter_omega=encounter,
        added_mass=np.real(force) / w**2,
        radiation_damping=np.imag(force) / w,
        infinite_added_mass=-np.real(potential[-1]),
        infinite_damping=speed * np.real(slope[-1] - potential[-1] @ TURN),
        omega=omega,
        direction=direction,
        excitation=rho * np.array(loads),
        mass=rho * hull.volume * np.diag(np.square([1, 1, 1, *radii])),
        restoring=hull.restoring(centre, rho),
        rho=rho,
        speed=speed,
        depth=depth,
        reference=tuple(centre),
        size=hull.size,
        method=method,
        form=hull.form,
    ).turned_over()


def usual_method(hull: Hull, speed: float, depth: float) -> str:
    """The better one, at a speed in m/s and a depth in m."""
    is_under_way = speed >= _UNDER_WAY * np.sqrt(GRAVITY * hull.size[0])
    return "3dtp" if is_under_way and depth == np.inf else "3dp"


def usual_kg(hull: Hull) -> float:
    """A first guess in m: at the waterline, unless that leaves too little GM."""
    return min(hull.size[2], hull.km - 0.05 * hull.size[1])


def _kg(hull: Hull, kg: float | None) -> float:
    if kg is None:
        kg = usual_kg(hull)
        warnings.warn(
            f"with no kg, the CG is put {kg:.4g} m over the keel, which gives a GM of "
            f"{hull.km - kg:.3g} m. Give the vessel's own.",
            CoefficientWarning,
            stacklevel=3,
        )
    return kg


def _solved(
    solver: PanelMethod,
    grid: np.ndarray,
    checkpoint: str | PathLike[str] | None,
    progress: Callable[[int, int], None] | None,
) -> np.ndarray:
    half = solver.hull.half
    inputs = (half.vertices, half.faces, grid, solver.centre, solver.speed, solver.depth)
    numbers = np.concatenate([np.ravel(x) for x in (*inputs, solver.is_reciprocal)])
    digest = hashlib.sha256(type(solver).__name__.encode() + numbers.astype("<f4").tobytes())
    with opened(Path(checkpoint), digest.hexdigest()) if checkpoint else nullcontext() as store:
        stored = store.parts() if store else {}
        parts = {i: flat.view(complex).reshape(2, 6, -1) for i, flat in stored.items()}
        for i, omega in enumerate(grid):
            if i not in parts:
                if progress:
                    progress(len(parts), len(grid))
                parts[i] = solver.solve(float(omega))
                if store:
                    store.add(i, parts[i].ravel().view(float))
    return np.array([parts[i] for i in range(len(grid))])


class _Operator:
    """The load per unit normal velocity, between and beyond the frequencies that were solved.

    Beyond a narrow band of them, it is NaN.
    """

    def __init__(
        self, grid: np.ndarray, integrals: np.ndarray, speed: float, is_band: bool
    ) -> None:
        self.grid, self.limit, self.speed, self.is_band = grid, integrals[-1], speed, is_band
        # A negative frequency has the conjugate, so the curve passes smoothly through zero.
        values = np.concatenate([integrals[-2::-1].conj(), integrals[:-1]]).view(float)
        self.curve = Akima1DInterpolator(np.append(-grid[::-1], grid), values, method="makima")

    def __call__(self, omega: np.ndarray) -> np.ndarray:
        inside = np.clip(omega, -self.grid[-1], self.grid[-1])
        values = np.ascontiguousarray(self.curve(inside)).view(complex)
        share = (self.grid[-1] / np.maximum(np.abs(omega), self.grid[-1])) ** 2
        if self.is_band:
            is_known = (np.abs(omega) > 0.98 * self.grid[0]) & (
                np.abs(omega) < 1.02 * self.grid[-1]
            )
            share = np.where(is_known, share, np.nan)
        values = self.limit + share[:, None, None, None] * (values - self.limit)
        return -1j * omega[:, None, None] * values[:, 0] - self.speed * values[:, 1]
