"""Setting a fit up: which parameters are unknown, and which record sees which."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from diffsea import AbstractVessel, InputError, read_gz
from diffsea.base.conventions import MODES
from diffsea.base.errors import located
from diffsea.base.parameter import Parameter
from diffsea.solve.instrumented import Instrumented
from diffsea.waves.track import usual_speed
from identification.case import FitOptions, Prior
from identification.problem import trust
from identification.problem.conditions import owners
from identification.problem.dimensions import with_unknown_place
from identification.problem.plan import Plan
from identification.problem.preparation import with_guesses
from identification.problem.unknowns import Unknown, Unknowns
from identification.records.measurement import Measurement

# Roll alone would otherwise be explained as well by an overdamped hull in a peaked sea.
_HULL_LIKE = {"roll_damping_ratio": (0.0, 0.2)}


@dataclass(frozen=True)
class Method:
    """A user's own Diffrax solver and Optax transformation. None is the default."""

    solver: Any = None
    optimiser: Any = None


@dataclass(frozen=True)
class Trial:
    """A record, its own vessel and sensors, and each free parameter's index among the unknowns.

    `owner` is the record that holds the parameters which are not shared by all, and `hull_error` is
    how far its wave loads are trusted, if they are.
    """

    number: int
    measurement: Measurement
    subject: Instrumented
    indices: dict[str, int]
    owner: int
    hull_error: float | None = None


@dataclass(frozen=True)
class Problem:
    """The shared vessel at its first guess, its unknowns, and each record's trial."""

    vessel: AbstractVessel
    options: Plan
    parameters: list[Unknown]
    trials: list[Trial]
    method: Method

    @property
    def described(self) -> dict[str, Parameter]:
        """The description of every parameter of a vessel, a force or a sensor."""
        own = {name: x for trial in self.trials for name, x in trial.subject.described.items()}
        return own | self.vessel.described

    @property
    def hull_error(self) -> float | None:
        """How far the hull's loads are trusted, if they are."""
        return next((trial.hull_error for trial in self.trials if trial.hull_error), None)

    def with_options(self, options: Plan) -> "Problem":
        """The same records, with more or less free."""
        records = [trial.measurement for trial in self.trials]
        return set_up(with_guesses(self.vessel, options), records, options, self.method)

    def with_record(self, number: int, record: Measurement) -> "Problem":
        """With this in place of one of its records."""
        records = [record if x.number == number else x.measurement for x in self.trials]
        return set_up(self.vessel, records, self.options, self.method)


def _parameter(
    subject: Instrumented, name: str, record: int | None, prior: Prior | None, options: FitOptions
) -> Unknown:
    sign, start = subject.described[name].sign, float(subject.given()[name])
    scale = 1e-6 * start if sign == "positive" else subject.small_change(name)
    least = {"positive": scale, "non-negative": 1e-9 * scale, "any": -np.inf}[sign]
    lower, upper = options.bounds.get(name, (-np.inf, np.inf))
    if upper <= least:
        raise InputError(f"the bounds of {name} leave it no positive value. Widen them.")
    if prior is not None and prior.mean > least:
        start = prior.mean
    lower, origin = max(lower, least), 0.0
    if name == "kg":
        # It is counted from the metacentre, so that GM moves by factors.
        origin = float(subject.vessel.value("kg") + subject.vessel.value("gmt"))
        if not subject.vessel.can_capsize:
            scale = 1e-4 * scale
            upper = min(upper, origin - scale)
    start = float(np.clip(start, lower, upper))
    return Unknown(name, record, start, scale, lower, upper, prior, origin=origin)


def _shared_nuisance(vessel: AbstractVessel, name: str, prior: Prior) -> Unknown:
    is_signed = vessel.described[name].sign == "any"
    scale, lower = (20 * prior.std, -np.inf) if is_signed else (1e-6 * prior.std, 1e-6 * prior.std)
    start = float(vessel.value(name))
    return Unknown(name, None, start, scale, lower, prior=prior, is_parameter=False)


