"""`fit`: from a case file or from objects, to a result."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import threadpoolctl

from diffsea import AbstractVessel, CoefficientWarning, InputError, ShortWaveWarning, Waves
from diffsea.errors import located
from diffsea.files.sections import read_case, validated
from diffsea.models import with_database_read
from identification.case import FitCase, FitOptions
from identification.descent import Progress
from identification.diagnostics import diagnose
from identification.estimates import Estimates
from identification.freeing import widened_options
from identification.preparation import prepare, records_of
from identification.problem import Problem, first_guess, set_up
from identification.records.measurement import Measurement
from identification.records.record import Record
from identification.result import FitResult
from identification.search import find_optimum
from identification.summarise import summarise
from identification.summary import Notice
from identification.uncertainty import Linearisation

_CODES = {ShortWaveWarning: "short_waves", CoefficientWarning: "coefficients"}
# A fit's matrices are small, and the threads of NumPy's BLAS would only spin against XLA's.
one_blas_thread = threadpoolctl.ThreadpoolController().wrap(limits=1, user_api="blas")


@one_blas_thread
def fit(
    case: str | PathLike[str] | AbstractVessel,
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
    if isinstance(case, AbstractVessel):
        records = [records] if isinstance(records, Record) else records
        settings = validated(FitOptions, options)
        return fit_measured(*prepare(case.settings(), records, settings), settings, progress)
    if records or options:
        raise InputError("a case file holds its own records and options. Pass it alone.")
    path = Path(case)
    tables = read_case(path, FitCase)
    with located(path):
        prepared = prepare(
            with_database_read(tables.vessel, path.parent),
            records_of(tables, path.parent),
            tables.fit,
        )
        result = fit_measured(*prepared, tables.fit, progress)
    return replace(result, source=(path.absolute(), tables))


def fit_measured(
    vessel: AbstractVessel,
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
        if (widened := next(widened_options(estimates), None)) is None:
            break
        options, notice = widened
        vessel, near = first_guess(vessel.settings(), options), estimates.fit
        problem = set_up(vessel, measurements, options)
        notices.append(notice)
    summary = summarise(estimates, diagnose(estimates) + notices)
    return FitResult(summary, estimates.fit)


def _sea_notices(problem: Problem) -> list[Notice]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for model in problem.models:
            record = model.measurement
            # Of an unknown sea, one wave of no height checks that the vessel can meet any.
            waves = Waves(0.0, 1e3, 0.0, 0.0) if record.options.sea == "unknown" else record.waves
            with located(record.name):
                model.vessel.check_sea(waves)
                model.vessel.check_voyage(waves, record.track, not record.options.is_spectral)
    found = {str(w.message): _CODES[w.category] for w in caught if w.category in _CODES}
    return [
        Notice(code=code, message=message[0].upper() + message[1:])
        for message, code in found.items()
    ]
