"""`fit`: from a case file or from objects, to a result."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from diffsea import InputError, LocalWaveVessel, ShortWaveWarning
from diffsea.errors import located
from diffsea.files.build import build_track, build_waves
from diffsea.files.case import read_case, validated
from diffsea.local_wave import parameters
from identification.case import FitCase, FitOptions, RecordOptions
from identification.diagnostics import diagnose
from identification.estimates import Estimates
from identification.problem import Problem, first_guess, set_up, settings_of
from identification.records.record import Measurement, Record, measure
from identification.result import FitResult
from identification.search import Progress, Search
from identification.summarise import summarise
from identification.summary import Notice
from identification.uncertainty import Linearisation


def fit(
    case: str | PathLike[str] | LocalWaveVessel,
    records: Record | Sequence[Record] = (),
    *,
    progress: Progress | None = None,
    **options: Any,
) -> FitResult:
    """Fit a vessel's parameters to measured motion, and say how far each can be trusted.

    Args:
        case: The path of a case file, or a vessel with known values and first guesses.
        records: With a vessel, the records to fit.
        progress: Called with the stage, the solves so far and the nrmse.
        **options: With a vessel, the keys of `[fit]`: `free`, `priors`, `bounds`, `scale`,
            `full_scale_rho` and `max_iterations`.

    Raises:
        InputError: The case or a record cannot be used. A fit that does not converge is returned,
            and says so.
    """
    progress = progress or (lambda *_: None)
    if isinstance(case, LocalWaveVessel):
        records = [records] if isinstance(records, Record) else records
        return _fit(settings_of(case), records, validated(FitOptions, options), progress)
    if records or options:
        raise InputError("a case file holds its own records and options. Pass it alone.")
    path = Path(case)
    tables = read_case(path, FitCase)
    with located(path):
        result = _fit(tables.vessel, _records_of(tables, path.parent), tables.fit, progress)
    return replace(result, source=(path.absolute(), tables))


def _records_of(case: FitCase, folder: Path) -> list[Record]:
    waves = build_waves(case.waves, case.water.depth, folder)
    track = case.track and build_track(case.track, folder)
    records = []
    for number, section in enumerate(case.records, 1):
        with located(f"records {number}"):
            own = waves if section.sea != "calm" else None
            if section.waves is not None:
                own = build_waves(section.waves, case.water.depth, folder)
            records.append(
                Record(
                    folder / section.file,
                    waves=own,
                    track=build_track(section.track, folder) if section.track else track,
                    name=section.file,
                    **section.model_dump(include=set(RecordOptions.model_fields)),
                )
            )
    return records


def _fit(
    values: Mapping[str, Any], records: Sequence[Record], options: FitOptions, progress: Progress
) -> FitResult:
    if not records:
        raise InputError("there is no record to fit. Give one.")
    freed = [options, *(record.options for record in records)]
    named = [*values, *(name for owner in freed for name in owner.names)]
    modes = parameters.modes_of([name for name in named if name in parameters.PARAMETERS])
    measurements = []
    for number, record in enumerate(records, 1):
        with located(name := record.name or f"record {number}"):
            measurements.append(measure(record, name, modes or parameters.MODES))
    with located("vessel"):
        vessel = _vessel_for(values, measurements, options)

    notices = [notice for measurement in measurements for notice in measurement.notices]
    problem = set_up(vessel, measurements, options)
    notices += _sea_notices(problem)
    while True:
        optimum = Search(problem, progress).run()
        progress("working out the intervals", 0, float("nan"))
        estimates = Estimates(Linearisation(problem, optimum))
        posing = [name for name in estimates.posing_as_information() if name not in options.names]
        if not posing:
            break
        options = options.model_copy(update={"free": [*options.free, *posing]})
        problem = set_up(vessel, measurements, options)
        message = (
            f"{' and '.join(posing)} was fitted although it is given as fixed: a fixed value would "
            "have decided the inertia or GM, with a tight interval, whether it is right or not. If "
            "it was measured, give it a prior."
        )
        notices.append(Notice(code="damping_freed", message=message, parameters=posing))
    summary = summarise(estimates, optimum, diagnose(estimates, optimum) + notices)
    return FitResult(summary, estimates.fit)


def _vessel_for(
    values: Mapping[str, Any], measurements: Sequence[Measurement], options: FitOptions
) -> LocalWaveVessel:
    """The shared vessel. A mode that no channel depends on need not be complete."""
    lenders = [measurement.options for measurement in measurements]
    try:
        return first_guess(values, options, lenders)
    except InputError:
        measured = {mode for measurement in measurements for mode in measurement.channels}
        needed = parameters.moving_with(measured, [*values, *options.names])
        idle = {n for n, p in parameters.PARAMETERS.items() if not set(p.modes) <= needed}
        if idle & set(options.names):
            raise
        return first_guess({n: v for n, v in values.items() if n not in idle}, options, lenders)


def _sea_notices(problem: Problem) -> list[Notice]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ShortWaveWarning)
        for model in problem.models:
            model.vessel.check_sea(model.measurement.waves)
    messages = dict.fromkeys(str(w.message) for w in caught if w.category is ShortWaveWarning)
    return [Notice(code="short_waves", message=message) for message in messages]
