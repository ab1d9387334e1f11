"""A vessel that changes within a record, or between its legs or decays.

If her stiffness does, the answer is of the end. If a decay is only disturbed, it is of the start.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.scoring import PRIOR_ODDS, SURE, best_of
from identification.estimates.estimates import Estimates
from identification.likelihood.base import STRAINED, STRUCTURED
from identification.likelihood.comparison import Columns, Comparison
from identification.problem.setup import Setup
from identification.summary import Finding
from identification.wording import with_unit

# The shares of each part at which a step is looked for, and at which a slope may begin.
_STEPS, _SLOPES = np.linspace(0.05, 0.95, 37), np.array([0, 0.4, 0.7])
# The least that lies on either side of a step, in periods.
_LEAST_PERIODS = 3
# A large change of the stiffness, as a share of it.
_LARGE = 0.3
# A smaller change of the period is within what another heading does to a real hull's reading.
_NOTABLE = 0.025
# The odds that a vessel which has just changed goes on changing.
_GOES_ON = 1.0
# On a hint, a log's last so many periods are fitted alone, and take their turn by these log odds.
_LATE_PERIODS, _HUNCH = 60, 7.0
# Chance moves the mean period of so many by a quarter of this share.
_OTHER_PERIOD = 0.1


class _Event(NamedTuple):
    """It happens at `time`. She is as she was up to `before`, and as she ends from `after`."""

    time: float
    before: float
    after: float


def _of_one_part(part: Comparison) -> Iterator[tuple[_Event, Columns]]:
    path, period = part.path() or {}, part.periods["roll"]
    ts, (start, end) = path["time"], part.record.ts[[0, -1]]
    times, margin = start + (end - start) * _STEPS, (end - start) * (_STEPS[1] - _STEPS[0])
    times = times[np.minimum(times - start, end - times) > _LEAST_PERIODS * period]
    onsets = start + (end - start) * _SLOPES
    events = [_Event(x, x - margin - period / 2, x + margin) for x in times.tolist()]
    events += [_Event(x, x, end - (end - x) / 3.3) for x in onsets.tolist()]
    slopes = np.minimum((end - ts) / (end - onsets[:, None]), 1)
    shares = _LARGE * np.vstack([ts < times[:, None], slopes])
    stiffness = part.beyond_hardening(part.by_stiffness(shares))
    yield from ((event, stiffness.picked([i])) for i, event in enumerate(events))
    if not part.trial.is_free_motion:
        return
    # With a push, another damping and another heel, as when she is touched or brought to a stop.
    r, omega, reach = part.trial.number, 2 * np.pi / period, np.abs(path["roll"]).max()
    for i in range(0, len(times), 2):
        is_later, x = ts >= times[i], (ts - times[i]) * omega
        pushes = np.exp(-(x**2)) * [1 + 0 * x, x] * reach
        moments = [*pushes, is_later * reach / 10, is_later * path["roll_rate"] / omega / 10]
        rows = part.beyond_hardening(
            part.by_roll_moment(_LARGE * omega**2 * np.array(moments))
        ).rows[r]
        event = events[i]._replace(before=events[i].before - margin, after=times[i] + 2 * margin)
        yield event, Columns({r: np.vstack([stiffness.rows[r][i], rows])})


def _variants(parts: Sequence[Comparison]) -> Iterator[tuple[_Event, Columns]]:
    """The stiffness is another before each event. The parameters then stand for what follows."""
    earlier = {}
    for part in parts:
        if earlier:
            yield _Event(*[float(part.record.ts[0])] * 3), Columns(dict(earlier))
        for event, columns in _of_one_part(part):
            count = len(columns.rows[part.trial.number])
            rows = {r: np.pad(x, ((0, count - 1), (0, 0))) for r, x in earlier.items()}
            yield event, columns._replace(rows=rows | columns.rows)
        earlier[part.trial.number] = _LARGE * part.stiffness_column[None]


def _after(first: int, time: float, setup: Setup) -> Setup:
    """With only what follows this time, of the file whose first part this is."""
    parts = [x for x in setup.records if x is setup.records[first] or x.part_of == first]
    later = [x.between(max(time, x.window[0]), x.window[1]) for x in parts if x.ts[-1] > time]
    return setup.with_parts(first, [replace(x, has_changed=True) for x in later])


def _before(r: int, time: float, setup: Setup) -> Setup:
    return setup.with_record(r, setup.records[r].between(setup.records[r].window[0], time))


def _periods(r: int, *fits: Estimates) -> list[Any]:
    return [x.derived_of(r)["roll_period"] for x in fits]


def _is_confirmed(r: int, log_odds: float | None, whole: Estimates, later: Estimates) -> bool:
    """A part that shows no period may hold the change, if the score is for one or its own fit is
    far from the whole's. With no score, the whole has no period to compare."""
    (before, after), part = _periods(r, whole, later), later.fit.comparisons[r]
    c, is_likely = part.record.channels.index("roll"), log_odds is not None and log_odds > 0
    if not after.std or part.is_far_off(c):
        return is_likely
    moved = abs(after.value - before.value) / max(2.5 * after.std, _NOTABLE * before.value)
    if part.lacks_resonance(c):
        return is_likely or (log_odds is not None and moved > 3)
    # In time, a slight change puts the phase far out, and the part after it fits closely.
    misfit, left = (x.fit.comparisons[r].noise.structured[c] for x in (whole, later))
    is_mended = not part.trial.hidden_swing() and misfit > max(STRUCTURED, 10 * left)
    return log_odds is None or moved > 1 or bool(is_mended)


