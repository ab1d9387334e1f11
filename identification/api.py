"""`fit`: from a case file or from objects, to a result."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import optax
import threadpoolctl

from diffsea import AbstractVessel, CoefficientWarning, InputError, ShortWaveWarning, Waves
from diffsea.base.errors import ContradictionWarning, ParametricRollWarning, located
from diffsea.files.sections import validated
from diffsea.solve.simulate import check_solver
from identification.case import FitOptions
from identification.inference.estimates import Estimates
from identification.inference.judgement import CONTRADICTORY, answer_to
from identification.inference.summarise import summarise
from identification.inference.uncertainty import Linearisation
from identification.likelihood.objective import Objective
from identification.problem.conditions import by_condition
from identification.problem.parts import in_parts
from identification.problem.plan import Plan
from identification.problem.preparation import as_source, prepare
from identification.problem.setup import Method, Problem, set_up
from identification.records.from_case import open_case
from identification.records.measurement import Measurement
from identification.records.record import Record
from identification.result import FitResult
from identification.search.descent import Progress
from identification.search.optimum import find_optimum
from identification.summary import Notice

if TYPE_CHECKING:
    import diffrax

_CODES = {ShortWaveWarning: "short_waves", CoefficientWarning: "coefficients"}
_CODES |= {ContradictionWarning: CONTRADICTORY, ParametricRollWarning: "parametric_roll"}
# A fit's matrices are small, and the threads of NumPy's BLAS would only spin against XLA's.
one_blas_thread = threadpoolctl.ThreadpoolController().wrap(limits=1, user_api="blas")


@one_blas_thread
def fit(
    case: str | PathLike[str] | AbstractVessel | Mapping[str, Any],
    records: Record | Sequence[Record] = (),
    *,
    progress: Progress | None = None,
    solver: "diffrax.AbstractSolver | None" = None,
    optimiser: optax.GradientTransformation | None = None,
    **options: Any,
) -> FitResult:
    """Fit a vessel's parameters to measured motion, and say how far each can be trusted.

    Args:
        case: The path of a case file, or a vessel with known values and first guesses. It may have
            forces, or be of your own class: the fit moves the leaves of that tree. A dict stands
            for a `[vessel]` table, which needs only `length`, `breadth` and `draught`.
        records: With a vessel, the records to fit.
        progress: Called with the stage, the solves so far and the nrmse.
        solver: An adaptive Diffrax solver for the records in time, in place of the fast path.
        optimiser: Any Optax transformation, to choose each step's direction in place of Gauss and
            Newton's. The trust region sets the step's length, so a learning rate has no effect.
        **options: With a vessel, the keys of `[fit]`: `free`, `priors`, `bounds`, `scale`,
            `full_scale_rho`, `max_iterations` and `hull_error`.

    Raises:
        InputError: The case or a record cannot be used. A fit that does not converge is returned,
            and says so.
    """
    progress = progress or (lambda *_: None)
    if solver is not None:
        check_solver(solver)
    if optimiser is not None and not isinstance(optimiser, optax.GradientTransformation):
        raise InputError("optimiser must be an Optax transformation, such as optax.adam(0.1).")
    method = Method(solver, optimiser)
    if isinstance(case, AbstractVessel | Mapping):
        case = as_source(case)
        records = [records] if isinstance(records, Record) else records
        return fit_measured(
            *prepare(case, records, validated(FitOptions, options)), method, progress
        )
    if records or options:
        raise InputError("a case file holds its own records and options. Pass it alone.")
    tables, values, records = open_case(path := Path(case))
    with located(path):
        result = fit_measured(*prepare(values, records, tables.fit), method, progress)
    return replace(result, source=(path.absolute(), tables))


def fit_measured(
    vessel: AbstractVessel,
    measurements: Sequence[Measurement],
    options: Plan,
    method: Method,
    progress: Progress,
    near: Linearisation | None = None,
) -> FitResult:
    """Fit records that are already read. `near` is the fit of a like problem, to start from."""
    measurements, options = by_condition(measurements, options)
    parts, notices = in_parts(measurements, vessel)
    # Another leg has another sea.
    near = near if near and len(parts) == len(near.likelihoods) == 1 else None
    problem = set_up(vessel, parts, options, method)
    notices = [*options.notices, *notices, *_sea_notices(problem), *_draught_notices(problem)]

    def estimate(objective: Objective, near: Linearisation | None) -> Estimates:
        optimum = find_optimum(objective, progress, near and (near.unknowns, near.values))
        progress("working out the intervals", 0, float("nan"))
        return Estimates(Linearisation(objective, optimum))

    progress("compiling", 0, float("nan"))
    estimates, notices = answer_to(problem, estimate, near, notices)
    return FitResult(summarise(estimates, notices), estimates.fit)


def _draught_notices(problem: Problem) -> list[Notice]:
    trusted = [trial.measurement for trial in problem.trials if trial.hull_error]
    if len({str(record.options.vessel.get("database")) for record in trusted}) < 2:
        return []
    message = (
        "The hull's errors are taken to be the same in each record's database. At another draught "
        "they are only partly so, and GM's interval may be too narrow. Calibrate near the draught "
        "at which she sails, or fit this record alone to compare."
    )
    return [Notice(code="other_draught", message=message)]


def _sea_notices(problem: Problem) -> list[Notice]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for trial in problem.trials:
            starts = {name: problem.parameters[i].start for name, i in trial.indices.items()}
            record, vessel = trial.measurement, trial.subject.replace(**starts).vessel
            # Of an unknown sea, one wave of no height checks that the vessel can meet any.
            waves = Waves(0.0, 1e3, 0.0, 0.0) if record.options.sea == "unknown" else record.waves
            with located(record.name):
                vessel.check_sea(waves)
                vessel.check_voyage(waves, record.track, not record.options.is_spectral)
    found = {str(w.message): _CODES[w.category] for w in caught if w.category in _CODES}
    return [
        Notice(code=code, message=message[0].upper() + message[1:])
        for message, code in found.items()
    ]
