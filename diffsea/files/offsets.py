"""A table of offsets: in metres, or in fractions as the standard series publish them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from diffsea.base import limits
from diffsea.base.errors import InputError
from diffsea.base.reading import read_text
from diffsea.files.delimited import cells_of

Offsets = tuple[np.ndarray, np.ndarray, np.ndarray]
# What stands where a waterline passes below the hull.
_NO_HULL = ("", "-", "\N{EN DASH}")


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _check_all_named(line: int, header: list[str], rows: list[list[float]]) -> None:
    """A column of numbers needs a heading. One at the end may lack it, unless the header may have
    slipped a cell to the left."""
    named = {i for i, cell in enumerate(header[1:]) if cell}
    unnamed = {i for row in rows for i in np.flatnonzero(np.isfinite(row))} - named
    if unnamed and (min(unnamed) < max(named) or _number(header[0]) == 0):
        raise InputError(
            f"line {line}: column {min(unnamed) + 2} has numbers, but no waterline over them. The "
            "header needs a cell for the stations, and then one for each waterline."
        )


class OffsetTable(NamedTuple):
    """As the file has it, with its stations rising. `greatest` is any row `MaxBm`."""

    stations: np.ndarray
    waterlines: np.ndarray
    values: np.ndarray
    greatest: np.ndarray | None

    @staticmethod
    def read(path: Path) -> "OffsetTable":
        rows = cells_of(read_text(path, limits.CASE_BYTES))
        numbers = [[_number(cell) for cell in cells[1:]] for _, cells in rows]
        first = next((i for i, row in enumerate(numbers) if np.isfinite(row).sum() > 2), None)
        if first is None or rows[first][1][0].lower() == "maxbm":
            raise InputError("it needs a header of three or more waterlines, as in ',0,0.5,1'.")
        columns = np.flatnonzero(np.isfinite(numbers[first]))
        line, header = rows[first]
        if odd := [x for x in header[1 : columns[-1] + 1] if x and not np.isfinite(_number(x))]:
            raise InputError(f"line {line}: '{odd[0]:.30}' is not a waterline. Give a number.")
        _check_all_named(line, header, numbers[first + 1 :])
        waterlines, greatest, stations = np.array(numbers[first])[columns], None, {}
        for line, cells in rows[first + 1 :]:
            own = [(cells + ["?"] * len(header))[i + 1] for i in columns]
            is_below = np.cumprod([cell in _NO_HULL for cell in own])
            values = np.where(is_below, 0, list(map(_number, own)))
            if is_below.all() or not ((values >= 0) & (values < np.inf)).all():
                raise InputError(f"line {line}: each waterline needs a half-breadth of 0 or more.")
            if cells[0].lower() == "maxbm":
                greatest = values
            elif np.isfinite(station := _number(cells[0])) and station not in stations:
                stations[station] = values
            else:
                raise InputError(
                    f"line {line}: '{cells[0]:.30}' is not the number of a new station."
                )
        if len(stations) < 3:
            raise InputError("it needs three or more stations.")
        if (np.diff(waterlines) <= 1e-6 * np.ptp(waterlines)).any():
            raise InputError("the waterlines must rise from left to right.")
        rising = sorted(stations)
        if (np.diff(rising) < 1e-6 * np.ptp(rising)).any():
            raise InputError("two stations are all but the same, or one is far off. Check them.")
        return OffsetTable(
            np.array(rising), waterlines, np.array([stations[x] for x in rising]), greatest
        )

    @property
    def has_fractions(self) -> bool:
        """Whether no value is over 1."""
        return bool(self.values.max() <= 1.001)

    def as_lengths(self, unit: float) -> Offsets:
        """Positions forward, heights over the baseline and half-breadths, in m."""
        if self.greatest is not None:
            raise InputError("a row MaxBm is for fractions. Give length, breadth and draught.")
        return unit * self.stations, unit * self.waterlines, unit * self.values

    def as_fractions(self, length: float, breadth: float, draught: float) -> Offsets:
        """Stations from the stern, waterlines from the keel and half-breadths, in m.

        Rows are numbered from the bow. Columns are over the draught. A value is over the
        half-breadth, or over the waterline's own greatest.
        """
        greatest = 1.0 if self.greatest is None else self.greatest
        if not self.has_fractions or np.max(greatest) > 1.001:
            raise InputError("each waterline needs a fraction from 0 to 1.")
        if self.waterlines[0] != 0 or self.waterlines[-1] < 1:
            raise InputError("the waterlines must rise from 0 at the keel to 1 or more.")
        numbered, half_breadths = self.stations[::-1], breadth / 2 * greatest * self.values[::-1]
        return -length * numbered / np.ptp(numbered), draught * (self.waterlines - 1), half_breadths


def read_offsets(path: Path, length: float, breadth: float, draught: float) -> Offsets:
    """Of a table of fractions, as `OffsetTable.as_fractions` gives them."""
    return OffsetTable.read(path).as_fractions(length, breadth, draught)
