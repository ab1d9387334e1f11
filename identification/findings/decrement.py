"""What a tank's reader must be told of a decrement: that it bends, or that the fit's is another."""

from collections.abc import Iterator

import numpy as np

from identification.estimates.campaign import peaks_of
from identification.records.peaks import TERMS, decrement
from identification.summary import Condition, Estimate, Notice, Peaks, Summary
from identification.wording import listed

# A term matters once it is this share of the loss: r by its bow at the largest amplitude, and a gap
# in any at the mean one. Neighbouring cycles share peaks, so r must be twice its half-width too.
_MATTERS = 0.05


def _loss(terms: dict[str, Estimate], prefix: str, amplitude: float) -> float:
    values = [terms[prefix + name].value for name in TERMS if prefix + name in terms]
    return float(np.polynomial.polynomial.polyval(amplitude, values))


def _bend(condition: Condition, runs: list[Peaks], amplitudes: np.ndarray) -> Iterator[Notice]:
    curve, most = decrement(runs, is_curved=True), amplitudes.max()
    if "r" in condition.estimates or not (r := curve.get("r")):
        return
    if r.value > max(4 * (r.std or 0), 4 * _MATTERS * _loss(curve, "", most) / most**2):
        cause = (
            f"In {condition.name}, the decrement is convex, so a line and a quadratic damping hold "
            f"only near {amplitudes.mean():.2g} degrees. The peaks give "
            f"p = {curve['p'].value:.3g}, q = {curve['q'].value:.2g} and r = {r.value:.2g}. "
            "The same misfit can pass for waves or a slack tank."
        )
        yield Notice(code="convex_decrement", cause=cause, parameters=["roll_quadratic_damping"])


def _difference(condition: Condition, amplitude: float, radiates: bool) -> Iterator[Notice]:
    terms, differing = condition.estimates, []
    for power, name in enumerate(name for name in TERMS if name in terms):
        peaks, fitted = terms[name], terms[f"fitted_{name}"]
        gap = abs(peaks.value - fitted.value) * bool(fitted.interval)
        if gap > max(
            2 * (peaks.std or 0), _MATTERS * _loss(terms, "", amplitude) / amplitude**power
        ):
            differing.append(f"{name} = {peaks.value:.3g} against {round(fitted.value, 8):.3g}")
    if differing:
        losses = [f"{_loss(terms, prefix, amplitude):.3g}" for prefix in ("", "fitted_")]
        why = "The fit's leaves out the database's wave damping"
        why = why if radiates else "They weigh the large and the small cycles differently"
        cause = (
            f"In {condition.name}, the peaks and the fit give {listed(differing)}. {why}. At "
            f"{amplitude:.2g} degrees their whole losses are {listed(losses)}."
        )
        yield Notice(code="two_decrements", cause=cause)


def decrement_notices(summary: Summary, radiates: bool) -> Iterator[Notice]:
    """If the vessel `radiates`, its fitted damping is only what comes on top of that."""
    for condition in (x for x in summary.conditions if "p" in x.estimates):
        if condition.estimates["roll_period"].interval:
            runs = peaks_of([summary.records[r] for r in condition.records])
            amplitudes = np.degrees([a for run in runs for a in run.amplitude])
            yield from _bend(condition, runs, amplitudes)
            yield from _difference(condition, float(amplitudes.mean()), radiates)
