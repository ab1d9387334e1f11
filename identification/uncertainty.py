"""How far each number can be trusted, from the fit's slopes at its optimum.

The covariance is a sandwich, `H^-1 (J' W S W J + P) H^-1`, where `H = J' W J + P`, W holds the
channels' weights, S is the noise's spectrum and P the priors' precision. It is worked from the
singular values of the scaled slopes, never from H itself, whose rounding would hide the
directions that the records leave open.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from identification.model import WAVE_AMPLITUDE, Comparison
from identification.problem import Problem
from identification.search import Optimum
from identification.temporal import noise

# Every unknown gets a prior a thousand times its size, so what no record fixes comes out vast.
_RIDGE = 1e-3


@dataclass(frozen=True)
class FixedInput:
    """A number that was not fitted. `record` is None unless one record has its own value."""

    name: str
    record: int | None
    value: float

    @property
    def label(self) -> str:
        return self.name if self.record is None else f"{self.name} (record {self.record + 1})"


@dataclass(frozen=True)
class _Scores:
    """What each independent part of a record's noise adds to the gradient, by `columns`."""

    columns: list[int]
    parts: np.ndarray
    freedom: np.ndarray


class Linearisation:
    """The fit near its optimum. Its columns are the unknowns, and then the fixed inputs."""

    def __init__(self, problem: Problem, optimum: Optimum) -> None:
        self.problem, self.optimum, unknowns = problem, optimum, problem.unknowns
        self.values = unknowns.values(optimum.u)
        self.fixed: list[FixedInput] = []
        sizes = list(unknowns.sizes(optimum.u))
        self.columns: list[dict[str, int]] = []
        for r, model in enumerate(problem.models):
            self.columns.append(dict(model.places))
            for name, value in model.fixed.items():
                given = FixedInput(
                    name, r if name in model.measurement.options.vessel else None, value
                )
                if given not in self.fixed:
                    self.fixed.append(given)
                    may_vanish = (
                        name != WAVE_AMPLITUDE
                        and model.vessel.descriptions[name].sign != "positive"
                    )
                    small = float(model.vessel.small_change(name)) if may_vanish else 0.0
                    sizes.append(np.hypot(value, small))
                self.columns[r][name] = len(unknowns) + self.fixed.index(given)
        self.sizes = np.array(sizes)
        padding = (0, len(self.fixed))
        self.prior_weights = np.pad(unknowns.priors[1], padding) * self.sizes
        mean, weight = unknowns.priors
        self.prior_residuals = np.pad((mean - self.values) * weight, padding)
        self.is_parameter = np.pad(unknowns.is_parameter, padding)
        self.at_bound = np.pad(unknowns.at_bound(self.values), padding)

        self.comparisons: list[Comparison] = []
        self.scores: list[_Scores] = []
        rows = [self._add_record(r, optimum.inflations[r]) for r in range(len(problem.models))]
        triangle = np.asarray(np.linalg.qr(np.vstack(rows), mode="r"))
        # The weighted slopes and residuals, turned so that few rows hold all that they say.
        self.slopes, self.residuals = triangle[:, :-1], triangle[:, -1]

    def _add_record(self, r: int, inflations: Sequence[float]) -> np.ndarray:
        model = self.problem.models[r]
        parameters = {name for name, place in model.places.items() if self.is_parameter[place]}
        self.comparisons.append(comparison := model.compare(self.values, inflations, parameters))
        columns = [self.columns[r][name] for name in comparison.names]
        sizes = self.sizes[columns]
        rows = np.zeros((len(comparison.rows), len(self.sizes) + 1))
        if model.measurement.options.is_held_out:
            sizes = sizes * [n in model.places and n not in parameters for n in comparison.names]
        else:
            rows[:, -1] = comparison.rows[:, -1]
        rows[:, columns] = comparison.rows[:, :-1] * sizes
        scores = comparison.scores * sizes[:, None, None]
        self.scores.append(_Scores(columns, scores, comparison.freedom))
        return rows

    def fixed_columns(self) -> dict[int, FixedInput]:
        """The fixed inputs by their columns."""
        return dict(enumerate(self.fixed, len(self.values)))

    def gradient(self, by_column: Mapping[int, float]) -> np.ndarray:
        """A quantity's derivatives in SI, as a vector over the scaled columns."""
        vector = np.zeros(len(self.sizes))
        vector[list(by_column)] = list(by_column.values())
        return vector * self.sizes


