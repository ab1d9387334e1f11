"""Answers that no such vessel can have. Each is withheld, and its likely slip is named."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from diffsea import AbstractVessel, InputError
from diffsea.base.conventions import GRAVITY
from identification.inference.amendments import withhold
from identification.inference.estimates import Estimates
from identification.records.measurement import Measurement
from identification.summary import Notice, RecordSummary

# A period this many times the guessed one, or as many times shorter, is another vessel's: its GM
# would be some fifty times off.
_OTHER_VESSEL = 7.0
# A first guess of GM is taken to be good to a factor of two, and so that of a period to its root.
_GUESSED_TO = math.log(2) / 2
# Quadratic damping over inertia, in 1/rad, is about 0.05 for a bare tanker and 0.3 for a workboat.
# At this, a roll of ten degrees would lose three quarters of its size in one cycle.
_MOST_DRAG = 3.0
# Measured seas are under 1/15 (DNV-RP-C205, 3.5.4), and waves break at 1/7 of their length.
_STEEPEST_SEA = 1 / 10
# The most that a hull magnifies the sea's heave or slope, at a damping ratio of 0.01.
_MOST_GAIN = 50
_TIME_SLIPS = {
    1e3: ("milliseconds", "ms"),
    1e6: ("microseconds", "us"),
    1e9: ("nanoseconds", "ns"),
    1 / 60: ("minutes", "min"),
    1 / 3600: ("hours", "h"),
}


def _greatest_gm(vessel: AbstractVessel, mode: str) -> float:
    """KM, if all the waterplane lay at its edges. With no outline, that of a very flat barge."""
    with suppress(InputError):
        length, breadth, draught, _ = map(float, vessel.outline())
        return (breadth if mode == "roll" else length) ** 2 / (4 * draught) + 2 * draught
    gyradius = float(vessel.total_inertia(mode) / vessel.value("mass")) ** 0.5
    return gyradius * (15 if mode == "roll" else 50)


def _alias(record: Measurement, period: float, guess: float) -> str | None:
    """Even samples of a free motion cannot tell a frequency from its images about their rate."""
    step = float(np.median(np.diff(record.ts)))
    if not record.is_decay or step < min(guess, period) / 4:
        return None
    rates = np.arange(min(math.ceil(2 * step / guess), 1000) + 2) / step
    images = np.abs(np.concatenate([rates - 1 / period, rates + 1 / period]))
    images = images[(np.abs(images * period - 1) > 1e-9) & (images > 0)]
    distances = np.abs(np.log(images * guess))
    if distances.min() > max(abs(math.log(period / guess)), _GUESSED_TO):
        return None
    return (
        f"samples {step:.3g} s apart cannot tell a period of {period:.3g} s from its alias, "
        f"{1 / images[distances.argmin()]:.3g} s. Sample at least four times a period."
    )


def _fault(estimates: Estimates, r: int, mode: str) -> tuple[str, str] | None:
    """The code and the words for what cannot be true of one mode in one record."""
    likelihood, quantities = estimates.fit.likelihoods[r], estimates.quantities[r]
    vessel, period = likelihood.vessel, quantities[f"{mode}_period"].value
    guess, judged = float(vessel.natural_period(mode)), estimates.derived_of(r)
    is_answered = judged[f"{mode}_period"].interval is not None
    found = f"the {mode} period comes out at {period:.4g} s, where your values give {guess:.3g} s"
    for factor, (word, unit) in _TIME_SLIPS.items() if likelihood.knows_phases else ():
        if 1 / 3 < period / guess / factor < 3 and (likelihood.measurement.is_decay or is_answered):
            remedy = f'Is the time in {word}? Set units = {{ time = "{unit}" }}.'
            return "implausible", f"{found}. {remedy}"
    if alias := _alias(likelihood.measurement, period, guess):
        return "aliased", alias
    # What the record leaves open is no answer, and so cannot be a wrong one.
    if not is_answered:
        return None

    height = {"roll": "gmt", "pitch": "gml"}.get(mode, "")
    if height in quantities:
        gm, most = quantities[height].value, _greatest_gm(vessel, mode)
        if gm > max(most, 2 * float(vessel.value(height))):
            return "implausible", (
                f"{height} comes out at {gm:.3g} m, and a hull of this size has under {most:.2g} "
                "m. Check the units of the time and the angles, the mass and the inertia."
            )
    if not 1 / _OTHER_VESSEL < period / guess < _OTHER_VESSEL:
        advice = "Check the units and the scale. If it is right, give a nearer first guess."
        return "implausible", f"{found}. {advice}"
    drag = judged.get("roll_drag_coefficient") if mode == "roll" else None
    if drag and drag.interval and drag.interval[0] > _MOST_DRAG:
        return "implausible", (
            f"the quadratic damping comes out at {drag.value:.3g} times the inertia, which is more "
            "than any hull has. Is the roll in radians, under a unit of degrees?"
        )
    return None


def implausible(estimates: Estimates) -> Iterator[Notice]:
    """Withhold each such mode's estimates, in every record: a joint fit is bent as a whole."""
    fitted, seen = estimates.fit.objective.fitted, set()
    for r in fitted:
        record = estimates.fit.likelihoods[r].measurement
        for mode in record.channels:
            period = estimates.by_record[r].get(f"{mode}_period")
            if period and mode not in seen and (fault := _fault(estimates, r, mode)):
                seen.add(mode)
                names = withhold(estimates, [mode], fitted, fault[0])
                message = f"In {record.name}, {fault[1]} The estimates of {mode} are withheld."
                yield Notice(code=fault[0], message=message, parameters=names)


