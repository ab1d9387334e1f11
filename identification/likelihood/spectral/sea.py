"""An unknown sea, as its fit found it."""

from collections.abc import Callable, Mapping

import jax
import numpy as np
from jaxtyping import Array

from diffsea.base import GRAVITY, unoptimised_jit
from diffsea.frequency import Grid
from diffsea.waves import spreading, two_trains
from identification.likelihood.function import Numbers
from identification.records.measurement import Measurement
from identification.summary import Sea

# Measured seas are under 1/15 (DNV-RP-C205, 3.5.4), and waves break at 1/7 of their length.
_STEEPEST = 1 / 10
# The most that a hull magnifies the sea's heave or slope, at a damping ratio of 0.01.
_MOST_GAIN = 50
_spreading = unoptimised_jit(spreading)


@unoptimised_jit
def _trains_with_jacobian(trains: Array, omega: Array) -> tuple[Array, Array]:
    return two_trains(trains, omega), jax.jacfwd(two_trains)(trains, omega).reshape(-1, 6)


def estimated_sea(
    fields: Numbers,
    bases: Mapping[str, np.ndarray],
    grid: Grid,
    heading: float | None,
    covariance_of: Callable[[str, np.ndarray], np.ndarray],
) -> Sea:
    """The sea over the frequencies at which the record fixes its density about as well as any.

    With no `heading`, it has no direction.
    """
    omega = grid.omega
    if (own := "trains") in fields:
        logs, jacobian = map(np.asarray, _trains_with_jacobian(fields[own], omega))
    else:
        own, jacobian = "spectrum", bases["spectrum"]
        logs = jacobian @ fields[own]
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
        ahead, abeam = (bases[n] @ fields[n] for n in ("ahead", "abeam"))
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


def why_impossible(sea: Sea, record: Measurement, variances: np.ndarray) -> str | None:
    """If it cannot be, or cannot have given the channels these variances."""
    omega = 2 * np.pi / sea.tp
    slope = sea.hs * omega**2 / GRAVITY
    if slope / (2 * np.pi) > _STEEPEST:
        return "is past breaking"
    if sea.tp < 2 * np.median(np.diff(record.ts)):
        return "is shorter than the samples can show"
    heights = 4 * variances**0.5 / omega ** np.array(record.orders)
    gains = heights / np.where(np.array(record.channels) == "heave", sea.hs, slope)
    return (
        None
        if 0 < gains[record.is_vertical].max() <= _MOST_GAIN
        else "does not account for the motion"
    )