def _late(part: Comparison) -> float:
    """When its last periods begin."""
    return float(part.record.ts[-1]) - _LATE_PERIODS * part.periods["roll"]


def _hunch(part: Comparison, log_odds: float) -> float | None:
    """In a log, two periods in turn look like any other cause of two peaks, so a likely change
    goes first. A hull that has left the waves' reach hardly rolls, and the score then hardly sees
    it. So the roll's own mean period is looked at too, and any misfit is a hint."""
    path = part.path() or {}
    is_hidden, misfit = part.trial.hidden_swing(), part.noise.structured.max()
    if log_odds > SURE / 2 and (is_hidden or misfit > STRUCTURED):
        return np.inf
    if not is_hidden:
        return None
    if (is_late := path["time"] > _late(part)).mean() > 0.5:
        return None
    before, after = (
        path["roll"][x].std() / path["roll_rate"][x].std() for x in (~is_late, is_late)
    )
    if abs(np.log(after / before)) > _OTHER_PERIOD:
        return np.inf
    return _HUNCH if part.strain > STRAINED or misfit > STRUCTURED / 2 else None


def _odds_after(r: int, most: float, whole: Estimates, later: Estimates) -> float:
    """A change of the sea can mislead the score, and cannot mislead a fit of what follows."""
    before, after = _periods(r, whole, later)
    return min(((after.value - before.value) / (after.std or np.inf)) ** 2 / 2 - 2, most)


def _measured(r: int, whole: Estimates, later: Estimates) -> str:
    name = "gmt" if "gmt" in whole.fit.setup.trials[r].free else "roll_period"
    found = [(x.derived_of(r) | x.owned_by(None) | x.owned_by(r))[name] for x in (whole, later)]
    overall, after = (with_unit(x) if x.interval else "unknown" for x in found)
    return f": {name} is {overall} over the whole, and {after} after. Only what follows is fitted"


def _guessed(estimates: Estimates, parts: Sequence[Comparison]) -> float | None:
    """The time of a change that has put the phase so far out that no score can find it."""
    if not any(x.bends_the_fit and x.is_far_off(x.record.channels.index("roll")) for x in parts):
        return None
    if len(parts) > 1:
        return float(parts[-1].record.ts[0])
    is_alone = len(estimates.fit.comparisons) == 1 and not parts[0].trial.is_free_motion
    return float(np.quantile(parts[0].record.ts, 0.55)) if is_alone else None


def _proposal(estimates: Estimates, parts: Sequence[Comparison]) -> Proposal | None:
    fit, first, records = estimates.fit, parts[0], tuple(x.trial.number for x in parts)
    odds = _GOES_ON if first.record.has_changed else PRIOR_ODDS
    if not (score := best_of(fit, _variants(parts), 5 * len(parts), odds)):
        return None
    event, r, guess = score.key, records[0], _guessed(estimates, parts)
    is_touch = len(score.coefficients) > 1 and _LARGE * abs(score.coefficients[0]) < _NOTABLE
    if is_touch and not (guess and score.log_odds < 0):
        part = next(x for x in parts if x.record.ts[-1] > event.time)
        cause = (
            f"In {part.record.name}, the hull is touched or stopped at about {event.time:,.0f} s"
        )
        cut = partial(_before, part.trial.number, event.before)
        return Proposal("not_free", cause, (part.trial.number,), score, cut)
    if guess:
        event = _Event(guess, guess, guess)
    if (hunch := _hunch(parts[-1], score.log_odds)) and score.log_odds < 0:
        event = _Event(*[_late(parts[-1])] * 3)
    return Proposal(
        "changed",
        f"In {first.file}, the roll period changes from about {event.time:,.0f} s",
        records,
        None if guess else score,
        partial(_after, r if first.record.part_of is None else first.record.part_of, event.after),
        partial(_is_confirmed, r, None if guess else score.log_odds),
        odds_after=None if first.record.has_changed else partial(_odds_after, r, score.log_odds),
        measured=partial(_measured, r, estimates),
        is_near=False,
        hunch=hunch,
    )


class Change(AbstractAlternative):
    findings: ClassVar = {
        "changed": Finding(
            "The roll period changes within a record, or between its legs or decays",
            "Fit each part with its own `window`, or follow it with `diffsea monitor`.",
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        for parts in estimates.fit.rolling():
            period = estimates.by_record[parts[0].trial.number].get("roll_period")
            if period and period.spread.std and (proposal := _proposal(estimates, parts)):
                yield proposal
