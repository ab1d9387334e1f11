"""A learned load that is really the hull's.

A network can mimic the hull's stiffness and damping, and its ridge prior then decides how the load
is shared. That prior is no knowledge of the hull, so the intervals also allow for the hull as it
would be fitted with no such force.
"""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.scoring import SURE, Score
from identification.estimates.estimates import Estimates
from identification.search.covariance import Posterior
from identification.summary import Finding


class LearnedForce(AbstractAlternative):
    findings: ClassVar = {
        "learned_force": Finding(
            "A force with free arrays can mimic a free parameter of the hull",
            "Fix that parameter, or let the force read less.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        fit, space = estimates.fit, estimates.fit.objective.space
        is_array = space.is_asked & ~space.is_parameter
        # The load is linear in the arrays that are held to zero, and so vanishes with them.
        scales = np.flatnonzero(is_array & (space.mean == 0))
        if not len(scales):
            return
        load = fit.rows[:, scales] @ (fit.values / fit.sizes[: len(fit.values)])[scales]
        alone = Posterior(fit.evidence, fit.rows, fit.prior_weights, np.flatnonzero(~is_array))
        shift, shares = alone.response(load @ fit.rows), np.zeros(len(fit.sizes))
        for index, judged in estimates.parameters.items():
            shares[index] = judged.spread.prior_share
        cause = "The learned load may hold some of what belongs to the hull"
        yield Proposal("learned_force", cause, score=Score(SURE, shift * shares))
