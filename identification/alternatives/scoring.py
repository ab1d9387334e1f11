"""A larger model is more columns: what the fit's Jacobian says of it, with no further fit.

Let r be the residuals, and K their derivatives by further numbers c that the model holds at zero.
Take from K what the fit's own columns can mimic. The regression of r on the rest gives c, its
evidence, and how far each estimate would move.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from identification.estimates.linearisation import Linearisation
from identification.likelihood.base import WINDOW
from identification.likelihood.comparison import Columns, Leftovers

# Before the record is seen, each alternative holds for one record in fifty. Its columns are scaled
# so that a large fault has c = 1, and each of these sizes of c is as likely.
PRIOR_ODDS, SIZES = 0.02, np.array([1, 0.1, 0.01])[:, None]
# The logarithm of the odds on what is not in doubt.
SURE = 10.0
# The degrees of freedom of the noise's level.
_FREEDOM = 1 / np.sum(WINDOW**2)


@dataclass(frozen=True)
class Score:
    """The logarithm of the odds on a larger model, and what would follow if it held.

    The fit's scaled columns would move by `shift`, with the further covariance `root root'`. `key`
    names the best variant, whose `coefficients`, good to these `stds`, would leave these
    `leftovers` of its records.
    """

    log_odds: float
    shift: np.ndarray
    root: np.ndarray | None = None
    key: Any = None
    coefficients: Any = None
    stds: Any = None
    leftovers: dict[int, Leftovers] = field(default_factory=dict)


class _Regression(NamedTuple):
    """In the axes that make the `information` diagonal. Per unit of each coefficient, the fit's
    columns would move by `-root @ mimicked`."""

    key: Any
    columns: Columns
    axes: np.ndarray
    information: np.ndarray
    score: np.ndarray
    mimicked: np.ndarray

    @property
    def gain(self) -> float:
        """The fall in chi-square."""
        return float(np.sum(self.score**2 / (self.information + 1)))


def _regression(fit: Linearisation, key: Any, columns: Columns) -> _Regression:
    root, information, score, mimicked = fit.mimicking.root, columns.information, columns.score, 0
    for r, rows in columns.rows.items():
        noise, own = fit.comparisons[r].noise, list(fit.objective.terms[r].indices)
        information, score = information + rows @ rows.T, score + rows @ noise.residuals
        mimicked = mimicked + root[own].T @ (
            fit.sizes[own, None] * (noise.jacobian[: len(own)] @ rows.T)
        )
    # Where the search stopped short or at a bound, some of the score is the fit's own.
    score = score - fit.optimum.point.gradient @ root[: len(fit.values)] @ mimicked
    eigenvalues, axes = np.linalg.eigh(information - np.transpose(mimicked) @ mimicked)
    return _Regression(
        key, columns, axes, np.maximum(eigenvalues, 0), score @ axes, mimicked @ axes
    )


def _scored(fit: Linearisation, found: _Regression, odds: float, size: float) -> Score:
    shifts = -fit.mimicking.root @ found.mimicked
    largest = -found.score / (found.information + 1)
    whitened = inflated = largest**2 @ (found.information + 1) + 1e-300
    leftovers = {}
    for r, rows in found.columns.rows.items():
        comparison, own = fit.comparisons[r], list(fit.objective.terms[r].indices)
        refitted = (shifts[own] @ largest * fit.sizes[own]) @ comparison.noise.jacobian[: len(own)]
        change = found.axes @ largest @ rows + refitted
        inflation, leftovers[r] = comparison.against_noise(change)
        inflated += (inflation - 1) * (change @ change)
    inflation = max(inflated / whitened, 1e-12)

    information, score = found.information / inflation, found.score / inflation
    variances = 1 / (information + (size * SIZES) ** -2)
    # Student's t in place of the normal distribution, as the noise is itself estimated.
    gains = _FREEDOM * np.log1p(np.sum(score**2 * variances, axis=1) / _FREEDOM)
    evidence = (gains - np.log1p(information * (size * SIZES) ** 2).sum(axis=1)) / 2
    weights, means = special.softmax(evidence), -score * variances
    mean = weights @ means
    scatter = np.hstack([np.diag(np.sqrt(weights @ variances)), (means - mean).T * weights**0.5])
    log_odds = float(special.logsumexp(evidence) + np.log(odds / len(SIZES)))
    regression = found.axes @ means[0], np.sqrt(found.axes**2 @ variances[0])
    return Score(log_odds, shifts @ mean, shifts @ scatter, found.key, *regression, leftovers)


def best_of(
    fit: Linearisation,
    variants: Iterable[tuple[Any, Columns]],
    tries: float | None = None,
    odds: float = PRIOR_ODDS,
    size: float = 1.0,
) -> Score | None:
    """The score of the likeliest of some variants, each with its key.

    `tries` is how many independent ones were searched, if that is not their number. `odds` are
    those on any of them beforehand, and `size` is that of a large coefficient.
    """
    found = [_regression(fit, key, x) for key, x in variants if x.is_finite]
    best_by_size = {len(x.score): x for x in sorted(found, key=lambda x: x.gain)}
    scores = [_scored(fit, x, odds / (tries or len(found)), size) for x in best_by_size.values()]
    return max(scores, key=lambda score: score.log_odds, default=None)
