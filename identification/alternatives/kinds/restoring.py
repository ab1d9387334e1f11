"""A restoring moment that is not linear, as of a wall-sided hull with little GM."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import equinox as eqx
import numpy as np

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.roll_moment import RollMoment
from identification.alternatives.scoring import best_of
from identification.estimates.estimates import Estimates
from identification.problem.setup import Setup
from identification.summary import Finding

CUBIC = "roll_cubic_stiffness"


class Powers(RollMoment):
    """Of the heel."""

    powers: tuple[int, ...] = eqx.field(static=True)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"hardening_{power}" for power in self.powers)

    def shapes(self, now: Any) -> list[Any]:
        return [-((now["roll"] / self.reach) ** power) for power in self.powers]


def _enlarged(r: int, terms: Powers, frees_key: bool, setup: Setup) -> Setup:
    """The vessel's own cubic stiffness is fitted, where it has one."""
    if frees_key:
        setup = setup.with_options(free=[*setup.options.free, CUBIC])
        terms = replace(terms, powers=terms.powers[1:])
    return setup.extended(r, terms) if terms.powers else setup


def _measured(r: int, reach: float, estimates: Estimates) -> str:
    numbers = estimates.fit.comparisons[r].numbers
    extra = numbers.get(CUBIC, 0) * reach**2
    extra += sum(x for name, x in numbers.items() if name.startswith("hardening_"))
    side = "more" if extra > 0 else "less"
    return f": at {np.degrees(reach):.0f} degrees it is {abs(extra):.0%} {side} than GM gives"


class Restoring(AbstractAlternative):
    findings: ClassVar = {
        "nonlinear_restoring": Finding(
            "The restoring moment is not linear", "Use a gentler stretch."
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        for r, reach, omega in RollMoment.scales(estimates):
            comparison = estimates.fit.comparisons[r]
            trial, record = comparison.trial, comparison.record
            has = {"hardening_3" if name == CUBIC else name for name in trial.free}
            lacking = [p for p in (3, 5) if f"hardening_{p}" not in {*has, *comparison.numbers}]
            variants = [Powers(reach, omega, tuple(lacking[: n + 1])) for n in range(len(lacking))]
            score = best_of(estimates.fit, [(x, x.columns(comparison)) for x in variants])
            if not score:
                continue
            # A decay that the model misses by far is most often this one's doing.
            is_far_off = trial.is_free_motion and comparison.is_far_off(
                record.channels.index("roll")
            )
            terms = variants[-1] if is_far_off else score.key
            frees_key = (
                3 in terms.powers
                and CUBIC in comparison.numbers
                and CUBIC not in record.options.vessel
            )
            yield Proposal(
                "nonlinear_restoring",
                f"In {record.name}, the restoring moment is nonlinear",
                (r,),
                None if is_far_off else score,
                partial(_enlarged, r, terms, frees_key),
                measured=partial(_measured, r, reach),
                remedy=f"Free {CUBIC} in the case." * frees_key,
                redefines=(CUBIC,),
            )
