"""The loss of a fit: the likelihood of the records, and the priors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from identification.model import Focus, Term
from identification.problem import Problem


@dataclass
class Point:
    """The loss with its derivatives by `u`, and each record's part, by the record's number."""

    loss: float
    gradient: np.ndarray
    curvature: np.ndarray
    terms: dict[int, Term]

    @property
    def structured(self) -> float:
        """The worst channel's misfit beyond chance."""
        return max(share for term in self.terms.values() for share in term.structured())

    @property
    def nrmse(self) -> list[float]:
        return [error for term in self.terms.values() for error in term.nrmse]


def evaluate(
    problem: Problem,
    u: np.ndarray,
    focus: Mapping[int, Focus],
    inflations: Mapping[int, Sequence[float]],
) -> Point:
    """The negative log posterior, given the records that `focus` has."""
    unknowns = problem.unknowns
    values, sizes = unknowns.values(u), unknowns.sizes(u)
    mean, weight = unknowns.priors
    loss = 0.5 * np.sum(((values - mean) * weight) ** 2)
    gradient, curvature, terms = (values - mean) * weight**2, np.diag(weight**2), {}
    with np.errstate(all="ignore"):
        for r, part in focus.items():
            terms[r] = term = problem.models[r].term(values, inflations.get(r), part)
            loss += term.loss
            gradient[term.places] += term.gradient
            curvature[np.ix_(term.places, term.places)] += term.curvature
    if not (np.isfinite(loss) and np.isfinite(curvature).all()):
        return Point(np.inf, gradient, curvature, terms)
    return Point(float(loss), gradient * sizes, curvature * np.outer(sizes, sizes), terms)
