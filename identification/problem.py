"""Setting a fit up: which numbers are unknown, and which record sees which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from diffsea import AbstractVessel, InputError, LocalWaveVessel
from diffsea.errors import located
from diffsea.local_wave import parameters
from identification.case import FitOptions, Freed, Prior
from identification.prediction import STATE_PARTS, RecordModel, state_name
from identification.records.record import Measurement
from identification.unknowns import Unknown, Unknowns


@dataclass(frozen=True)
class Problem:
    """The shared vessel at its first guess, the unknowns, and a model for each record."""

    vessel: AbstractVessel
    options: FitOptions
    unknowns: Unknowns
    models: tuple[RecordModel, ...]


def first_guess(
    values: Mapping[str, Any], freed: Freed, lenders: Sequence[Freed] = ()
) -> LocalWaveVessel:
    """The vessel of `values`, with a first guess for each free parameter that has none.

    That is the mean of its prior, or else its default, or else zero where that is allowed. The
    parameters that `lenders` free are only guessed where the vessel would be incomplete.
    """
    values = dict(values)
    for owner in (freed, *lenders):
        for name in owner.names:
            pair = next((pair for pair in parameters.ALTERNATIVES if name in pair), (name,))
            if values.keys() & set(pair) or name in ("waterplane_area", "excitation_depth"):
                continue
            description = parameters.PARAMETERS[name]
            if name in owner.priors:
                values[name] = owner.priors[name].mean
            elif description.sign == "positive" and description.default is None:
                raise InputError(f"{name} is free, but has no default. Give it a first guess.")
            else:
                values[name] = description.default or 0.0
    vessel = LocalWaveVessel(**values)
    return vessel.replace(**{name: float(vessel.value(name)) for name in freed.names})


def settings_of(vessel: Any) -> dict[str, Any]:
    """A vessel's keys and values, as `[vessel]` would hold them."""
    numbers = {name: float(value) for name, value in vessel.given().items()}
    return numbers | {"sample_level": vessel.sample_level, "excitation": vessel.excitation}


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


def _nuisances(vessel: AbstractVessel, record: Measurement, index: int) -> list[Unknown]:
    """The first state and the offsets, under priors that only keep them from running away."""
    unknowns = []
    inverse_mass = np.diag(vessel.dynamics().inverse_mass)
    inertia = {mode: float(vessel.total_inertia(mode)) for mode in vessel.modes}
    for mode, mobility in zip(vessel.modes, inverse_mass, strict=True):
        # A mode that is coupled to a measured one is taken to hold about as much energy.
        twin = mode if mode in record.channels else "pitch" if mode == "heave" else "heave"
        _, values = record.channel(record.channels.index(twin))
        rest, size = float(np.median(values)), float(np.ptp(values)) / 2
        size *= (inertia[twin] / inertia[mode]) ** 0.5
        omega = 2 * np.pi / float(vessel.natural_period(mode))
        scales = dict(zip(STATE_PARTS, size * omega ** np.arange(3), strict=True))
        scales["load"] /= mobility
        if record.is_decay or vessel.load_time_constant is None:
            del scales["load"]
        for part, scale in scales.items():
            start = values[0] - rest if part == "value" and twin == mode else 0.0
            prior = Prior(mean=0.0, std=float(30 * scale))
            unknowns.append(
                Unknown(
                    state_name(part, mode), index, start, scale, prior=prior, is_parameter=False
                )
            )
        if twin == mode:
            unknowns.append(
                Unknown(state_name("offset", mode), index, rest, size, is_parameter=False)
            )
    return unknowns


def set_up(vessel: LocalWaveVessel, records: Sequence[Measurement], options: FitOptions) -> Problem:
    """The problem of fitting `vessel`, which holds a first guess for each free parameter."""
    free_anywhere = {*options.names, *(name for r in records for name in r.options.names)}
    if not free_anywhere:
        raise InputError('nothing is free. List what to fit, as in free = ["gmt"] under [fit].')
    if idle := options.bounds.keys() - free_anywhere:
        raise InputError(f"{idle.pop()} has bounds, but is not free. Add it to `free`.")

    unknowns = [_parameter(vessel, n, None, options.priors.get(n), options) for n in options.names]
    models = []
    for index, record in enumerate(records):
        own, changes = record.options, record.options.vessel
        with located(record.name):
            values = parameters.overlay(settings_of(vessel), changes)
            whole = first_guess(values, own) if changes or own.names else vessel
            own_vessel = whole.reduced_to(record.channels)
            shared = {
                name: place
                for place, name in enumerate(options.names)
                if name not in changes and name not in own.names
            }
            first = len(unknowns)
            unknowns += [_parameter(whole, n, index, own.priors.get(n), options) for n in own.names]
            unknowns += _nuisances(own_vessel, record, index)
            places = shared | {x.name: first + i for i, x in enumerate(unknowns[first:])}
            unseen = vessel.descriptions.keys() - own_vessel.given().keys()
            places = {name: place for name, place in places.items() if name not in unseen}
            models.append(RecordModel(record, own_vessel, places))
    return Problem(vessel, options, Unknowns(unknowns), tuple(models))
