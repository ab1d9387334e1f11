"""A restoring moment that is stiffer to one side: a mooring line, a fender, a chine."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from diffsea.base import namespace_of
from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.roll_moment import RollMoment
from identification.alternatives.scoring import best_of
from identification.estimates.estimates import Estimates
from identification.summary import Finding

# The heels at which it may set in, over the roll's reach.
_KNEES = (-0.3, -0.12, 0.0, 0.12, 0.3, 0.55)


class Spring(RollMoment):
    """It acts beyond the `knee`, on the `side` 1 or -1, or with 0 on both. The hull's own GM is
    that of the side on which it is slack. She may harden too, as most hulls do."""

    names: ClassVar = ("spring", "spring_hardening")
    tuned: ClassVar = {"knee": 0.1}

    side: float
    knee: float

    def shapes(self, now: Any) -> list[Any]:
        xp, roll = namespace_of(now["roll"], self.knee), now["roll"] / self.reach
        sides = [(self.side >= 0, 1), (self.side <= 0, -1)]
        taken_up = sum(acts * x * xp.maximum(x * roll - self.knee, 0) for acts, x in sides)
        return [self.side * xp.maximum(-self.knee, 0) - taken_up, -(roll**3)]


class Kink(AbstractAlternative):
    findings: ClassVar = {
        "kinked_restoring": Finding(
            "The restoring moment has a kink, as a line or a fender gives",
            "Slack the lines, and keep clear of the quay.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        for parts in estimates.fit.rolling():
            scales = RollMoment.scales(parts)
            springs = [Spring(*scales, side, knee) for side in (1.0, -1.0) for knee in _KNEES]
            springs += [Spring(*scales, 0.0, knee) for knee in _KNEES[4:]] * (
                not parts[0].trial.hidden_swing()
            )
            # A spring on one side fits as a negative one on the other does.
            columns = springs[2].columns(parts)
            skew = best_of(estimates.fit, [(None, columns)])
            side = np.sign(skew.coefficients[0]) if skew else 1
            variants = [x for x in springs if x.side in (side, 0)]
            cause = "the restoring moment has a kink, as of a line or a fender. GM is without it"
            yield from RollMoment.proposals(estimates, parts, variants, "kinked_restoring", cause)
