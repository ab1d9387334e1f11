"""A fixed damping coefficient that would decide the inertia or GM.

A coefficient with a unit, unlike a ratio, sets the scale of a mode's inertia.
"""

from collections.abc import Iterator
from typing import ClassVar

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.estimates.estimates import Estimates, spread_of
from identification.summary import Finding


class FixedDamping(AbstractAlternative):
    findings: ClassVar = {
        "damping_freed": Finding(
            "A fixed damping coefficient would have decided GM, and was fitted",
            "If it was measured, give it a prior.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        fit, options = estimates.fit, estimates.fit.setup.options
        given = {column: fit.fixed[column] for column in estimates.fixed_damping}
        columns = [c for c, x in given.items() if x.value and estimates.descriptions[x.name].froude]
        names = list({given[c].name: None for c in columns if given[c].name not in options.names})
        solid = [
            x for i, x in estimates.parameters.items() if estimates.is_solid(fit.unknowns[i].name)
        ]
        if not (names and solid):
            return
        pinned, loose = fit.posterior_with((), False), fit.posterior_with(columns, False)
        stds = [
            [spread_of(fit, p, x.gradient).std for p in (pinned, loose)]
            for x in solid
            if x.estimate.std
        ]
        if any(freed > 2 * fixed for fixed, freed in stds):
            yield Proposal(
                "damping_freed",
                f"{' and '.join(names)} was fitted although it is given as fixed: a fixed value "
                "would have decided the inertia or GM, with a tight interval, right or not",
                enlarged=lambda setup: setup.with_options(free=[*options.free, *names]),
                is_required=True,
                parameters=tuple(names),
            )
