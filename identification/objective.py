"""The loss of a fit: the likelihood of the records, and the priors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from identification.prediction import Prediction, RecordModel
from identification.problem import Problem

# The solver's own error, over a channel's standard deviation. No record counts as more exact.
SOLVER_ERROR = 5e-5


@dataclass(frozen=True)
class Misfit:
    """One channel's residuals at its times, and their slopes by `places`, shaped (place, time)."""

    ts: np.ndarray
    residuals: np.ndarray
    slopes: np.ndarray
    places: list[int]
    variance: float

    @property
    def nrmse(self) -> float:
        return float(np.sqrt(np.mean(self.residuals**2) / self.variance))

    def noise(self, inflation: float) -> float:
        """The variance of white noise that would leave the vessel as uncertain as these do."""
        n = len(self.residuals)
        mean_square = float(self.residuals @ self.residuals) / n
        return inflation * mean_square + n * SOLVER_ERROR**2 * self.variance


def misfits(
    model: RecordModel, prediction: Prediction, places: Sequence[int], until: float = np.inf
) -> list[Misfit]:
    """Each channel's misfit up to a time, with slopes for as many of the prediction's names as
    there are `places`, and then for the offset."""
    record, result = model.measurement, []
    for c, measured in enumerate(record.values.T):
        used = ~np.isnan(measured) & (record.ts <= until)
        if used.sum() < 10:
            used = ~np.isnan(measured)
        rows = slice(None) if used.all() else used
        slopes = np.ones((len(places) + 1, used.sum()))
        slopes[:-1] = prediction.slopes[c, : len(places)][:, rows]
        residuals = measured[rows] - prediction.motion[c, rows]
        columns = [*places, model.offsets[c]]
        result.append(
            Misfit(record.ts[rows], residuals, slopes, columns, float(np.nanvar(measured)))
        )
    return result


@dataclass
class Point:
    """The loss with its derivatives by `u`, and what was predicted there."""

    loss: float
    gradient: np.ndarray
    curvature: np.ndarray
    predictions: list[Prediction]
    misfits: list[list[Misfit]]


def evaluate(
    problem: Problem,
    u: np.ndarray,
    inflations: Sequence[Sequence[float]] | None = None,
    horizons: Sequence[float] | None = None,
) -> Point:
    """The negative log posterior, with each channel's noise level at its best value.

    A channel of n samples with mean square residual m adds `n / (2 inflation) log(m)`: correlated
    residuals count as fewer samples. `horizons` cut each record short, at a time in s.
    """
    unknowns = problem.unknowns
    values, sizes = unknowns.values(u), unknowns.sizes(u)
    mean, weight = unknowns.priors
    loss = 0.5 * np.sum(((values - mean) * weight) ** 2)
    gradient, curvature = (values - mean) * weight**2, np.diag(weight**2)
    predictions, all_misfits = [model.predict(values) for model in problem.models], []
    for r, (model, prediction) in enumerate(zip(problem.models, predictions, strict=True)):
        places = [model.places[name] for name in model.solved]
        all_misfits.append(misfits(model, prediction, places, horizons[r] if horizons else np.inf))
        for c, misfit in enumerate(all_misfits[-1]):
            n, inflation = len(misfit.residuals), inflations[r][c] if inflations else 1.0
            with np.errstate(over="ignore", invalid="ignore"):
                noise = misfit.noise(inflation)
                loss += n / (2 * inflation) * np.log(noise)
                gradient[misfit.places] -= misfit.slopes @ misfit.residuals / noise
                block = misfit.slopes @ misfit.slopes.T / noise
                curvature[np.ix_(misfit.places, misfit.places)] += block
    if not (np.isfinite(loss) and np.isfinite(curvature).all()):
        return Point(np.inf, gradient, curvature, predictions, all_misfits)
    gradient, curvature = gradient * sizes, curvature * np.outer(sizes, sizes)
    return Point(float(loss), gradient, curvature, predictions, all_misfits)
