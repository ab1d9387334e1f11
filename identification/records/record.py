"""A record as the user gives it, and as the fit takes it."""

from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from diffsea import InputError, Track, Waves
from diffsea.conventions import MODES
from diffsea.files.build import track_through
from diffsea.files.case import validated
from diffsea.files.table import TIME_NAMES, Table
from diffsea.files.units import split_header
from identification.case import TRACK_COLUMNS, RecordOptions
from identification.records.release import find_decay
from identification.summary import Notice

LEAST_SAMPLES = 20


class Record:
    """One run to fit.

    Args:
        data: A DataFrame, or the path of a table, with a time and one or more motions.
        sea: "calm" for a free decay, or "waves" for known waves.
        waves: The waves that the vessel met, with their phases at this record's t = 0.
        track: Its position and heading. By default, the table's, or else at rest heading north.
        name: What results call the record.
        **options: `columns`, `units`, `signs`, `window`, `vessel`, `free` and `priors`, as in a
            case file.
    """

    def __init__(
        self,
        data: pd.DataFrame | str | PathLike[str],
        sea: str,
        waves: Waves | None = None,
        track: Track | None = None,
        name: str | None = None,
        **options: Any,
    ) -> None:
        self.data = data if isinstance(data, pd.DataFrame) else Path(data)
        self.name = name or (self.data.name if isinstance(self.data, Path) else None)
        self.options = validated(RecordOptions, {"sea": sea} | options)
        self.waves, self.track = waves or Waves.calm(), track
        if self.options.sea == "waves" and not self.waves.count:
            raise InputError('sea = "waves" needs waves. Add [[waves]], or use sea = "calm".')
        if self.options.sea == "calm" and self.waves.count:
            raise InputError('sea = "calm" has no waves. Remove them, or use sea = "waves".')