def own_values(vessel: AbstractVessel, record: Measurement) -> dict[str, Any]:
    """What a record's `vessel` changes, by the names that the shared vessel has."""
    spellings = {name.lower(): name for name in vessel.described}
    changes = {spellings.get(name, name): x for name, x in record.options.vessel.items()}
    if "gz_file" in changes:
        changes["gz"] = read_gz(changes.pop("gz_file"))
    if changes.pop("model", None) not in (None, vessel.settings().get("model", "local_wave")):
        raise InputError("a record cannot have another model than the case's. Remove `model`.")
    return changes


def _loading(
    vessel: AbstractVessel, record: Measurement, free: Collection[str]
) -> tuple[Instrumented, dict[str, Any]]:
    """A record's own vessel with its sensors, and what it changes of the shared one."""
    with located(record.name):
        changes = trust.gm_as_kg(vessel, own_values(vessel, record), free)
        if changes or record.options.names:
            vessel = with_guesses(vessel.replace(**changes), record.options)
        vessel = vessel.at_speed(usual_speed(record.track))
        return Instrumented(vessel, record.sensors, record.readings), changes


def _reduced(whole: Instrumented, record: Measurement) -> Instrumented:
    """Without the modes that have no effect on the record."""
    felt = record.modes
    vessel = whole.vessel.reduced_to(felt)
    # A three-mode vessel is held in surge, sway and yaw.
    if lacking := set(felt) & set(MODES) - set(vessel.modes):
        raise InputError(f"a sensor there feels {lacking.pop()} too. Give its parameters.")
    return Instrumented(vessel, whole.sensors, whole.readings)


def _check_clock(vessel: AbstractVessel, record: Measurement) -> None:
    """Samples a hundred periods apart are not in seconds, and no solve could span them."""
    step = float(np.median(np.diff(record.ts)))
    period = max(float(vessel.natural_period(mode)) for mode in vessel.oscillating_modes)
    if step > 100 * period:
        raise InputError(
            f"its samples are {step:.3g} s apart, and the hull's period is {period:.3g} s. Is the "
            'time in milliseconds, microseconds or nanoseconds? Set units = { time = "ms" }, "us" '
            'or "ns".'
        )


def set_up(
    vessel: AbstractVessel, records: Sequence[Measurement], options: Plan, method: Method
) -> Problem:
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

    if "a33" in options.guessed:
        records = list(map(with_unknown_place, records))
    error = trust.hull_error(vessel, records, options)
    priors = options.guessed | trust.error_priors(vessel, error)
    priors = {name: prior for name, prior in priors.items() if name not in options.names}
    vessel = vessel.replace(**{name: vessel.value(name) for name in priors})

    loadings = [_loading(vessel, record, free_anywhere) for record in records]
    parameters, trials = [], []
    for name in options.names:
        # A record that has its own database has its own metacentre.
        users = [whole for whole, changes in loadings if name not in changes and name == "kg"]
        others = [Instrumented(vessel, record.sensors, record.readings) for record in records]
        owner = next(subject for subject in users + others if name in subject.given())
        parameters.append(_parameter(owner, name, None, options.priors.get(name), options))
    parameters += [_shared_nuisance(vessel, name, prior) for name, prior in priors.items()]
    shared = [unknown.name for unknown in parameters]
    holders = owners(records)
    for number, (record, (whole, _)) in enumerate(zip(records, loadings, strict=True)):
        own, holder = record.options, holders[number]
        with located(record.name):
            for name in own.spelt_as(whole.given()).names:
                if name not in Unknowns(parameters).of_record(holder):
                    unknown = _parameter(whole, name, holder, own.priors.get(name), options)
                    parameters.append(replace(unknown, condition=own.condition))
    for number, (record, (whole, changes)) in enumerate(zip(records, loadings, strict=True)):
        with located(record.name):
            indices = {n: i for i, n in enumerate(shared) if n not in changes}
            held = Unknowns(parameters).of_record(holders[number])
            indices |= {name: held[name] for name in record.options.spelt_as(whole.given()).names}
            subject = _reduced(whole, record)
            subject.check_heights()
            _check_clock(subject.vessel, record)
            trusted_to = error if trust.can_show_kg(record) else None
            if trusted_to:
                trust.check_loading(subject.vessel)
        seen = {name: index for name, index in indices.items() if name in subject.given()}
        trials.append(Trial(number, record, subject, seen, holders[number], trusted_to))
    return Problem(vessel, options, parameters, trials, method)