@dataclass(frozen=True)
class Spread:
    """A quantity's standard error, the half-width of its 95% interval, and the priors' share of
    its variance."""

    std: float
    half_width: float
    prior_share: float


class Posterior:
    """The uncertainty if the unknowns and the `also_free` columns are fitted."""

    def __init__(
        self, fit: Linearisation, also_free: Sequence[int] = (), with_priors: bool = True
    ) -> None:
        self.fit, self.free = fit, [*range(len(fit.values)), *also_free]
        self.priors = fit.prior_weights * (with_priors | ~fit.is_parameter)
        precision = np.diag(np.hypot(self.priors[self.free], _RIDGE))
        stacked = np.vstack([fit.slopes[:, self.free], precision])
        _, strengths, directions = np.linalg.svd(stacked, full_matrices=False)
        # A square root of the inverse of H.
        self.root = np.zeros((len(fit.sizes), len(self.free)))
        self.root[self.free] = directions.T / strengths

    def response(self, gradient: np.ndarray) -> np.ndarray:
        """`H^-1 gradient`: how the quantity answers a pull on each column."""
        return self.root @ (self.root.T @ gradient)

    def covariance(self, gradients: np.ndarray) -> np.ndarray:
        """Of the quantities whose gradients are the rows."""
        pulls = self.response(gradients.T).T
        total = (pulls * (self.priors**2 + _RIDGE**2)) @ pulls.T
        for scores in self.fit.scores:
            parts = pulls[:, scores.columns] @ scores.parts.reshape(len(scores.columns), -1)
            total += parts @ parts.T
        return total

    def spread(self, gradient: np.ndarray) -> Spread:
        """The interval uses Student's t, as the noise is itself estimated (Satterthwaite)."""
        pull = self.response(gradient)
        from_priors = np.sum((pull * self.priors * self.fit.is_parameter) ** 2)
        variance, scatter = np.sum(pull**2 * (self.priors**2 + _RIDGE**2)), 0.0
        for scores in self.fit.scores:
            parts = np.tensordot(pull[scores.columns], scores.parts, 1) ** 2
            variance += parts.sum()
            scatter += np.sum(noise.smooth(parts) ** 2 / scores.freedom)
        if not variance > 0:
            return Spread(0.0, 0.0, 0.0)
        freedom = max(variance**2 / (scatter + 1e-9 * variance**2), 1.0)
        std = float(np.sqrt(variance))
        return Spread(std, std * float(special.stdtrit(freedom, 0.975)), from_priors / variance)

    def derivatives_by_fixed(self, gradient: np.ndarray) -> np.ndarray:
        """How the quantity's estimate would change with each column, in SI, were it refitted."""
        slopes = self.fit.slopes
        return (gradient - slopes @ self.response(gradient) @ slopes) / self.fit.sizes

    def gain_from_freeing(self, column: int) -> float:
        """The fall in chi-square if one more column were fitted."""
        slopes, own = self.fit.slopes, self.fit.slopes[:, column]
        absorbed = self.response(own @ slopes)
        left = own - slopes @ absorbed
        # The 1 stands for a prior of the input's own size, which keeps the step plausible.
        information = left @ left + np.sum((self.priors * absorbed) ** 2) + 1
        score = left @ self.fit.residuals - (self.priors * absorbed) @ self.fit.prior_residuals
        return float(score**2 / information)
