"""A load that is in doubt far from the roll resonance, so that only the band about it counts."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.kinds.other_optimum import moved_by
from identification.alternatives.scoring import Score
from identification.estimates.estimates import Estimates, spread_of
from identification.search.covariance import Evidence, Posterior, stacked
from identification.summary import Finding


class NarrowBand(AbstractAlternative):
    findings: ClassVar = {
        "band_dependent": Finding(
            "The frequencies near the roll resonance alone give another answer",
            "The model of the load is in doubt further out. Add a record on another heading.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        """By one Gauss-Newton step from the optimum, without the other residuals."""
        fit, count = estimates.fit, len(estimates.fit.values)
        bands = {r: x for r in fit.fitted if (x := fit.comparisons[r].near_resonance()) is not None}
        if not bands:
            return
        evidence = list(fit.evidence)
        gradient = np.pad(fit.optimum.point.gradient, (0, len(fit.fixed)))
        for r, band in bands.items():
            noise, columns = fit.comparisons[r].noise, evidence[r].columns
            evidence[r] = Evidence.of(
                noise._replace(jacobian=noise.jacobian * band), columns, fit.sizes[columns]
            )
            gradient[columns] -= noise.jacobian @ (noise.residuals * ~band) * fit.sizes[columns]
        free = np.flatnonzero(~fit.at_bound[:count])
        narrow = Posterior(evidence, stacked(evidence, len(fit.sizes)), fit.prior_weights, free)
        shift = -narrow.response(gradient)
        judged = [x for x in estimates.parameters.values() if x.estimate.std]
        widths = [x.spread.half_width for x in judged]
        if fit.setup.hull_error:
            # KG rests on the sizes far from the resonance, so without those it moves by chance.
            widths = [spread_of(fit, narrow, x.gradient).half_width for x in judged]
        moves = np.abs([x.gradient @ shift for x in judged]) / widths
        furthest = moves.max(initial=0)
        # It is as likely as not once it moves an estimate out of its interval.
        score = Score(float(2 * (furthest**2 - 1)) - (furthest < 1) * 2, shift)
        words, names = moved_by(estimates, shift)
        cause = f"The frequencies near the roll resonance alone give {words}"
        yield Proposal("band_dependent", cause, score=score, parameters=names)
