"""A hull follows a long wave as the water does, which ties its wave loads to its coefficients.

Each function takes a `Database`.
"""

from typing import Any

import numpy as np

from diffsea.base.conventions import GRAVITY
from diffsea.waves.dispersion import wavenumber

# The wavenumber times half the hull's length, under which a wave is long.
LONG = 0.5


def _first_known(data: Any) -> tuple[int, np.ndarray]:
    """The longest wave that has loads, and the directions in which it has."""
    is_known = np.isfinite(data.excitation).all(axis=2)
    row = int(np.argmax(is_known.any(axis=1)))
    return row, is_known[row]


def longest_wave(data: Any) -> tuple[float, float]:
    """Its frequency in rad/s, and its wavenumber times half the hull's length."""
    omega = data.omega[_first_known(data)[0]]
    return omega, float(wavenumber(omega, data.depth)) * data.dimensions[0] / 2


def loads(data: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In the longest wave, at rest: the water's own motion, the loads that would make the hull
    follow it, and the database's. Each is shaped (direction, mode)."""
    row, is_known = _first_known(data)
    omega, direction = data.omega[row], data.direction[is_known]
    k = float(wavenumber(omega, data.depth))
    orbit, cos, sin = 1j * GRAVITY * k / omega**2, np.cos(direction), np.sin(direction)
    by_mode = orbit * cos, orbit * sin, -1, -1j * k * sin, 1j * k * cos, 0
    motion = np.column_stack(np.broadcast_arrays(*by_mode))
    # Below the surface, the orbits are smaller.
    motion[:, :3] *= np.exp(-(omega**2) / GRAVITY * data.reference[2])
    nearest = np.argmin(np.abs(data.encounter_omega - omega))
    inertia = data.mass + data.added_mass[nearest]
    impedance = data.restoring - omega**2 * inertia - 1j * omega * data.radiation_damping[nearest]
    return motion, motion @ impedance.T, data.excitation[row, is_known]


def excess_gm(data: Any) -> float | None:
    """By how many m the roll stiffness exceeds what the loads and the mass matrix imply.

    Buoyancy alone loads the hull, so this is where the weight's part of the stiffness shows. It is
    None without a long wave from the side.
    """
    motion, expected, given = loads(data)
    beam = np.argmax(np.abs(motion[:, 3]))
    slope = abs(motion[beam, 3]) * data.dimensions[0] / 2
    if data.speed or not (given[beam, 1] and 0.4 * longest_wave(data)[1] < slope < LONG):
        return None
    # The sway load measures the slope, whatever the depth was.
    given = given[beam] * expected[beam, 1] / given[beam, 1]
    excess = np.real((expected[beam, 3] - given[3]) / motion[beam, 3])
    return float(excess / (data.mass[0, 0] * GRAVITY))
