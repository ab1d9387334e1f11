"""An unknown sea, as its fit found it."""

import jax
import numpy as np
from jaxtyping import Array

from identification.spectral.model import SpectralModel
from identification.spectral.response import spreading, two_trains
from identification.summary import Sea
from identification.uncertainty import Posterior


@jax.jit
def _trains_with_slopes(x: Array, omega: Array) -> tuple[Array, Array]:
    trains = x.reshape(2, 3)
    return two_trains(trains, omega), jax.jacfwd(two_trains)(trains, omega).reshape(-1, 6)


def estimated_sea(model: SpectralModel, posterior: Posterior) -> Sea:
    """The sea over the frequencies at which the record fixes its density about as well as any."""
    fit, bases = posterior.fit, model.allowances.bases
    omega = model.grid.omega
    if "trains" in model.coefficients:
        places = model.places_of("trains")
        logs, basis = map(np.asarray, _trains_with_slopes(fit.values[places], omega))
    else:
        places, basis = model.places_of("spectrum"), bases["spectrum"]
        logs = basis @ fit.values[places]
    gradients = np.zeros((len(omega), len(fit.sizes)))
    gradients[:, places] = basis * fit.sizes[places]
    covariance = posterior.covariance(gradients)
    stds = np.sqrt(np.diag(covariance))
    known = np.flatnonzero(stds**2 < stds.min() ** 2 + 0.8)
    rows = slice(known[0], known[-1] + 1)
    omega, stds, density = omega[rows], np.minimum(stds[rows], 20), np.exp(logs[rows])
    energy = density * omega * np.log(model.grid.omega[1] / model.grid.omega[0])
    hs, shares = 4 * energy.sum() ** 0.5, energy / energy.sum()
    margin = np.exp(min(1.96 / 2 * np.sqrt(shares @ covariance[rows, rows] @ shares), 20))

    towards = spread = None
    if len(model.measurement.channels) == 3:
        ahead, abeam = (bases[n] @ fit.values[model.places_of(n)] for n in ("ahead", "abeam"))
        angles = model.grid.directions
        starboard, port = (np.asarray(x)[rows] for x in jax.jit(spreading)(ahead, abeam, angles))
        pointing = starboard * np.exp(1j * angles) + port * np.exp(-1j * angles)
        mean = shares @ np.trapezoid(pointing, angles)
        towards = float(np.degrees(np.angle(mean) + model.passage.heading) % 360)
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
