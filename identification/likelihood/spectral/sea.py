"""An unknown sea, as its fit found it."""

from collections.abc import Callable, Mapping

import jax
import numpy as np
from jaxtyping import Array

from diffsea.base._jax.cache import unoptimised_jit
from diffsea.frequency.encounter import Grid
from diffsea.waves.smooth_seas import spreading, two_trains
from identification.summary import Sea

_spreading = unoptimised_jit(spreading)


@unoptimised_jit
def _trains_with_jacobian(x: Array, omega: Array) -> tuple[Array, Array]:
    trains = x.reshape(2, 3)
    return two_trains(trains, omega), jax.jacfwd(two_trains)(trains, omega).reshape(-1, 6)


def estimated_sea(
    indices: Mapping[str, np.ndarray],
    bases: Mapping[str, np.ndarray],
    grid: Grid,
    heading: float | None,
    values: np.ndarray,
    covariance_of: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Sea:
    """The sea over the frequencies at which the record fixes its density about as well as any.

    `indices` are each field's among the fit's `values`. With no `heading`, it has no direction.
    """
    omega = grid.omega
    if "trains" in indices:
        own = indices["trains"]
        logs, jacobian = map(np.asarray, _trains_with_jacobian(values[own], omega))
    else:
        own, jacobian = indices["spectrum"], bases["spectrum"]
        logs = jacobian @ values[own]
    covariance = covariance_of(own, jacobian)
    stds = np.sqrt(np.diag(covariance))
    known = np.flatnonzero(stds**2 < stds.min() ** 2 + 0.8)
    rows = slice(known[0], known[-1] + 1)
    omega, stds, density = omega[rows], np.minimum(stds[rows], 20), np.exp(logs[rows])
    energy = density * omega * np.log(grid.omega[1] / grid.omega[0])
    hs, shares = 4 * energy.sum() ** 0.5, energy / energy.sum()
    margin = np.exp(min(1.96 / 2 * np.sqrt(shares @ covariance[rows, rows] @ shares), 20))

    towards = spread = None
    if heading is not None:
        ahead, abeam = (bases[n] @ values[indices[n]] for n in ("ahead", "abeam"))
        angles = grid.directions
        starboard, port = (np.asarray(x)[rows] for x in _spreading(ahead, abeam, angles))
        pointing = starboard * np.exp(1j * angles) + port * np.exp(-1j * angles)
        mean = shares @ np.trapezoid(pointing, angles)
        towards = float(np.degrees(np.angle(mean) + heading) % 360)
        spread = float(np.degrees(np.sqrt(2 * max(1 - abs(mean), 0))))
    return Sea(
        hs=hs,
        hs_interval=(hs / margin, hs * margin),
        tp=2 * np.pi / np.average(omega, weights=(density / density.max()) ** 5 * omega),
        towards_deg=towards,
        spread_deg=spread,
        omega=omega.tolist(),
        density=density.tolist(),
        low=(density * np.exp(-1.96 * stds)).tolist(),
        high=(density * np.exp(1.96 * stds)).tolist(),
    )
