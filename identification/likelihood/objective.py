"""The loss of a fit: the likelihood of the records, and the priors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diffsea.base import limits
from diffsea.base.errors import located
from identification.likelihood.base import AbstractLikelihood, Term
from identification.likelihood.function import Focus
from identification.likelihood.spectral.likelihood import SpectralLikelihood
from identification.likelihood.temporal.likelihood import TemporalLikelihood
from identification.problem.setup import Problem
from identification.problem.unknowns import Unknowns

MOST_UNKNOWNS = 3000
_KINDS = (TemporalLikelihood, SpectralLikelihood)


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


@dataclass(frozen=True)
class Objective:
    """A problem with a likelihood for each record. The unknowns are the parameters, and then the
    records' nuisance parameters."""

    problem: Problem
    unknowns: Unknowns
    likelihoods: tuple[AbstractLikelihood, ...]

    @staticmethod
    def of(problem: Problem) -> "Objective":
        unknowns, likelihoods = list(problem.parameters), []
        for trial in problem.trials:
            with located(trial.measurement.name):
                kind = next(x for x in _KINDS if trial.measurement.options.sea in x.seas)
                likelihoods.append(kind(trial, len(unknowns), problem.method.solver))
            unknowns += likelihoods[-1].nuisances
            fix = "Fit fewer records at once."
            limits.refuse_past(MOST_UNKNOWNS, len(unknowns), "unknowns", fix)
        return Objective(problem, Unknowns(unknowns), tuple(likelihoods))

    @property
    def fitted(self) -> list[int]:
        """The numbers of the records that are not held out for validation."""
        return [x.number for x in self.likelihoods if not x.measurement.options.is_held_out]

    def __call__(
        self, u: np.ndarray, focus: Mapping[int, Focus], inflations: Mapping[int, Sequence[float]]
    ) -> Point:
        """The negative log posterior, given the records that `focus` has."""
        values, sizes = self.unknowns.values(u), self.unknowns.sizes(u)
        mean, weight = self.unknowns.priors
        loss = 0.5 * np.sum(((values - mean) * weight) ** 2)
        gradient, curvature, terms = (values - mean) * weight**2, np.diag(weight**2), {}
        with np.errstate(all="ignore"):
            for r, part in focus.items():
                terms[r] = term = self.likelihoods[r].term(values, inflations.get(r), part)
                loss += term.loss
                gradient[term.indices] += term.gradient
                curvature[np.ix_(term.indices, term.indices)] += term.curvature
        if not (np.isfinite(loss) and np.isfinite(curvature).all()):
            return Point(np.inf, gradient, curvature, terms)
        return Point(float(loss), gradient * sizes, curvature * np.outer(sizes, sizes), terms)
