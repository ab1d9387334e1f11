"""A table's motion columns, in SI and the project's signs."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from diffsea import InputError
from diffsea.files.table import Table
from identification.case import QUANTITIES, RecordOptions

_KINDS = {
    "heave": ("length", "speed", "acceleration"),
    "roll": ("angle", "angular rate"),
    "pitch": ("angle", "angular rate"),
    "surge": ("length", "speed"),
    "sway": ("length", "speed"),
    "yaw": ("angle", "angular rate"),
}
_OTHER_NAMES = {
    "roll": ("roll angle",),
    "pitch": ("pitch angle",),
    "heave_rate": ("heave velocity", "vertical velocity"),
    "heave_acceleration": ("vertical acceleration",),
}


@dataclass(frozen=True)
class Column:
    """Where a mode is measured. `order` is 0 for the motion, 1 for its rate, 2 for that one's."""

    mode: str
    order: int
    header: str

    @property
    def quantity(self) -> str:
        return QUANTITIES[self.mode][self.order]

    def read(self, table: Table, options: RecordOptions) -> np.ndarray:
        """Its values, with NaN where one is missing."""
        kind = _KINDS[self.mode][self.order]
        values = table.values(self.header, kind, options.units.get(self.quantity))
        if kind == "angle" and not ((values < 0) | (np.abs(values - np.pi) < np.pi / 2)).any():
            # Some sensors count from 0 to 360 degrees.
            values = np.where((values > np.pi) & (values <= 2 * np.pi), values - 2 * np.pi, values)
        return options.signs.get(self.quantity, options.signs.get(self.mode, 1)) * values

    def check_range(self, values: np.ndarray, lines: np.ndarray) -> None:
        """Refuse values that no vessel shows: a wrong unit, or a code for a missing value."""
        if _KINDS[self.mode][0] == "length":
            swing, most = np.abs(values - np.median(values)), 90.0 if self.mode == "heave" else 900
            reach = f"{values[swing.argmax()]:g} in SI"
        else:
            swing, most = np.abs(values), np.inf if self.order else np.pi / 2
            reach = f"{np.degrees(values[swing.argmax()]):.0f} degrees"
        if swing.max() > most:
            raise InputError(
                f"line {lines[swing.argmax()]}: {self.quantity} reaches {reach}. Check its unit, "
                "and leave missing values empty."
            )


def motion_columns(table: Table, options: RecordOptions, modes: Collection[str]) -> list[Column]:
    """The columns that the record names, or else the lowest order of each of `modes` it has."""
    named = [
        Column(mode, order, table.require(options.columns[quantity]))
        for mode in QUANTITIES
        for order, quantity in enumerate(QUANTITIES[mode])
        if quantity in options.columns
    ]
    for column in named:
        if column.mode not in modes:
            raise InputError(f"{column.mode} is measured, but the vessel has none of its values.")
        if sum(other.mode == column.mode for other in named) > 1:
            raise InputError(f"`columns` names {column.mode} more than once. Keep one column.")
    found = {}
    for mode in () if named else modes:
        for order, quantity in enumerate(QUANTITIES[mode]):
            if mode not in found and (
                name := table.find(quantity, *_OTHER_NAMES.get(quantity, ()))
            ):
                found[mode] = Column(mode, order, name)
    if not named and not found:
        raise InputError(
            f"there is no column for {' or '.join(modes)}. The columns are {table.headers[:20]}. "
            'Name one, as in columns = { roll = "phi" }.'
        )
    return named or list(found.values())
