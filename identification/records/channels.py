"""A table's motion columns, in SI and the project's signs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from diffsea import AbstractSensor, InputError
from diffsea.base import QUANTITIES, ROTATIONS, suggestion
from diffsea.files import Table
from diffsea.solve import Reading
from identification.case import SENSOR, RecordOptions

_OF_LENGTHS = ("length", "speed", "acceleration")
_OF_ANGLES = ("angle", "angular rate", "angular acceleration")
_OTHER_NAMES = {
    "roll": ("roll angle",),
    "pitch": ("pitch angle",),
    "heave_rate": ("heave velocity", "vertical velocity"),
    "heave_acceleration": ("vertical acceleration",),
}


def key_of(sensor: str, quantity: str) -> str:
    """A channel's key under `columns`, `units` and `signs`."""
    return quantity if sensor == SENSOR else f"{sensor}.{quantity}"


def sign_of(reading: Reading, options: RecordOptions) -> int:
    """-1 where the record says that the channel, or its whole mode, points the other way."""
    of_mode = options.signs.get(key_of(reading.sensor, QUANTITIES[reading.quantity][0]), 1)
    return options.signs.get(key_of(reading.sensor, reading.quantity), of_mode)


@dataclass(frozen=True)
class Column:
    """Where a channel is in its table."""

    reading: Reading
    header: str

    @property
    def key(self) -> str:
        return key_of(self.reading.sensor, self.reading.quantity)

    @property
    def kind(self) -> str:
        """What its unit must be of."""
        mode, order = QUANTITIES[self.reading.quantity]
        return (_OF_ANGLES if mode in ROTATIONS else _OF_LENGTHS)[order]

    def read(self, table: Table, options: RecordOptions) -> np.ndarray:
        """Its values, with NaN where one is missing."""
        values = table.values(self.header, self.kind, options.units.get(self.key))
        if self.reading.quantity == "yaw":
            # It may be the heading, which passes through north.
            values, is_known = values.copy(), ~np.isnan(values)
            values[is_known] = np.unwrap(values[is_known])
        elif (
            self.kind == "angle" and not ((values < 0) | (np.abs(values - np.pi) < np.pi / 2)).any()
        ):
            # Some sensors count from 0 to 360 degrees.
            values = np.where((values > np.pi) & (values <= 2 * np.pi), values - 2 * np.pi, values)
        return sign_of(self.reading, options) * values

    def check_range(self, values: np.ndarray, lines: np.ndarray) -> None:
        """Refuse values that no vessel shows: a wrong unit, or a code for a missing value."""
        if self.kind in _OF_LENGTHS:
            swing = np.abs(values - np.median(values))
            most = 90.0 if self.reading.mode == "heave" else 900
            reach = f"{values[swing.argmax()]:g} in SI"
        else:
            is_tilt = self.kind == "angle" and self.reading.quantity != "yaw"
            swing, most = np.abs(values), np.pi / 2 if is_tilt else np.inf
            reach = f"{np.degrees(values[swing.argmax()]):.0f} degrees"
        if swing.max() > most:
            raise InputError(
                f"line {lines[swing.argmax()]}: {self.key} reaches {reach}. Check its unit, "
                "and leave missing values empty."
            )


def _columns_of(
    name: str, sensor: AbstractSensor, table: Table, options: RecordOptions, modes: Collection[str]
) -> list[Column]:
    """Those that the record names, or else the lowest order of each of `modes` that it has."""
    readings = [Reading(name, x, sensor.main_mode(x)) for x in QUANTITIES if x in sensor.quantities]
    readings.sort(
        key=lambda reading: list(modes).index(reading.mode) if reading.mode in modes else -1
    )
    keys = {key_of(name, reading.quantity): reading for reading in readings}
    is_named = bool(keys.keys() & options.columns.keys())
    found: dict[str, Column] = {}
    for key, reading in keys.items():
        axis, order = QUANTITIES[reading.quantity]
        if key in options.columns:
            if reading.mode not in modes:
                raise InputError(f"{key} is measured, but the vessel or `modes` lacks that mode.")
            if axis in found:
                raise InputError(
                    f"`columns` names {axis} more than once. Keep one for each sensor."
                )
            found[axis] = Column(reading, table.require(options.columns[key]))
        elif not is_named and reading.mode in modes and axis not in found:
            # Any other acceleration of the plain columns may well hold gravity.
            is_plain = order < 2 or axis == "heave" or len(keys) < len(QUANTITIES) or name != SENSOR
            header = is_plain and table.find(key, *_OTHER_NAMES.get(key, ()))
            if header and header not in map(table.find, options.columns.values()):
                found[axis] = Column(reading, header)
    if not found and name != SENSOR:
        example = f'columns = {{ {next(reversed(keys))} = "..." }}'
        raise InputError(f"the sensor {name} has no column. Name one, as in {example}.")
    return list(found.values())


def motion_columns(
    table: Table,
    options: RecordOptions,
    sensors: Mapping[str, AbstractSensor],
    modes: Collection[str],
) -> list[Column]:
    """Every sensor's, with the plain columns first."""
    known = [key_of(name, x) for name, sensor in sensors.items() for x in sensor.quantities]
    for key in options.columns.keys() - {*known}:
        if key.rpartition(".")[2] in QUANTITIES:
            raise InputError(
                f"`columns` has {key}, which no sensor reads. {suggestion(key, known)}"
            )
    names = sorted(sensors, key=lambda name: name != SENSOR)
    columns = [x for name in names for x in _columns_of(name, sensors[name], table, options, modes)]
    if not columns:
        raise InputError(
            f"there is no column for {' or '.join(modes)}. The columns are {table.headers[:20]}. "
            'Name one, as in columns = { roll = "phi" }.'
        )
    return columns
