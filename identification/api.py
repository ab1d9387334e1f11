"""`fit`: from a case file or from objects, to a result."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import threadpoolctl

from diffsea import InputError, LocalWaveVessel, ShortWaveWarning, Waves
from diffsea.errors import located
from diffsea.files.sections import read_case, validated
from identification.case import FitCase, FitOptions
from identification.descent import Progress
from identification.diagnostics import diagnose
from identification.estimates import Estimates
from identification.preparation import prepare, records_of
from identification.problem import Problem, set_up, settings_of
from identification.records.measurement import Measurement
from identification.records.record import Record
from identification.result import FitResult
from identification.search import find_optimum
from identification.summarise import summarise
from identification.summary import Notice
from identification.uncertainty import Linearisation

# A fit's matrices are small, and the threads of NumPy's BLAS would only spin against XLA's.
one_blas_thread = threadpoolctl.ThreadpoolController().wrap(limits=1, user_api="blas")


@one_blas_thread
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
        settings = validated(FitOptions, options)
        return fit_measured(*prepare(settings_of(case), records, settings), settings, progress)
    if records or options:
        raise InputError("a case file holds its own records and options. Pass it alone.")
    path = Path(case)
    tables = read_case(path, FitCase)
    with located(path):
        prepared = prepare(tables.vessel, records_of(tables, path.parent), tables.fit)
        result = fit_measured(*prepared, tables.fit, progress)
    return replace(result, source=(path.absolute(), tables))


def fit_measured(
    vessel: LocalWaveVessel,
    measurements: Sequence[Measurement],
    options: FitOptions,
    progress: Progress,
    near: Linearisation | None = None,
) -> FitResult:
    """Fit records that are already read. `near` is the fit of a like problem, to start from."""
    notices = [notice for measurement in measurements for notice in measurement.notices]
    problem = set_up(vessel, measurements, options)
    notices += _sea_notices(problem)
    while True:
        optimum = find_optimum(problem, progress, near and (near.problem.unknowns, near.values))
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
    summary = summarise(estimates, diagnose(estimates) + notices)
    return FitResult(summary, estimates.fit)


def _sea_notices(problem: Problem) -> list[Notice]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ShortWaveWarning)
        for model in problem.models:
            waves = model.measurement.waves
            # Of an unknown sea, one long wave checks that the vessel has a waterplane.
            is_unknown = model.measurement.options.sea == "unknown"
            model.vessel.check_sea(Waves(1.0, 1e-3, 0.0, 0.0) if is_unknown else waves)
    messages = dict.fromkeys(str(w.message) for w in caught if w.category is ShortWaveWarning)
    return [Notice(code="short_waves", message=message) for message in messages]
