"""Surge, sway and yaw that no motion of this hull gives, as with a wrong sign, unit or place.

A sensor's height that the record disputes is found from the record. Else heave, roll and pitch can
do without them, and give a wider interval.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.kinds import hull_error
from identification.estimates.estimates import Estimates
from identification.estimates.linearisation import Linearisation
from identification.likelihood.base import STRUCTURED
from identification.problem.setup import Setup
from identification.summary import Finding
from identification.wording import listed

# In standard deviations; and the least share of a height's variance that counts as shown.
_DISPUTED, _LEAST_SHOWN = 3.0, 1e-4


def _without(records: list[int], setup: Setup) -> Setup:
    own = [x.only(x.is_vertical) if r in records else x for r, x in enumerate(setup.records)]
    return setup.changed(records=own)


def _unheld(records: list[int], setup: Setup) -> Setup:
    changes = {"height_error": float(setup.vessel.value("breadth")) / 2}
    own = [
        replace(x, options=x.options.model_copy(update=changes)) if r in records else x
        for r, x in enumerate(setup.records)
    ]
    return setup.changed(records=own)


def _disputed_heights(fit: Linearisation) -> Iterator[Proposal]:
    """By how far the records alone would put each from its prior, over the doubt in both."""
    misses = fit.objective.space.prior_residuals(fit.values)
    for i in fit.setup.heights:
        shown = 1 - np.sum(fit.posterior.root[i] ** 2) * fit.prior_weights[i] ** 2
        if misses[i] ** 2 > _DISPUTED**2 * max(shown, _LEAST_SHOWN):
            records = [r for r, seen in enumerate(fit.setup.indices) if i in seen]
            yield Proposal(
                "disputed_height",
                f"The record disagrees with {fit.unknowns[i].name} = {fit.unknowns[i].start:g} m, "
                "so that height is fitted",
                enlarged=partial(_unheld, records),
                is_required=True,
                measured=partial(_found, fit.unknowns[i].name, records[0]),
            )


def _found(name: str, r: int, estimates: Estimates) -> str:
    return f": it comes out at {estimates.fit.comparisons[r].numbers[name]:.3g} m"


class Horizontal(AbstractAlternative):
    findings: ClassVar = {
        "disputed_height": Finding(
            "The record puts the sensor at another height than was given",
            "Check the height, and that it is over the keel.",
        ),
        "horizontal_left_out": Finding(
            "Surge, sway or yaw cannot be used, and is left out",
            "Check every channel's sign and unit, and the sensor's place. With a phone, check "
            "forward_axis.",
        ),
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        fit = estimates.fit
        yield from _disputed_heights(fit)
        # A skeg or rough lines misfit too. Heave, roll and pitch are then as far off, and cannot
        # show it. So the hull's error is raised first, and stays so.
        if fit.optimum.converged and any(hull_error.HullError().propose(estimates)):
            return
        spare = [x for x in fit.comparisons if x.record.options.kind.spare_modes]
        spare = [x for x in spare if not x.record.is_vertical.all()]
        # A wrong sign holds for all the legs of a log.
        files = {x.file for x in spare if x.noise.structured.max() > STRUCTURED}
        if records := [
            x.trial.number for x in spare if x.file in files or not fit.optimum.converged
        ]:
            names = listed(dict.fromkeys(fit.comparisons[r].file for r in records))
            yield Proposal(
                "horizontal_left_out",
                f"In {names}, surge, sway and yaw do not fit with heave, roll and pitch, and are "
                "left out",
                enlarged=partial(_without, records),
                is_required=True,
                is_near=False,
                undoes=("disputed_height",),
            )
