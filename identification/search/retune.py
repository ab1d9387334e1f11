"""Moving a first guess to the periods and damping that the records show.

A lightly damped mode's misfit has many minima, so the descent must start in the right valley.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diffsea.vessels.derived import derive
from identification.likelihood.base import Oscillator
from identification.likelihood.objective import Objective
from identification.search.trust_region import descend


@dataclass
class _Tuning:
    loss: float
    gradient: np.ndarray
    curvature: np.ndarray


def retuned(objective: Objective, u: np.ndarray, shown: Sequence[Oscillator]) -> np.ndarray:
    """The point nearest to `u` whose periods and damping ratios are those `shown`."""
    unknowns, values = objective.unknowns, objective.unknowns.values(u)
    for mode in sorted(shown, key=lambda mode: -mode.error):
        index = objective.likelihoods[mode.record].indices.get(f"{mode.mode}_damping_ratio")
        if index is not None and unknowns[index].prior is None:
            values[index] = mode.damping_ratio
    u, moving = unknowns.coordinates(np.clip(values, *unknowns.limits)), unknowns.is_parameter
    guess, (mean, weight) = u[moving], unknowns.priors[:, moving]

    def evaluate(part: np.ndarray) -> _Tuning:
        u[moving] = part
        values, sizes = unknowns.values(u), unknowns.sizes(u)
        residuals = [*(part - guess), *((values[moving] - mean) * weight)]
        rows = [*np.eye(len(part)), *np.diag(sizes[moving] * weight)]
        for mode in shown:
            likelihood, row = objective.likelihoods[mode.record], np.zeros(len(u))
            period = derive(likelihood.vessel, likelihood.own_values(values))[f"{mode.mode}_period"]
            for name in period.gradient.keys() & likelihood.indices.keys():
                row[likelihood.indices[name]] = period.gradient[name] / period.value
            residuals.append(np.log(period.value / mode.period) / mode.error)
            rows.append((row * sizes)[moving] / mode.error)
        r, jacobian = np.array(residuals), np.array(rows)
        return _Tuning(float(r @ r) / 2, r @ jacobian, jacobian.T @ jacobian)

    bounds = unknowns.coordinates(unknowns.limits)[:, moving]
    u[moving] = descend(evaluate, guess, bounds, 30, tolerance=0.01).u
    return u
