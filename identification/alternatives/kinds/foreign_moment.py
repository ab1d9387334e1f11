"""A roll moment that heave and pitch do not share: gusts, a hunting rudder, or an engine."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.estimates.estimates import Estimates
from identification.likelihood.base import POOR, RESONANT, STRAINED, STRUCTURED
from identification.problem.setup import Setup
from identification.summary import Finding

# A peak is tried before any scored alternative. Gusts take their turn by these log odds.
_OF_A_PEAK, _OF_GUSTS = 1e3, 8.0


def _notched(r: int, band: tuple[float, float], setup: Setup) -> Setup:
    record = setup.records[r]
    return setup.with_record(r, replace(record, notches=(*record.notches, band)))


def _is_mended(r: int, *fits: Estimates) -> bool:
    before, after = (x.fit.comparisons[r] for x in fits)
    misfit, left = (x.noise.structured.max() for x in (before, after))
    # Where so large a misfit has gone, what strain is left may be the hull's own.
    if misfit > POOR and left < STRUCTURED / 3 and after.strain < before.strain:
        return True
    is_close = left < max(STRUCTURED, misfit / 3)
    return bool(is_close and after.strain < max(STRAINED, before.strain / 3))


class ForeignMoment(AbstractAlternative):
    findings: ClassVar = {
        "foreign_moment": Finding(
            "Wind, a rudder or an engine rolls the vessel, and that band is left out",
            "If it is the autopilot, steer by hand.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        for part in (part for parts in estimates.fit.rolling() for part in parts):
            r, bands = part.trial.number, {}
            if band := part.foreign_peak():
                bands[f"every {2 * np.pi / np.mean(band):.3g} s"] = band
            if part.near_resonance() is not None and part.noise.structured.max() > STRUCTURED:
                bands["slowly"] = 0.0, RESONANT[0] * 2 * np.pi / part.periods["roll"]
            for how, band in bands.items() if len(part.record.notches) < 2 else ():
                yield Proposal(
                    "foreign_moment",
                    f"In {part.record.name}, something besides the waves rolls her {how}",
                    (r,),
                    enlarged=partial(_notched, r, band),
                    is_confirmed=partial(_is_mended, r),
                    is_near=False,
                    hunch=_OF_A_PEAK if band[0] else _OF_GUSTS,
                )
