"""A hull whose loads are further from its database's than they were trusted to be."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy import special

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.estimates.estimates import Estimates
from identification.summary import Finding

_MOST = 0.5
# Chance may make the fitted errors look so large in one hull of a hundred.
_FALSE_ALARM = 0.01


class HullError(AbstractAlternative):
    findings: ClassVar = {
        "hull_error": Finding(
            "The hull's loads were further off than they were trusted to be",
            "Check the hull, its draught and the sensor. Bilge keels and a skeg add loads that a "
            "panel method lacks.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        """Each error counts as far as the records have taken it over from its prior."""
        fit, setup = estimates.fit, estimates.fit.setup
        if not setup.hull_error or setup.hull_error >= _MOST:
            return
        indices = [i for name, i in setup.index_of(None).items() if name in setup.vessel.errors]
        variances = np.sum(fit.posterior.root[indices] ** 2, axis=1)
        freedom = max(float(np.sum(1 - variances * fit.prior_weights[indices] ** 2)), 1)
        chi_square = float(np.sum(fit.objective.space.prior_residuals(fit.values)[indices] ** 2))
        if chi_square > special.chdtri(freedom, _FALSE_ALARM):
            error = min(setup.hull_error * (chi_square / freedom) ** 0.5, _MOST)
            yield Proposal(
                "hull_error",
                "The hull's loads differ from the database's by more than they were trusted to, "
                f"so they are trusted to {error:.0%} instead",
                enlarged=lambda setup: setup.with_options(hull_error=error),
                is_required=True,
            )
