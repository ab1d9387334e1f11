"""The sensor that stands for a raw IMU, once its readings have been levelled."""

import dataclasses
from collections.abc import Collection

from diffsea import AbstractSensor, Imu, InputError, MotionSensor
from diffsea.base import MODES
from identification.case import SENSOR
from identification.records.record import Record


def mounted(
    record: Record, modes: Collection[str]
) -> tuple[dict[str, AbstractSensor], tuple[str, ...]]:
    """The record's sensors, and the names of the numbers that the motion must show.

    At sea those are how far it points off the bow, and its place, unless they are given.
    """
    given = record.sensors[SENSOR]
    if type(given) not in (MotionSensor, Imu) or len(record.sensors) > 1:
        raise InputError("a raw IMU is its record's one sensor. Remove `kind` and `sensors`.")
    if given.mount_roll is not None or given.mount_pitch is not None:
        raise InputError(
            "gravity shows how a raw IMU is tilted. Remove mount_roll and mount_pitch."
        )
    own = {field.name: getattr(given, field.name) for field in dataclasses.fields(given)}
    unsure = []
    if not record.options.kind.has_waves:
        # Its axis is the roll's own, and a rate of turn is the same all over the hull.
        own["mount_yaw"] = None
    elif set(MODES) <= set(modes):
        is_placed = given.forward is not None or given.starboard is not None
        unsure = [] if is_placed else ["forward", "starboard"]
        unsure += ["mount_yaw"] * (own["mount_yaw"] is None)
    own.update(dict.fromkeys(unsure, 0.0))
    imu = AbstractSensor.checked(SENSOR, Imu(**own))
    return {SENSOR: imu}, tuple(f"{SENSOR}.{name}" for name in unsure)