def without_resonance(estimates: Estimates) -> Iterator[Notice]:
    """Withhold a fitted period, and what goes with it, unless some record shows that resonance."""
    fit, lacking = estimates.fit, {}
    for r in fit.objective.fitted:
        comparison, causes = fit.comparisons[r], {}
        for c, mode in enumerate(comparison.record.channels):
            period = estimates.derived_of(r).get(f"{mode}_period")
            if period and period.std:
                cause = comparison.lacks_resonance(c, period.value)
                causes.setdefault(mode, []).append(cause and f"{period.value:.3g} s: {cause}")
        for mode, own in causes.items():
            if all(own):
                lacking.setdefault(mode, {})[r] = own[0]
    for mode, causes in lacking.items():
        shown = [r for r in fit.objective.fitted if mode in fit.comparisons[r].record.channels]
        # Where another record shows the resonance, only a record's own period is in doubt.
        records = [
            r for r in causes if len(causes) == len(shown) or _has_its_own(estimates, r, mode)
        ]
        if records and (names := withhold(estimates, [mode], records, "no_resonance")):
            record = fit.comparisons[records[0]].record
            yield Notice(
                code="no_resonance",
                message=f"From {record.window[0]:.6g} to {record.window[1]:.6g} s, {record.name} "
                f"shows no resonance of {mode} at {causes[records[0]]}. The estimates of {mode} "
                "are withheld. Make a decay test, or record in waves nearer the natural period.",
                parameters=names,
            )


def _has_its_own(estimates: Estimates, r: int, mode: str) -> bool:
    own = estimates.fit.unknowns.of_record(estimates.fit.problem.trials[r].owner).values()
    return bool(estimates.by_record[r][f"{mode}_period"].gradient[list(own)].any())


def impossible_sea(estimates: Estimates, r: int, summary: RecordSummary) -> Notice | None:
    """The warning, if a record's estimated sea cannot be, or cannot have moved the hull so."""
    if (sea := summary.estimated_sea) is None:
        return None
    comparison, omega = estimates.fit.comparisons[r], 2 * np.pi / sea.tp
    record, slope = comparison.record, sea.hs * omega**2 / GRAVITY
    gains = [
        4 * x.variance**0.5 / omega**order / (sea.hs if mode == "heave" else slope)
        for mode, order, x in zip(record.channels, record.orders, comparison.channels, strict=True)
        if not x.is_silent
    ]
    if slope / (2 * np.pi) > _STEEPEST_SEA:
        cause = "is past breaking"
    elif sea.tp < 2 * np.median(np.diff(record.ts)):
        cause = "is shorter than the samples can show"
    elif max(gains, default=np.inf) > _MOST_GAIN:
        cause = "does not account for the motion"
    else:
        return None
    return Notice(
        code="implausible_sea",
        message=f"The sea that best fits {record.name} {cause}, and is withheld. The record is "
        "too slight or too slowly sampled to show the waves.",
    )
