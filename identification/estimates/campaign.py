"""What a tank reports of each condition: the roll's period and damping, in the forms it is used."""

import numpy as np

from diffsea import InputError
from diffsea.base import GRAVITY
from diffsea.vessels import Quantity
from identification.estimates.estimates import Estimates
from identification.records.peaks import decrement
from identification.summary import Condition, EquivalentDamping, Estimate, RecordSummary

_OF_THE_HULL = ("roll_period", "gmt", "roll_damping_ratio", "roll_drag_coefficient")
_OF_THE_HULL += ("roll_linear_damping", "roll_quadratic_damping")
# Over the damping ratio, and over the quadratic damping per inertia: equal energy lost in a cycle.
_P, _Q = 2 * np.pi, 8 / 3 * np.pi / 180
# The same makes quadratic damping a damping ratio of this, times d / I and the amplitude.
_QUADRATIC_AS_LINEAR = 4 / (3 * np.pi)


def equivalent_damping(
    estimates: Estimates, r: int, mode: str, amplitudes: np.ndarray
) -> EquivalentDamping:
    """One record's damping ratio against amplitude, with its 95% band."""
    comparison = estimates.fit.comparisons[r]
    columns = estimates.fit.columns[r]
    name = f"{mode}_damping_ratio"
    quadratic = comparison.quantities.get(f"{mode}_drag_coefficient", Quantity(0.0, {}))
    ratios = comparison.numbers[name] + _QUADRATIC_AS_LINEAR * quadratic.value * amplitudes
    growth = _QUADRATIC_AS_LINEAR * estimates.gradient_of(quadratic, columns)
    at_rest = estimates.fit.gradient({columns[name]: 1.0})
    widths = [estimates.spread(at_rest + a * growth).half_width for a in amplitudes]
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
    }


def conditions(estimates: Estimates, records: list[RecordSummary]) -> list[Condition]:
    """One for each named condition, and for each other file that holds a roll decay."""
    found = []
    for key, numbers in _groups(estimates, records).items():
        first = estimates.fit.setup.trials[numbers[0]].owner
        first = first if first in numbers else numbers[0]
        hull = _of_the_hull(estimates, first)
        own = decrement([peaks for r in numbers if (peaks := records[r].peaks)])
        forms = {"fitted_p": ("roll_damping_ratio", _P), "fitted_q": ("roll_drag_coefficient", _Q)}
        for name, (source, factor) in (forms | _without_dimensions(estimates, first)).items():
            unit = "1/deg" if name == "fitted_q" else ""
            own[name] = hull[source].times(factor).model_copy(update={"unit": unit})
        del hull["roll_drag_coefficient"]
        name = key if isinstance(key, str) else records[first].file
        found.append(Condition(name=name, records=numbers, estimates=hull | own))
    return found
