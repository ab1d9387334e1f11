"""What a tank reports of each condition: the roll's period and damping, in the forms it is used."""

import numpy as np

from diffsea import InputError
from diffsea.base import GRAVITY
from diffsea.vessels import Quantity
from identification.estimates.estimates import Estimates
from identification.records.peaks import TERMS, decrement
from identification.summary import Condition, EquivalentDamping, Estimate, Peaks, RecordSummary

_OF_THE_HULL = ("roll_period", "gmt", "roll_damping_ratio", "roll_drag_coefficient")
_OF_THE_HULL += ("roll_linear_damping", "roll_quadratic_damping")
_OF_THE_HULL += ("roll_cubic_damping", "roll_cubic_coefficient")
# The damping ratio that loses as much energy in a cycle is the sum of these factors, times their
# coefficients, times rising powers of the amplitude in rad.
_AS_LINEAR = {
    "damping_ratio": 1.0,
    "drag_coefficient": 4 / (3 * np.pi),
    "cubic_coefficient": 3 * np.pi / 4,
}


def equivalent_damping(
    estimates: Estimates, r: int, mode: str, amplitudes: np.ndarray
) -> EquivalentDamping:
    """One record's damping ratio against amplitude, with its 95% band."""
    comparison = estimates.fit.comparisons[r]
    columns = estimates.fit.columns[r]
    ratio = f"{mode}_damping_ratio"
    known = comparison.quantities | {ratio: Quantity(comparison.numbers[ratio], {ratio: 1.0})}
    terms = [known.get(f"{mode}_{name}", Quantity(0.0, {})) for name in _AS_LINEAR]
    shares = np.vander(amplitudes, len(terms), increasing=True) * list(_AS_LINEAR.values())
    ratios = shares @ [x.value for x in terms]
    gradients = shares @ [estimates.gradient_of(x, columns) for x in terms]
    widths = [estimates.spread(gradient).half_width for gradient in gradients]
    pairs = list(zip(ratios.tolist(), widths, strict=True))
    return EquivalentDamping(
        amplitude=amplitudes.tolist(),
        ratio=ratios.tolist(),
        low=[max(ratio - width, 0) if width < 1 else None for ratio, width in pairs],
        high=[ratio + width if width < 1 else None for ratio, width in pairs],
    )


def _groups(estimates: Estimates, records: list[RecordSummary]) -> dict[str | int, list[int]]:
    """The roll decays by condition, or else by file."""
    groups: dict[str | int, list[int]] = {}
    for trial, record in zip(estimates.fit.setup.trials, records, strict=True):
        if trial.is_free_motion and "roll" in trial.measurement.channels:
            groups.setdefault(record.condition or trial.owner, []).append(trial.number)
    return groups


def _of_the_hull(estimates: Estimates, r: int) -> dict[str, Estimate]:
    """As one record has them: fitted, following from what was fitted, or fixed."""
    fit, comparison = estimates.fit, estimates.fit.comparisons[r]
    values = {name: x.value for name, x in comparison.quantities.items()} | comparison.numbers
    fitted = estimates.derived_of(r) | {
        name: estimates.parameters[column].estimate
        for name, column in fit.columns[r].items()
        if column in estimates.parameters
    }

    def fixed(name: str) -> Estimate:
        value, unit = float(values[name]), estimates.descriptions[name].unit
        return Estimate(value=value, std=0, interval=(value, value), unit=unit, status="identified")

    known = (name for name in _OF_THE_HULL if name in fitted or name in values)
    return {name: fitted.get(name) or fixed(name) for name in known}


def _without_dimensions(estimates: Estimates, r: int) -> dict[str, tuple[str, float]]:
    """Himeno's forms, by what they are a multiple of. They need the mass and the breadth."""
    vessel = estimates.fit.setup.trials[r].subject.vessel
    try:
        mass, breadth = (float(vessel.value(name)) for name in ("mass", "breadth"))
    except InputError:
        return {}
    inertia, time = mass * breadth**2, np.sqrt(breadth / (2 * GRAVITY))
    return {
        "linear_damping_nondimensional": ("roll_linear_damping", float(time / inertia)),
        "quadratic_damping_nondimensional": ("roll_quadratic_damping", 1 / inertia),
        "cubic_damping_nondimensional": ("roll_cubic_damping", float(1 / (time * inertia))),
    }


def peaks_of(runs: list[RecordSummary]) -> list[Peaks]:
    """Those that count for one condition. A run that is held out has no say beside others."""
    fitted = [run for run in runs if not run.validation]
    return [run.peaks for run in fitted or runs if run.peaks]


def conditions(estimates: Estimates, records: list[RecordSummary]) -> list[Condition]:
    """One for each named condition, and for each other file that holds a roll decay."""
    found = []
    for key, numbers in _groups(estimates, records).items():
        first = estimates.fit.setup.trials[numbers[0]].owner
        first = first if first in numbers else numbers[0]
        hull = _of_the_hull(estimates, first)
        runs = [records[r] for r in numbers]
        cubic = hull.get("roll_cubic_damping")
        own = decrement(peaks_of(runs), bool(cubic and (cubic.value or cubic.std != 0)))
        forms = {
            f"fitted_{term}": (f"roll_{name}", 2 * np.pi * factor * np.radians(1) ** power)
            for power, (term, (name, factor)) in enumerate(
                zip(TERMS, _AS_LINEAR.items(), strict=True)
            )
        }
        for name, (source, factor) in (forms | _without_dimensions(estimates, first)).items():
            if source in hull:
                unit = TERMS.get(name.removeprefix("fitted_"), "")
                own[name] = hull[source].times(factor).model_copy(update={"unit": unit})
        hull = {name: x for name, x in hull.items() if not name.endswith("_coefficient")}
        name = key if isinstance(key, str) else records[first].file
        found.append(Condition(name=name, records=numbers, estimates=hull | own))
    return found
