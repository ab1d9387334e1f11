"""From a case's tables to its records, and from those to measurements and a first vessel."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from diffsea import AbstractVessel, InputError
from diffsea.conventions import MODES
from diffsea.errors import located
from diffsea.files.build import build_track, build_waves
from diffsea.files.case import RandomTrain
from diffsea.local_wave import parameters
from diffsea.models import has_database
from identification.case import QUANTITIES, FitCase, FitOptions, RecordOptions, RecordSection
from identification.problem import first_guess
from identification.records.measurement import Measurement
from identification.records.reading import measure
from identification.records.record import Record

# A spectral record needs the spectrum itself, which this many components stand for.
_SMOOTH = {"components": 6000}


def _record(case: FitCase, section: RecordSection, folder: Path) -> Record:
    trains = section.waves if section.waves is not None else case.waves * section.takes_waves
    if section.sea == "spectrum":
        trains = [t.model_copy(update=_SMOOTH) if isinstance(t, RandomTrain) else t for t in trains]
    track = section.track or case.track
    return Record(
        folder / section.file,
        waves=build_waves(trains, case.water.depth, folder),
        track=track and build_track(track, folder),
        name=section.file,
        probe_tables={probe.file: folder / probe.file for probe in section.probes if probe.file},
        **section.model_dump(include=set(RecordOptions.model_fields), by_alias=True),
    )


def records_of(case: FitCase, folder: Path) -> list[Record]:
    """The records of a case that lies in `folder`."""
    records = []
    for number, section in enumerate(case.records, 1):
        with located(f"records {number}"):
            records.append(_record(case, section, folder))
    return records


def prepare(
    values: Mapping[str, Any], records: Sequence[Record], options: FitOptions
) -> tuple[AbstractVessel, list[Measurement]]:
    """The shared vessel of these values, and the records read."""
    if not records:
        raise InputError("there is no record to fit. Give one.")
    freed = [options, *(record.options for record in records)]
    named = [*values, *(name for owner in freed for name in owner.names)]
    modes = parameters.modes_of([name for name in named if name in parameters.PARAMETERS])
    modes, speed = modes or MODES, 0.0
    if has_database(values):
        modes, speed = tuple(QUANTITIES), values["database"].speed
    measurements = []
    for number, record in enumerate(records, 1):
        seen = [mode for mode in modes if mode in MODES or not record.options.is_spectral]
        with located(name := record.name or f"record {number}"):
            measurements.append(measure(record, name, seen, speed))
    with located("vessel"):
        return _vessel_for(values, measurements, options), measurements


def _vessel_for(
    values: Mapping[str, Any], measurements: Sequence[Measurement], options: FitOptions
) -> AbstractVessel:
    """A mode that no channel depends on need not be complete."""
    lenders = [measurement.options for measurement in measurements]
    try:
        return first_guess(values, options, lenders)
    except InputError:
        measured = {mode for measurement in measurements for mode in measurement.modes}
        needed = parameters.moving_with(measured, [*values, *options.names])
        idle = {n for n, p in parameters.PARAMETERS.items() if not set(p.modes) <= needed}
        if has_database(values) or idle & set(options.names):
            raise
        return first_guess({n: v for n, v in values.items() if n not in idle}, options, lenders)
