"""A cause that none of the others has found, in a decay that the model misses by much.

Nothing drives a decay, so its misfit is the hull's own. A restoring moment that is wrong by some
share leaves about twice that share of the motion over.
"""

from collections.abc import Iterator
from typing import ClassVar

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.scoring import SURE, Score
from identification.estimates.estimates import Estimates
from identification.likelihood.base import STRUCTURED
from identification.summary import Finding


class Unexplained(AbstractAlternative):
    findings: ClassVar = {
        "unexplained": Finding(
            "No larger model explains a decay's misfit",
            "Check for lines, slack tanks and waves, and repeat it.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        for r, decay in estimates.fit.free_motions():
            shares = zip(decay.record.channels, decay.noise.structured, strict=True)
            if (share := max((x for mode, x in shares if mode == "roll"), default=0)) > STRUCTURED:
                score = Score(SURE, share / 2 * estimates.fit.shift_by_stiffness([r]))
                cause = f"In {decay.record.name}, a load that is not known acts on the roll"
                yield Proposal("unexplained", cause, score=score)
