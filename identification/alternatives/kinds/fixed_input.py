"""Another value of a fixed input. The user's value stands, and the intervals hold both."""

from collections.abc import Iterator
from typing import ClassVar

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.scoring import best_of
from identification.estimates.estimates import Estimates
from identification.likelihood.base import WAVE_AMPLITUDE
from identification.likelihood.comparison import Columns
from identification.summary import Finding

# A large error of an input, over its size.
_LARGE = 0.3
# Where another input explains a record about as well, the damping is the one that was guessed.
_PREFERRED = 3.0


class FixedInput(AbstractAlternative):
    findings: ClassVar = {
        "disputed_input": Finding(
            "Another value of a fixed input would fit much better",
            "Check it, or free it in the fit.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        fit, variants = estimates.fit, {True: [], False: []}
        for column, given in fit.fixed.items():
            users = [r for r in fit.fitted if fit.columns[r].get(given.name) == column]
            rows = {
                r: fit.comparisons[r].column(given.name)[None] * _LARGE * fit.sizes[column]
                for r in users
            }
            # The restoring has its own alternative.
            if rows and given.name != "roll_cubic_stiffness":
                variants[column in estimates.fixed_damping].append((given, Columns(rows)))
        damping, other = (best_of(fit, variants[x], len(fit.fixed)) for x in (True, False))
        is_damping = damping and (not other or damping.log_odds > other.log_odds - _PREFERRED)
        # An input that no record disputes is taken as exact, and the estimates say so.
        if (score := damping if is_damping else other) and score.log_odds > 0:
            yield Proposal(
                "disputed_input",
                f"The record disagrees with the fixed {score.key.label}: another value would fit "
                "better, and move the estimates",
                tuple(score.leftovers),
                score,
                remedy="Check it." * (score.key.name == WAVE_AMPLITUDE),
                parameters=(score.key.name,),
            )
