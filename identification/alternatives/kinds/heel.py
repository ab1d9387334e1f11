"""A list or a loll, which bends the restoring moment to one side.

A mean angle may be the sensor's own zero, and a rate has none. So the heel is weighed by that bend,
which for wall sides is `1.5 BM tan(heel)` for each rad of roll.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import special

from diffsea import AbstractVessel
from diffsea.base import GRAVITY
from diffsea.vessels import righting_moment
from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.roll_moment import RollMoment
from identification.alternatives.scoring import SIZES, SURE, Score, best_of
from identification.case import Prior
from identification.estimates.estimates import Estimates
from identification.likelihood.comparison import Comparison
from identification.likelihood.heel import Heel
from identification.problem.heel import can_heel, heeled, metacentric_radius
from identification.summary import Finding

_HEELS = np.radians(np.linspace(-40, 40, 321))
# Beforehand, a vessel lies within about a degree of upright, or one in twenty within about ten. An
# inclinometer's zero is right to a degree, or in one of ten is anywhere.
_UPRIGHT, _HEELED, _ASKEW = np.radians(1), np.radians(10), np.radians(10)
_SHARE_HEELED, _SHARE_ASKEW = 0.05, 0.1
# A smaller heel in rad is left to the upright alternatives.
_LEAST = np.radians(2)
# A bend is measured to about this share at best.
_MEASURED_TO = 0.1


class _Bend(RollMoment):
    names: ClassVar = ("bend", "hardening")

    def shapes(self, now: Any) -> list[Any]:
        return [-((now["roll"] / self.reach) ** power) for power in (2, 3)]


def _log_density(x: Any, std: Any) -> np.ndarray:
    return -0.5 * (x / std) ** 2 - np.log(std)


def _mixture(x: np.ndarray, share: float, std: float) -> np.ndarray:
    """A density that is mostly narrow, and for this share has this standard deviation."""
    return (1 - share) * np.exp(_log_density(x, _UPRIGHT)) + share * np.exp(_log_density(x, std))


def _beforehand(part: Comparison) -> np.ndarray:
    """The relative chance of each of the heels, given any mean angle."""
    chances, kinds = _mixture(_HEELS, _SHARE_HEELED, _HEELED), part.likelihood.kinds
    if ("roll", 0) not in kinds:
        return chances
    zeros = np.nanmean(part.record.values[:, kinds.index(("roll", 0))]) - _HEELS
    return chances * (_mixture(zeros, _SHARE_ASKEW, _ASKEW) + 1e-9)


def _curves(vessel: AbstractVessel, slope: float, swing: float) -> tuple[np.ndarray, ...]:
    """For each BM and heel: its chance, the BM, the bend over the slope, and GM's fall below it.

    A vessel's own curve has one BM. It is taken at the fitted GM, which hardly changes its shape.
    """
    if vessel.can_capsize:
        weight = float(vessel.value("mass")) * GRAVITY
        slopes = np.gradient(np.asarray(righting_moment(vessel, _HEELS)) / weight, _HEELS)[None]
        falls = slopes - float(vessel.value("gmt"))
        return (
            np.ones((1, 1)),
            np.ones((1, 1)),
            np.gradient(slopes, _HEELS, axis=1) / 2 / slope,
            falls,
        )
    prior = metacentric_radius(vessel)
    radii = prior.mean * np.exp(prior.std / prior.mean * (z := np.linspace(-4, 4, 41)[:, None]))
    tangents = np.tan(_HEELS)
    falls = slope * (1 - np.cos(_HEELS)) + 1.5 * radii * (tangents**2 + swing**2)
    bends = (1.5 * radii * tangents / np.cos(_HEELS) ** 3) / slope - tangents / 2
    return special.softmax(-(z**2) / 2), radii, bends, falls


def _mean_and_std(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    mean = float(np.sum(values * weights))
    return mean, float(np.sum((values - mean) ** 2 * weights)) ** 0.5


def _slope(part: Comparison) -> float:
    """That of the GZ curve, in m, as the period shows it."""
    inertia, mass = part.quantities["roll_total_inertia"], part.trial.subject.vessel.value("mass")
    return inertia.value * (2 * np.pi / part.periods["roll"]) ** 2 / (float(mass) * GRAVITY)


def _proposal(estimates: Estimates, parts: Sequence[Comparison]) -> Proposal | None:
    """The score is that of any bend. The heels then take the place of its prior."""
    fit, first, (reach, omega) = estimates.fit, parts[0], RollMoment.scales(parts)
    if not (score := best_of(fit, [(None, _Bend(reach, omega).columns(parts))], odds=1.0)):
        return None
    vessel, swing = first.fitted_vessel(), first.trial.hidden_swing()
    slope = _slope(first)
    by_radius, radii, bends, falls = _curves(vessel, slope, swing or 0)
    bend, std, by_heel = score.coefficients[0] / reach, score.stds[0] / reach, _beforehand(first)
    is_heeled = np.abs(_HEELS) > _LEAST
    logs = _log_density(bend - bends, np.hypot(std, _MEASURED_TO * bends))
    logs += np.log(by_radius * by_heel * is_heeled / by_heel[~is_heeled].sum() + 1e-300)
    of_any_bend = np.logaddexp.reduce(
        _log_density(bend, np.hypot(std, SIZES.ravel() / reach))
    ) - np.log(len(SIZES))
    log_odds = float(score.log_odds + np.logaddexp.reduce(logs, None) - of_any_bend)

    weights, records = special.softmax(logs), tuple(x.trial.number for x in parts)
    heel, radius, fall = (_mean_and_std(x, weights) for x in (np.abs(_HEELS), radii, falls / slope))
    side, shift = np.sign(np.sum(weights * _HEELS)) or 1, fit.shift_by_stiffness(records)
    # A fit in time sees the bend for itself, and needs no prior that rests on it.
    is_read = ("roll", 0) in first.likelihood.kinds and heel[1] < 2 * _UPRIGHT
    extension = Heel(side * heel[0], heel[1] if swing else _UPRIGHT if is_read else _HEELED, swing)
    prior = Prior(mean=radius[0], std=radius[1] + 1e-9) if swing else None
    return Proposal(
        "heeled",
        f"In {first.file}, the vessel rolls about a heel, where she is stiffer than upright",
        records,
        replace(score, log_odds=log_odds, shift=fall[0] * shift, root=fall[1] * shift[:, None]),
        partial(heeled, records=records, heel=extension, radius=prior),
        measured=partial(_measured, records[0]),
        is_near=False,
    )


def _wandering(estimates: Estimates, part: Comparison) -> Proposal:
    """A heel that changes, as when a lolling vessel flops over, has no steady bend."""
    roll = part.record.channel(part.likelihood.kinds.index(("roll", 0)))[1]
    square = max(roll.var() - 1.2 * (part.trial.hidden_swing() or 0) ** 2, 0)
    fall = 1.5 * metacentric_radius(part.trial.subject.vessel).mean * square / _slope(part)
    score = Score(SURE, fall * estimates.fit.shift_by_stiffness([part.trial.number]))
    return Proposal("heeled", f"In {part.record.name}, the heel changes", score=score)


def _measured(r: int, estimates: Estimates) -> str:
    degrees = abs(np.degrees(estimates.fit.comparisons[r].numbers["heel"]))
    return f". The heel is about {degrees:.0f} degrees, and GM is the upright one"


class SteadyHeel(AbstractAlternative):
    findings: ClassVar = {
        "heeled": Finding(
            "The vessel rolls about a list or a loll, where her period misses her upright GM",
            'Give the true heel as `heel_deg`; and her BM, with restoring = "wall_sided".',
        )
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        for parts in estimates.fit.rolling():
            first = parts[0]
            is_known = (
                first.record.options.heel_deg is not None or first.likelihood.function.retuning
            )
            # The model may have a heel of its own, by its curve or by a force.
            is_known = is_known or abs(np.median((first.path() or {})["roll"])) > _LEAST
            is_open = not is_known and can_heel(first.trial.subject.vessel)
            if is_open and (proposal := _proposal(estimates, parts)):
                yield proposal
            if is_open and first.trial.hidden_swing() and ("roll", 0) in first.likelihood.kinds:
                yield _wandering(estimates, first)
