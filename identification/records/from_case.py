"""From a case's tables to its records."""

from pathlib import Path
from typing import Any

from diffsea.base.errors import located
from diffsea.files.build import build_track, build_waves
from diffsea.files.case import RandomTrain
from diffsea.files.hulls import vessel_values
from diffsea.files.sections import read_case
from identification.case import FitCase, RecordOptions, RecordSection
from identification.records.record import STANDARD_INPUT, Record

# A spectral record needs the spectrum itself, which this many components stand for.
_SMOOTH = {"components": 6000}


def _record(case: FitCase, section: RecordSection, folder: Path) -> Record:
    trains = section.waves if section.waves is not None else case.waves * section.takes_waves
    if section.sea == "spectrum":
        trains = [t.model_copy(update=_SMOOTH) if isinstance(t, RandomTrain) else t for t in trains]
    track = section.track or case.track
    options = section.model_dump(include=set(RecordOptions.model_fields), by_alias=True)
    for key in section.vessel.keys() & {"database", "gz_file"}:
        options["vessel"][key] = str(folder / section.vessel[key])
    return Record(
        STANDARD_INPUT if section.file == str(STANDARD_INPUT) else folder / section.file,
        waves=build_waves(trains, case.water.depth, folder),
        track=track and build_track(track, folder),
        name=section.name or section.file,
        probe_tables={probe.file: folder / probe.file for probe in section.probes if probe.file},
        **options,
    )


def open_case(path: Path) -> tuple[FitCase, dict[str, Any], list[Record]]:
    """A case's tables, its vessel's values with any database read, and its records."""
    case, records = read_case(path, FitCase), []
    with located(path):
        free = [name for table in (case.fit, *case.records) for name in table.names]
        sets_kg = "kg" in free or any("kg" in section.vessel for section in case.records)
        values = vessel_values(case.vessel, case, path.parent, sets_kg)
        for number, section in enumerate(case.records, 1):
            with located(f"records {number}"):
                records.append(_record(case, section, path.parent))
    return case, values, records
