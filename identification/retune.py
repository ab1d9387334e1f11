"""Moving a first guess to the periods and damping that the records show.

A lightly damped mode's misfit has many minima, so the descent must start in the right valley.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from identification.derived import derive
from identification.optimiser import descend
from identification.problem import Problem


@dataclass(frozen=True)
class Oscillator:
    """What a record shows of one mode. `error` is how far the period's logarithm may be off."""

    record: int
    mode: str
    period: float
    damping_ratio: float
    error: float


@dataclass
class _Tuning:
    loss: float
    gradient: np.ndarray
    curvature: np.ndarray


def retuned(problem: Problem, u: np.ndarray, shown: Sequence[Oscillator]) -> np.ndarray:
    """The point nearest to `u` whose periods and damping ratios are those `shown`."""
    unknowns, values = problem.unknowns, problem.unknowns.values(u)
    for mode in sorted(shown, key=lambda mode: -mode.error):
        place = problem.models[mode.record].places.get(f"{mode.mode}_damping_ratio")
        if place is not None and unknowns[place].prior is None:
            values[place] = mode.damping_ratio
    u, moving = unknowns.coordinates(np.clip(values, *unknowns.limits)), unknowns.is_parameter
    guess, (mean, weight) = u[moving], unknowns.priors[:, moving]

    def evaluate(part: np.ndarray) -> _Tuning:
        u[moving] = part
        values, sizes = unknowns.values(u), unknowns.sizes(u)
        residuals = [*(part - guess), *((values[moving] - mean) * weight)]
        slopes = [*np.eye(len(part)), *np.diag(sizes[moving] * weight)]
        for mode in shown:
            model, row = problem.models[mode.record], np.zeros(len(u))
            period = derive(model.vessel, model.own_values(values))[f"{mode.mode}_period"]
            for name in period.gradient.keys() & model.places.keys():
                row[model.places[name]] = period.gradient[name] / period.value
            residuals.append(np.log(period.value / mode.period) / mode.error)
            slopes.append((row * sizes)[moving] / mode.error)
        r, jacobian = np.array(residuals), np.array(slopes)
        return _Tuning(float(r @ r) / 2, r @ jacobian, jacobian.T @ jacobian)

    bounds = unknowns.coordinates(unknowns.limits)[:, moving]
    u[moving] = descend(evaluate, guess, bounds, 30, tolerance=0.01).u
    return u
