"""`hydro`."""

import warnings
from collections.abc import Callable
from pathlib import Path

from diffsea.base.checkpoint import discard
from diffsea.base.errors import CoefficientWarning, InputError, located
from diffsea.base.writing import staged
from diffsea.files.case import CaseFile
from diffsea.files.solving import CaseHull
from diffsea.hydro.database import Database
from diffsea.vessels.cummins.tables import contradictions_of, faults_of, radiation_of
from diffsea.vessels.models import with_database_read
from diffsea.view import drawing
from diffsea.view.lines_plan import lines_plan
from diffsea.view.retardation_plot import retardation_plot


def _database(
    tables: CaseFile, folder: Path, checkpoints: list[Path], progress: Callable[[int, int], None]
) -> Database:
    """The hull's; or with no `[hull]`, the one that the vessel names."""
    if tables.hull is None:
        if "database" not in tables.vessel:
            raise InputError("give a [hull] to solve, or a [vessel] whose database to convert.")
        return with_database_read(tables.vessel, folder)["database"]
    hull = CaseHull(tables, folder)
    speeds = hull.speeds()

    def solved(number: int) -> Database:
        return hull.solved(
            speeds,
            number,
            checkpoint=checkpoints[number],
            progress=lambda done, total: progress(number * total + done, len(speeds) * total),
        )

    return Database.joined([solved(number) for number in range(len(speeds))])


def hydro(
    tables: CaseFile, path: Path, output: Path, restart: bool, progress: Callable[[int, int], None]
) -> str:
    """Write the database with plots of its memory and its hull beside it, and say what it holds."""
    count, written = len(tables.hydro.speed or tables.hydro.froude or [0]), [output]
    endings = ["", *(f"_{number}" for number in range(2, count + 1))]
    checkpoints = [output.with_suffix(f".unfinished{ending}.sqlite") for ending in endings]
    for checkpoint in checkpoints if restart else ():
        discard(checkpoint)
    with located(path):
        database = _database(tables, path.parent, checkpoints, progress)
    family = database.family or [database]
    for member in family:
        for message in (*contradictions_of(member), *faults_of(member)):
            where = f"at {member.speed:.3g} m/s, " if database.family else ""
            warnings.warn(where + message, CoefficientWarning, stacklevel=2)
    with staged(output.parent) as scratch:
        database.save(scratch / output.name)
        if radiation_of(database, True).has_memory:
            written.append(output.with_suffix(".png"))
            (scratch / written[1].name).write_bytes(drawing.png(retardation_plot(database)))
        if database.form:
            written.append(output.with_suffix(".lines.png"))
            (scratch / written[-1].name).write_bytes(
                drawing.png(lines_plan(database.form, database.kg))
            )
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
    speeds = ", ".join(f"{member.speed:.5g}" for member in family)
    return (
        f"Mass {database.mass[0, 0]:.6g} kg, GMT {database.metacentric_height(3):.4g} m, GML "
        f"{database.metacentric_height(4):.4g} m, at {speeds} m/s.\n"
        f"Wrote {', '.join(map(str, written))}"
    )
