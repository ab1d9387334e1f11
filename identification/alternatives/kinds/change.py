"""A roll period that changes within a record, or between its legs or decays, as when GM does."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.scoring import best_of
from identification.estimates.estimates import Estimates
from identification.likelihood.comparison import Columns, Comparison
from identification.problem.setup import Setup
from identification.summary import Finding
from identification.wording import with_unit

# The shares of each part at which a change is looked for, and the least that follows it in periods.
_SHARES, _LEAST_PERIODS = np.linspace(0.1, 0.9, 17), 3
# A large change of the stiffness, as a share of it.
_LARGE = 0.3
# A smaller change of the period is within what another heading does to a real hull's reading.
_NOTABLE = 0.025


def _variants(comparisons: list[Comparison]) -> Iterator[tuple[float, Columns]]:
    """The stiffness is another before each time. The parameters then stand for what follows it."""
    earlier = {}
    for comparison in comparisons:
        r, (start, end) = comparison.trial.number, comparison.record.ts[[0, -1]]
        if earlier:
            yield float(start), Columns(dict(earlier))
        times = start + (end - start) * _SHARES
        times = times[
            np.minimum(times - start, end - times) > _LEAST_PERIODS * comparison.periods["roll"]
        ]
        found = comparison.by_stiffness(lambda ts, times=times: _LARGE * (ts < times[:, None]))
        for i, time in enumerate(times.tolist()):
            one = found.picked([i])
            yield time, one._replace(rows=earlier | one.rows)
        earlier[r] = _LARGE * comparison.stiffness_column[None]


def _after(first: int, time: float, setup: Setup) -> Setup:
    """With only what follows this time, of the file whose first part this is."""
    parts = [x for x in setup.records if x is setup.records[first] or x.part_of == first]
    later = [
        x if x.ts[0] >= time else x.between(time, x.window[1]) for x in parts if x.ts[-1] > time
    ]
    return setup.with_parts(first, later)


def _roll_period(estimates: Estimates, r: int) -> Any:
    return estimates.derived_of(r)["roll_period"]


def _is_confirmed(r: int, is_scored: bool, whole: Estimates, later: Estimates) -> bool:
    """A part that fixes no period may hold the change. After a mere guess, it shows nothing."""
    before, after = _roll_period(whole, r), _roll_period(later, r)
    comparison = later.fit.comparisons[r]
    if not after.std or comparison.is_far_off(comparison.record.channels.index("roll")):
        return is_scored
    return abs(after.value - before.value) > max(2.5 * after.std, _NOTABLE * before.value)


def _measured(r: int, whole: Estimates, later: Estimates) -> str:
    name = "gmt" if "gmt" in whole.fit.setup.trials[r].free else "roll_period"
    found = [(x.derived_of(r) | x.owned_by(None) | x.owned_by(r))[name] for x in (whole, later)]
    overall, after = (with_unit(x) if x.interval else "unknown" for x in found)
    return f": {name} is {overall} over the whole, and {after} after. Only what follows is fitted"


class Change(AbstractAlternative):
    findings: ClassVar = {
        "changed": Finding(
            "The roll period changes within a record, or between its legs or decays",
            "Fit each part with its own `window`, or follow it with `diffsea monitor`.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        fit, files = estimates.fit, {}
        for r in fit.fitted:
            record, period = fit.comparisons[r].record, estimates.by_record[r].get("roll_period")
            if period and period.spread.std:
                files.setdefault(r if record.part_of is None else record.part_of, []).append(
                    fit.comparisons[r]
                )
        for r, comparisons in files.items():
            if not (score := best_of(fit, _variants(comparisons), 5 * len(comparisons))):
                continue
            first, time = comparisons[0], score.key
            is_lost = len(fit.comparisons) == 1 and first.is_far_off(
                first.record.channels.index("roll")
            )
            if is_guess := is_lost and first.bends_the_fit and not first.trial.is_free_motion:
                time = float(np.mean(first.record.window))
            # The time is known to the step between those that were tried.
            step = (
                0
                if any(time == x.record.ts[0] for x in comparisons)
                else first.duration * _SHARES[0] / 2
            )
            name = first.record.name.removesuffix(f", {first.record.part}")
            yield Proposal(
                "changed",
                f"In {name}, the roll period changes at about {time:,.0f} s",
                tuple(x.trial.number for x in comparisons),
                None if is_guess else score,
                partial(_after, r, time + step),
                partial(_is_confirmed, r, not is_guess),
                measured=partial(_measured, r, estimates),
                is_near=False,
            )
