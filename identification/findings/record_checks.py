"""What a fit must warn of in its records."""

from collections.abc import Iterator, Sequence

import numpy as np

from identification.estimates.estimates import Estimates
from identification.findings.plausibility import Withholding
from identification.likelihood.base import POOR, STRUCTURED
from identification.likelihood.comparison import Comparison
from identification.summary import Notice
from identification.wording import listed

# Amplitudes in degrees up to which restoring is near enough linear, and in roll cubic.
_LINEAR, _CUBIC = {"roll": 15, "pitch": 10}, 30


def check_records(estimates: Estimates) -> Iterator[Notice]:
    """Those that withhold nothing."""
    yield from _mismatches(estimates.fit.comparisons)
    for comparison in estimates.fit.comparisons:
        for check in (_weak, _short, _large):
            yield from check(comparison)
        yield from comparison.notices()


def _mismatches(comparisons: Sequence[Comparison]) -> Iterator[Notice]:
    """One warning for all the records that have the same remedy."""
    by_remedy: dict[str, list[str]] = {}
    for x in comparisons:
        shares, remedy = zip(x.record.labels, x.noise.structured, strict=True), x.remedy
        if x.trial.subject.vessel.load_time_constant is not None and not x.trial.is_free_motion:
            remedy += ' A real hull usually needs excitation = "relative_motion".'
        if left := [f"{share:.0%} of {label}" for label, share in shares if share > STRUCTURED]:
            by_remedy.setdefault(remedy, []).append(f"{listed(left)} in {x.record.name}")
    for remedy, findings in by_remedy.items():
        cause = (
            f"Some motion is left over that is not noise: {'; '.join(findings)}. The intervals "
            "are wider for it."
        )
        yield Notice(code="model_mismatch", cause=cause, remedy=remedy)


def poor_fits(estimates: Estimates) -> Iterator[Withholding]:
    """A mode that the model does not describe.

    Runs that share all their parameters are judged together, by their share of the motion.
    """
    groups: dict[tuple, list[tuple]] = {}
    comparisons, fitted = estimates.fit.comparisons, estimates.fit.fitted
    for r, x in enumerate(comparisons):
        options = x.record.options
        is_apart = not x.bends_the_fit or options.is_held_out or options.names or options.vessel
        for c in np.flatnonzero(~x.noise.is_silent):
            key = *x.likelihood.kinds[c], r if is_apart else options.sea
            groups.setdefault(key, []).append(
                (r, x.noise.structured[c], x.samples[c] * x.variances[c])
            )
    for (mode, *_), members in groups.items():
        records, shares, energies = zip(*members, strict=True)
        if np.average(np.square(shares), weights=energies) > POOR**2:
            names = listed(comparisons[r].record.name for r in records)
            notice = Notice(
                code="poor_fit", cause=f"The model does not describe {mode} in {names}."
            )
            has_a_say = records[0] in fitted and comparisons[records[0]].bends_the_fit
            yield Withholding(notice, [mode] * has_a_say, fitted)


def _weak(comparison: Comparison) -> Iterator[Notice]:
    for c, mode in enumerate(comparison.record.channels):
        if (is_silent := comparison.noise.is_silent[c]) or comparison.is_weak(c):
            outcome = "nothing is concluded from it" if is_silent else "little can be learnt of it"
            yield Notice(
                code="weak_excitation",
                cause=f"In {comparison.record.name}, the {mode} that the model explains hardly "
                f"stands out from the noise, so {outcome}.",
                remedy=f"{comparison.excitation_remedy(mode)}, or check the sensor.",
                parameters=[f"{mode}_period"],
            )


def _short(comparison: Comparison) -> Iterator[Notice]:
    record, vessel = comparison.record, comparison.trial.subject.vessel
    period = max(map(comparison.period, range(len(record.channels))))
    if comparison.noise.is_silent.any():
        # Where the record does not fix a period, the fit's value is mere chance.
        period = max(float(vessel.natural_period(mode)) for mode in vessel.oscillating_modes)
    if comparison.duration < (enough := comparison.enough_periods * period):
        yield Notice(
            code="short_record",
            cause=f"{record.name} lasts {comparison.duration / period:.0f} natural periods, which "
            "is too few for sure intervals.",
            remedy=f"Record at least {enough:,.0f} s.",
        )


def _large(comparison: Comparison) -> Iterator[Notice]:
    record, trial = comparison.record, comparison.trial
    for c, mode in enumerate(record.channels):
        if mode == "roll" and trial.subject.vessel.can_capsize:
            continue
        is_cubic = mode == "roll" and comparison.numbers.get("roll_cubic_stiffness") != 0
        values, degrees = record.channel(c)[1], np.degrees(comparison.as_motion(c))
        if degrees * comparison.swing(c) > (_CUBIC if is_cubic else _LINEAR.get(mode, np.inf)):
            largest = degrees * np.abs(values - np.median(values)).max()
            remedy = "Set `restoring`, free roll_cubic_stiffness, or use a gentler stretch."
            yield Notice(
                code="large_angles",
                cause=f"In {record.name}, {mode} reaches {largest:.0f} degrees, which is past the "
                "range of the model's restoring.",
                remedy=remedy * (mode == "roll" and not is_cubic),
            )
