"""Another optimum of the same model: from another start, or with the records weighed otherwise."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy import special

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.scoring import SURE, Score
from identification.estimates.estimates import Estimates
from identification.summary import Finding
from identification.wording import listed

# An optimum that is this far behind in the loss is as likely as not. By a likelihood ratio test it
# is rejected at 0.5%, which is a tenth of what a 95% interval leaves out.
_EVEN = special.chdtri(1, 0.005) / 2


def moved_by(estimates: Estimates, shift: np.ndarray) -> tuple[str, tuple[str, ...]]:
    """The parameters that a shift moves furthest for their intervals: their values then, in words,
    and their names."""
    judged = {i: x for i, x in estimates.parameters.items() if x.spread.std}
    moves = {i: abs(x.gradient @ shift) / x.spread.half_width for i, x in judged.items()}
    moved = [i for i, move in moves.items() if move >= min(1, max(moves.values()))]
    unknowns = estimates.fit.unknowns
    values = estimates.fit.values + (shift * estimates.fit.sizes)[: len(estimates.fit.values)]
    words = listed([f"{unknowns[i].label} = {values[i]:.3g}" for i in moved] or ["other values"])
    return words, tuple(unknowns[i].name for i in moved)


class OtherOptimum(AbstractAlternative):
    findings: ClassVar = {
        "ambiguous": Finding(
            "Another optimum fits almost as well",
            "A peak of the waves may be passing for the resonance. Record heave too, or add a "
            "decay or a record on another heading.",
        ),
        "records_disagree": Finding(
            "No one set of constants suits all the runs",
            "Keep the runs near the frequencies that matter.",
        ),
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        fit, optimum = estimates.fit, estimates.fit.optimum
        inflation = np.median(np.hstack(list(optimum.inflations.values())))
        others = [
            (
                "ambiguous",
                "The records are explained almost as well by",
                u,
                2 * (_EVEN - behind / inflation),
            )
            for u, behind in zip(optimum.others, optimum.behind, strict=True)
            if np.isfinite(behind)
        ]
        if (optimum.apart != optimum.u)[fit.objective.space.is_asked].any():
            words = "If the runs that move least count as much as the others, the fit gives"
            others.append(("records_disagree", words, optimum.apart, SURE))
        for code, cause, u, log_odds in others:
            words, names = moved_by(estimates, shift := fit.shift_to(u))
            yield Proposal(
                code, f"{cause} {words}", score=Score(float(log_odds), shift), parameters=names
            )
