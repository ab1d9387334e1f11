"""A calibration at another draught. The hull's errors, which all records share, carry over only in
part."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.scoring import SURE, Score
from identification.estimates.estimates import Estimates
from identification.search.covariance import stacked
from identification.summary import Finding

# The part of each error that is a database's own, over its prior's standard deviation.
_OWN = 0.7


class OtherDraught(AbstractAlternative):
    findings: ClassVar = {
        "other_draught": Finding(
            "Records with different databases share the hull's errors only in part",
            "Calibrate near the draught at which she sails.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        fit, setup, by_database = estimates.fit, estimates.fit.setup, {}
        for r in (r for r in fit.fitted if setup.trials[r].hull_error):
            database = str(setup.records[r].options.vessel.get("database"))
            by_database.setdefault(database, []).append(fit.evidence[r])
        if len(by_database) < 2:
            return
        errors = [i for name, i in setup.index_of(None).items() if name in setup.vessel.errors]
        shifts = []
        for evidence in by_database.values():
            rows = stacked(evidence, len(fit.sizes))
            own = rows[:, errors] * _OWN / fit.prior_weights[errors]
            shifts.append(fit.posterior.response(rows.T @ own))
        score = Score(SURE, 0 * fit.sizes, np.hstack(shifts))
        cause = "At another draught, the hull's errors are only partly the same"
        yield Proposal("other_draught", cause, score=score)