@dataclass(frozen=True)
class Measurement:
    """A record's channels within its window: SI, the project's signs, NaN where missing."""

    name: str
    options: RecordOptions
    channels: tuple[str, ...]
    ts: np.ndarray
    values: np.ndarray
    window: tuple[float, float]
    waves: Waves
    track: Track
    notices: tuple[Notice, ...]

    @property
    def is_decay(self) -> bool:
        return not self.waves.count

    def channel(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """One channel's times and values, without the missing ones."""
        present = ~np.isnan(self.values[:, index])
        return self.ts[present], self.values[present, index]


def measure(record: Record, name: str, modes: Collection[str]) -> Measurement:
    """Read a record's channels: those that it names, or else those of `modes` that it has."""
    options, notices = record.options, []
    time_names = (options.columns["time"],) if "time" in options.columns else TIME_NAMES
    if isinstance(record.data, Path):
        table = Table.read(record.data, [*time_names, *options.columns.values(), *MODES])
    else:
        table = Table.from_frame(record.data)
    ts = table.times(table.require(*time_names), options.units.get("time"))
    if np.isnan(ts).all():
        raise InputError("the time column is empty. Name the right one under `columns`.")

    headers = _motion_headers(table, options, modes)
    columns = {mode: _motion(table, header, mode, options) for mode, header in headers.items()}
    if "heave" in headers and not (split_header(headers["heave"])[1] or "heave" in options.units):
        message = f"In {name}, heave has no unit and is read as metres. Give it under `units`."
        notices.append(Notice(code="unit_assumed", message=message))

    span = float(np.nanmin(ts)), float(np.nanmax(ts))
    start, end = options.window or span
    inside = (start <= ts) & (ts <= end)
    if inside.sum() < LEAST_SAMPLES:
        raise InputError(
            f"the window [{start:g}, {end:g}] is empty or too short: it holds {inside.sum()} "
            f"samples, and a fit needs {LEAST_SAMPLES}. The record runs from {span[0]:g} to "
            f"{span[1]:g} s."
        )
    for mode, column in list(columns.items()):
        present = inside & ~np.isnan(column)
        if present.sum() >= LEAST_SAMPLES and np.ptp(column[present]) > 1e-11:
            _check_range(column[present], table.lines[present], mode)
            continue
        del columns[mode]
        message = f"In {name}, {mode} is empty or never changes, and is left out."
        notices.append(Notice(code="flat_channel", message=message))
    if not columns:
        raise InputError("no motion changes within the window. Check `columns` and `window`.")

    values = np.stack(list(columns.values()), axis=1)
    if options.sea == "calm" and options.window is None:
        start, end = find_decay(ts[inside], values[inside])
        inside = (start <= ts) & (ts <= end)
        if (~np.isnan(values[inside])).sum(axis=0).min() < LEAST_SAMPLES:
            raise InputError("no free decay was found after the largest motion. Give a `window`.")
    kept = inside & ~np.isnan(values).all(axis=1)
    track = Track.at_rest() if options.sea == "calm" else _track(record, table, ts)
    if not track.covers(ts[kept][0], ts[kept][-1]):
        raise InputError("the track does not cover the window. Extend it, or narrow `window`.")
    window = float(max(start, span[0])), float(min(end, span[1]))
    return Measurement(
        name, options, tuple(columns), ts[kept], values[kept], window, record.waves, track,
        tuple(notices),
    )  # fmt: skip


def _motion_headers(table: Table, options: RecordOptions, modes: Collection[str]) -> dict[str, str]:
    if named := [mode for mode in MODES if mode in options.columns]:
        if lacking := [mode for mode in named if mode not in modes]:
            raise InputError(
                f"{lacking[0]} is measured, but the vessel has none of its parameters."
            )
        return {mode: table.require(options.columns[mode]) for mode in named}
    found = {mode: header for mode in modes if (header := table.find(mode, f"{mode} angle"))}
    if not found:
        raise InputError(
            f"there is no column for {' or '.join(modes)}. The columns are {table.headers[:20]}. "
            'Name one, as in columns = { roll = "phi" }.'
        )
    return found


def _motion(table: Table, header: str, mode: str, options: RecordOptions) -> np.ndarray:
    values = table.values(header, "length" if mode == "heave" else "angle", options.units.get(mode))
    if mode != "heave" and not ((values < 0) | (np.abs(values - np.pi) < np.pi / 2)).any():
        # Some sensors count from 0 to 360 degrees.
        values = np.where((values > np.pi) & (values <= 2 * np.pi), values - 2 * np.pi, values)
    return options.signs.get(mode, 1) * values


def _check_range(values: np.ndarray, lines: np.ndarray, mode: str) -> None:
    """Refuse values that no vessel shows: a wrong unit, or a logger's code for a missing value."""
    worst = np.argmax(np.abs(values))
    if mode != "heave" and abs(values[worst]) > np.pi / 2:
        raise InputError(
            f"line {lines[worst]}: {mode} reaches {np.degrees(values[worst]):.0f} degrees. Check "
            "its unit, and leave missing values empty."
        )
    swing = np.abs(values - np.median(values))
    if mode == "heave" and swing.max() > 90:
        raise InputError(
            f"line {lines[swing.argmax()]}: heave reaches {values[swing.argmax()]:g} m. Check its "
            "unit, and leave missing values empty."
        )


def _track(record: Record, table: Table, ts: np.ndarray) -> Track:
    """The columns that the record names, else the given track, else the columns that it has."""
    columns, units = record.options.columns, record.options.units
    is_named = bool(columns.keys() & set(TRACK_COLUMNS))
    if not is_named and (record.track or not any(table.find(name) for name in TRACK_COLUMNS)):
        return record.track or Track.at_rest()
    north, east, heading = (
        table.values(table.require(columns.get(name, name)), quantity, units.get(name))
        for name, quantity in zip(TRACK_COLUMNS, ("length", "length", "angle"), strict=True)
    )
    return track_through(ts, north, east, heading)
