"""How far the sensors are trusted, where the sizes of the motions count.

Each channel has an error of scale. A sensor that reads surge or sway also feels the rotations times
its height, so an error in that height passes for an error in KG.
"""

import math
from dataclasses import replace

import jax.numpy as jnp
from jaxtyping import Array, Complex

from diffsea.base import with_number
from diffsea.solve import Instrumented
from identification.case import SENSOR
from identification.likelihood.function import Numbers
from identification.likelihood.trial import AbstractTrial
from identification.likelihood.unknowns import Unknown
from identification.records.measurement import Measurement, label_of

# Standard deviations. A phone's MEMS are good to about 1%. A height from a drawing is good to 5 cm,
# or on a smaller hull to this share of the breadth.
_SCALE, _FROM_A_DRAWING, _OF_BREADTH = 0.01, 0.05, 0.005
# Where the hull's errors are not fitted, the height stands for theirs and KG's too.
_OF_THE_AXIS = 0.1
# How far in rad an IMU points off the bow.
_ROUGHLY_FORWARD = math.radians(25)
HEIGHTS = ("above_keel", "down")


def feeling_height(record: Measurement) -> list[str]:
    """The sensors whose readings depend on their height."""
    return list(dict.fromkeys(x.sensor for x in record.readings if x.mode in ("surge", "sway")))


def with_unknown_place(record: Measurement) -> Measurement:
    """The plain columns' sensor may be anywhere along and across the hull, unless that is given."""
    sensor = record.sensors.get(SENSOR)
    if sensor is None or sensor.forward is not None or sensor.starboard is not None:
        return record
    places = f"{SENSOR}.forward", f"{SENSOR}.starboard"
    sensors = with_number(with_number(record.sensors, places[0], 0.0), places[1], 0.0)
    return replace(record, sensors=sensors, unsure=(*record.unsure, *places))


def with_unknown_heights(record: Measurement) -> Measurement:
    """A sensor whose height counts, and is not given, may be at any."""
    for name in feeling_height(record):
        if record.sensors[name].down is None and record.sensors[name].above_keel is None:
            sensors = with_number(record.sensors, height := f"{name}.down", 0.0)
            record = replace(record, sensors=sensors, unsure=(*record.unsure, height))
    return record


def of_the_place(trial: AbstractTrial) -> list[Unknown]:
    """Where and how a sensor lies, as far as the record must show that for itself."""
    if not (names := [name for name in trial.measurement.unsure if name not in trial.free]):
        return []
    given, described = trial.subject.given(), trial.subject.described
    length, breadth = (float(trial.subject.vessel.value(x)) for x in ("length", "breadth"))
    stds = {"forward": length / 4, "starboard": breadth / 4, "down": breadth / 2}
    stds["mount_yaw"] = _ROUGHLY_FORWARD
    return [
        Unknown.normal(x, trial.number, given[x], stds[x.partition(".")[2]], unit=described[x].unit)
        for x in names
        if x in given and (not x.endswith(".down") or feeling_height(trial.measurement))
    ]


def unknowns_of(trial: AbstractTrial) -> list[Unknown]:
    """Each channel's error of scale, and each height that is given and not free."""
    record, given = trial.measurement, trial.subject.given()
    scale = record.options.scale_error or _SCALE
    found = [Unknown.normal(f"{x} scale error", None, 0, scale, unit="") for x in record.labels]
    heights = [f"{sensor}.{key}" for sensor in feeling_height(record) for key in HEIGHTS]
    for name in heights:
        if name in given and name not in (*trial.free, *record.unsure):
            breadth = float(trial.subject.vessel.value("breadth"))
            std = record.options.height_error or min(_FROM_A_DRAWING, _OF_BREADTH * breadth)
            std = std if trial.hull_error else math.hypot(std, _OF_THE_AXIS * breadth)
            found.append(Unknown.normal(name, None, given[name], std, unit="m"))
    return found


def gains(
    subject: Instrumented, numbers: Numbers, omega: Array
) -> Complex[Array, "n channel mode"]:
    """`Instrumented.in_frequency`, with any errors of scale that are among the numbers."""
    errors = [numbers.get(f"{label_of(x)} scale error", 0.0) for x in subject.readings]
    return subject.in_frequency(omega) * (1 + jnp.array(errors))[:, None]
