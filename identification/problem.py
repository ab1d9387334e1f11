"""Setting a fit up: which numbers are unknown, and which record sees which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from diffsea import AbstractVessel, InputError, limits
from diffsea.conventions import MODES
from diffsea.errors import located
from diffsea.models import PARAMETERS, build_vessel, check_model, has_database
from diffsea.parameter import ALTERNATIVES, overlay
from identification.case import FitOptions, Freed, Prior
from identification.model import RecordModel
from identification.records.measurement import Measurement
from identification.spectral.model import SpectralModel
from identification.temporal.model import TimeModel
from identification.unknowns import Unknown, Unknowns

MOST_UNKNOWNS = 3000
# Roll alone would otherwise be explained as well by an overdamped hull in a peaked sea.
_HULL_LIKE = {"roll_damping_ratio": (0.0, 0.2)}


@dataclass(frozen=True)
class Problem:
    """The shared vessel at its first guess, the unknowns, and a model for each record."""

    vessel: AbstractVessel
    options: FitOptions
    unknowns: Unknowns
    models: tuple[RecordModel, ...]

    @property
    def fitted(self) -> list[int]:
        """The numbers of the records that are not held out for validation."""
        return [r for r, m in enumerate(self.models) if not m.measurement.options.is_held_out]

    @property
    def guess(self) -> np.ndarray:
        """The `u` of the first guesses."""
        return self.unknowns.coordinates(np.array([x.start for x in self.unknowns]))


def first_guess(
    values: Mapping[str, Any], freed: Freed, lenders: Sequence[Freed] = ()
) -> AbstractVessel:
    """The vessel of `values`, with a first guess for each free parameter that has none.

    That is the mean of its prior, or else its default, or else zero where that is allowed. The
    parameters that `lenders` free are only guessed where the vessel would be incomplete.
    """
    values = dict(values)
    check_model(dict.fromkeys(name for x in (freed, *lenders) for name in x.names) | values)
    for owner in () if has_database(values) else (freed, *lenders):
        for name in owner.names:
            pair = next((pair for pair in ALTERNATIVES if name in pair), (name,))
            if values.keys() & set(pair) or name in ("waterplane_area", "excitation_depth"):
                continue
            description = PARAMETERS[name]
            if name in owner.priors:
                values[name] = owner.priors[name].mean
            elif description.sign == "positive" and description.default is None:
                raise InputError(f"{name} is free, but has no default. Give it a first guess.")
            else:
                values[name] = description.default or 0.0
    vessel = build_vessel(values)
    return vessel.replace(**{name: float(vessel.value(name)) for name in freed.names})


def _parameter(
    vessel: AbstractVessel, name: str, record: int | None, prior: Prior | None, options: FitOptions
) -> Unknown:
    sign, start = vessel.descriptions[name].sign, float(vessel.value(name))
    scale = 1e-6 * start if sign == "positive" else float(vessel.small_change(name))
    least = {"positive": scale, "non-negative": 1e-9 * scale, "any": -np.inf}[sign]
    lower, upper = options.bounds.get(name, (-np.inf, np.inf))
    if upper <= least:
        raise InputError(f"the bounds of {name} leave it no positive value. Widen them.")
    if prior is not None and prior.mean > least:
        start = prior.mean
    lower = max(lower, least)
    return Unknown(name, record, float(np.clip(start, lower, upper)), scale, lower, upper, prior)


def set_up(vessel: AbstractVessel, records: Sequence[Measurement], options: FitOptions) -> Problem:
    """The problem of fitting `vessel`, which holds a first guess for each free parameter."""
    free_anywhere = {*options.names, *(name for r in records for name in r.options.names)}
    if not free_anywhere:
        raise InputError('nothing is free. List what to fit, as in free = ["gmt"] under [fit].')
    if all(record.options.is_held_out for record in records):
        raise InputError("every record has validate = true, so none is left to fit.")
    if idle := options.bounds.keys() - free_anywhere:
        raise InputError(f"{idle.pop()} has bounds, but is not free. Add it to `free`.")

    is_alone = all(r.options.sea == "unknown" and r.modes == ("roll",) for r in records)
    if is_alone and "roll_damping_ratio" in free_anywhere - options.priors.keys():
        options = options.model_copy(update={"bounds": _HULL_LIKE | options.bounds})

    unknowns = [_parameter(vessel, n, None, options.priors.get(n), options) for n in options.names]
    models = []
    for index, record in enumerate(records):
        own, changes = record.options, record.options.vessel
        with located(record.name):
            values = overlay(vessel.settings(), changes)
            whole = first_guess(values, own) if changes or own.names else vessel
            own_vessel = whole.reduced_to(record.modes)
            shared = {
                name: place
                for place, name in enumerate(options.names)
                if name not in changes and name not in own.names
            }
            first = len(unknowns)
            unknowns += [_parameter(whole, n, index, own.priors.get(n), options) for n in own.names]
            places = shared | {x.name: first + i for i, x in enumerate(unknowns[first:])}
            unseen = vessel.descriptions.keys() - own_vessel.given().keys()
            places = {name: place for name, place in places.items() if name not in unseen}
            if lacking := set(record.modes) - set(own_vessel.modes):
                raise InputError(f"a sensor there feels {lacking.pop()} too. Give its parameters.")
            if own.is_spectral and not set(record.modes) <= set(MODES):
                raise InputError(
                    "a spectral record takes heave, roll and pitch. Name them in `columns`."
                )
            if own.is_spectral:
                models.append(SpectralModel(record, own_vessel, index, places))
            else:
                models.append(TimeModel(record, own_vessel, index))
            models[-1].place(places, len(unknowns))
            unknowns += models[-1].nuisances
        limits.refuse_past(MOST_UNKNOWNS, len(unknowns), "unknowns", "Fit fewer records at once.")
    return Problem(vessel, options, Unknowns(unknowns), tuple(models))
