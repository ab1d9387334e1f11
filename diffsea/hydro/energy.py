"""The radiation damping that a hull's wave loads imply, at any speed, in deep water.

A hull that waves push hard also makes waves well: that is Haskind's relation. The waves that it
makes carry off the work of its damping: that is the energy balance. Together, for the loads X of
all the waves that are met at the encounter frequency w,

    B(w) = 1 / (8 pi rho g) int X X^H (omega / w) delta(|omega - k U cos(theta)| - w) k dk dtheta

A wave that the hull overtakes counts negatively.
"""

import numpy as np
from jaxtyping import Complex
from scipy.interpolate import RegularGridInterpolator

from diffsea.base.conventions import GRAVITY
from diffsea.hydro.axes import MIRROR
from diffsea.hydro.database import Database

_DIRECTIONS = 720


def damping_from_loads(data: Database, encounter: float) -> Complex[np.ndarray, "6 6"]:
    """At a frequency in rad/s, of a symmetric hull whose loads are known all along one side.

    Waves that are shorter than the database's count for nothing.
    """
    order = np.argsort(side := np.abs(np.angle(np.exp(1j * data.direction))))
    table = RegularGridInterpolator(
        (data.omega, side[order]), data.excitation[:, order], bounds_error=False, fill_value=0
    )
    theta, step = (np.arange(_DIRECTIONS) + 0.5) * np.pi / _DIRECTIONS, np.pi / _DIRECTIONS
    doppler, total = data.speed * np.cos(theta) / GRAVITY, np.zeros((6, 6), complex)
    for met in (encounter, -encounter):
        # The slope of the encounter frequency by the wave's own, at each root.
        slope = np.sqrt(np.maximum(1 - 4 * doppler * met, 0))
        for root in (1 + slope, 1 - slope):
            is_met = (slope > 0) & (root * met > 0)
            omega = 2 * met / root[is_met]
            loads = table((omega, theta[is_met]))
            weights = 2 * omega**4 / GRAVITY**2 / slope[is_met] / met * step
            products = np.einsum("n,ni,nj->ij", weights, loads, loads.conj())
            total += products if met > 0 else products.conj()
    return total * (1 + np.outer(MIRROR, MIRROR)) / (8 * np.pi * data.rho * GRAVITY)
