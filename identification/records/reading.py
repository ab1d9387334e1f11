"""From a record to its measurement: read, cut to the window, and cleaned."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from diffsea import InputError, Track
from diffsea.base import StillRecordError, located
from diffsea.files import TIME_NAMES, Table, split_header
from identification.records import faults, probes
from identification.records.channels import motion_columns
from identification.records.formats.contents import Contents, Request
from identification.records.formats.kinds import read_contents
from identification.records.imu.mounting import mounted
from identification.records.measurement import LEAST_SAMPLES, Measurement, label_of
from identification.records.record import Record, table_of
from identification.records.voyage import track_of
from identification.summary import Notice


def measure(record: Record, name: str, modes: Collection[str], speed: float = 0.0) -> Measurement:
    """Read a record's channels: those that it names, or else those of `modes` that it has.

    With no track, the vessel heads north at `speed` in m/s.
    """
    request = Request(record.options, name, record.track or Track.straight(speed=speed))
    return measurement_of(read_contents(record.data, request), record, request, modes)


def measurement_of(
    contents: Contents, record: Record, request: Request, modes: Collection[str]
) -> Measurement:
    """The same, of a record whose file has been read."""
    name, options, table, ts = request.name, contents.options, contents.table, contents.ts
    notices, sensors, unsure = list(contents.notices), record.sensors, ()
    if contents.heave_notice and "heave" in modes:
        notices.append(contents.heave_notice)
    if contents.handled is not None:
        sensors, unsure = mounted(record, modes)
    if np.isnan(ts).all():
        raise InputError("the time column is empty. Name the right one under `columns`.")
    span = float(np.nanmin(ts)), float(np.nanmax(ts))
    start, end = options.window or span
    inside = (start <= ts) & (ts <= end)
    if inside.sum() < LEAST_SAMPLES:
        raise StillRecordError(
            f"the window [{start:g}, {end:g}] is empty or too short: it holds {inside.sum()} "
            f"samples, and a fit needs {LEAST_SAMPLES}. The record runs from {span[0]:g} to "
            f"{span[1]:g} s."
        )

    channels, left_out, kind = {}, [], options.kind
    for column in motion_columns(table, options, sensors, modes):
        values, label = column.read(table, options)[inside], label_of(column.reading)
        cleaned, found = faults.without_faults(values)
        if found["clipped"].any():
            notices.append(_clipping(name, label, found["clipped"], not kind.needs_samples))
        if contents.handled is not None:
            found["handled"] = contents.handled[inside]
        if not kind.needs_samples:
            # A gap at every crest would leave no stretch long enough for a spectrum.
            cleaned = np.where(found.pop("clipped"), values, cleaned)
        present = ~np.isnan(cleaned)
        if present.sum() < LEAST_SAMPLES or np.ptp(cleaned[present]) <= 1e-11:
            cause = f"In {name}, {label} is empty or never changes, and is left out."
            notices.append(Notice(code="flat_channel", cause=cause))
            continue
        column.check_range(cleaned[present], table.lines[inside][present])
        channels[column] = cleaned
        left_out += faults.stretches(label, ts[inside], cleaned, found)
        has_unit = split_header(column.header)[1] or column.key in options.units
        if column.kind == "length" and not has_unit:
            cause = f"In {name}, {label} has no unit and is read as metres."
            notices.append(Notice(code="unit_assumed", cause=cause))
    if not channels:
        raise StillRecordError("no motion changes within the window. Check `columns` and `window`.")

    values = np.stack(list(channels.values()), axis=1)
    kept = ~np.isnan(values).all(axis=1)
    track = track_of(table, ts, options, record.track) if kind.has_waves else None
    measurement = Measurement(
        name,
        record.options.model_copy(update={"window": options.window}),
        {column.reading.sensor: sensors[column.reading.sensor] for column in channels},
        tuple(column.reading for column in channels),
        ts[inside][kept],
        values[kept],
        (float(max(start, span[0])), float(min(end, span[1]))),
        record.waves,
        track or request.track,
        rows=np.flatnonzero(inside)[kept],
        row_count=len(ts),
        left_out=tuple(left_out),
        log=contents.counts,
        breaks=contents.breaks,
        unsure=unsure,
        epoch=contents.epoch,
        is_utc=contents.is_utc,
    )
    if kind.needs_samples and not measurement.track.covers(*measurement.ts[[0, -1]]):
        raise InputError("the track does not cover the window. Extend it, or narrow `window`.")
    if options.probes:
        measurement = _with_probed_waves(measurement, record, table, contents.clock)
    return replace(measurement, notices=(*notices, *measurement.notices))


def _with_probed_waves(
    measurement: Measurement, record: Record, table: Table, clock: str
) -> Measurement:
    options, series, notices = record.options, [], []
    tables = {None: table}
    for probe in options.probes:
        with located(f"probe '{probe.column}'" + (f" in {probe.file}" if probe.file else "")):
            if probe.file is None:
                ts = table.times(clock, options.units.get("time"))
            else:
                if probe.file not in tables:
                    source = record.probe_tables.get(probe.file, probe.file)
                    tables[probe.file] = table_of(source, [probe.column])  # pyright: ignore[reportArgumentType]
                other = tables[probe.file]  # pyright: ignore[reportArgumentType]
                its_clock = other.require(*([probe.time] if probe.time else TIME_NAMES))
                ts = other.times(its_clock) + _lead(
                    table.epoch(clock), other.epoch(its_clock), record
                )
            source = tables[probe.file]  # pyright: ignore[reportArgumentType]
            header = source.require(probe.column)
            values = probe.sign * source.values(header, "length", probe.unit)
            values = faults.without_faults(np.where(np.isnan(ts), np.nan, values))[0]
            present = ~np.isnan(values)
            if present.sum() < LEAST_SAMPLES or not np.ptp(values[present]):
                raise InputError("the elevation is empty or never changes. Remove this probe.")
        if not (probe.unit or split_header(header)[1]):
            cause = f"The probe '{header}' has no unit and is read as metres."
            notices.append(Notice(code="unit_assumed", cause=cause, remedy="Give its `unit`."))
        series.append(probes.Elevation(probe, ts[present] + (options.delay or 0), values[present]))
    depth, window = float(record.waves.depth), (measurement.ts[0], measurement.ts[-1])
    found = probes.incident_waves(series, options.direction, depth, measurement.track, window)
    if found.dropped > 0.05:
        cause = (
            f"In {measurement.name}, {found.dropped:.0%} of the waves' energy is left out, because "
            "the probes' spacing cannot separate it from its reflection."
        )
        notices.append(Notice(code="probe_spacing", cause=cause))
    return replace(
        measurement, waves=found.waves, reflection=found.reflection, notices=tuple(notices)
    )


def _lead(
    motions: pd.Timestamp | pd.Timedelta | None,
    waves: pd.Timestamp | pd.Timedelta | None,
    record: Record,
) -> float:
    """The seconds from the first time stamp of the motions to that of the waves."""
    if type(motions) is type(waves):
        return 0.0 if motions is None else (waves - motions).total_seconds()  # pyright: ignore
    if record.options.delay is None and not record.options.fit_delay:
        raise InputError(
            "its clock and the motions' are not of the same kind, so their offset is not known. "
            "Give `delay` in s, or fit_delay = true."
        )
    return 0.0


def _clipping(name: str, label: str, is_clipped: np.ndarray, is_kept: bool) -> Notice:
    outcome = "The damping will read too high" if is_kept else "They are left out"
    return Notice(
        code="clipped",
        cause=f"In {name}, {label} is clipped: {is_clipped.sum():,} samples lie at the end of "
        f"the sensor's range. {outcome}.",
    )
