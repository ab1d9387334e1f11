"""Solving a case's `[hull]`, and keeping that for the next run."""

import hashlib
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from diffsea.base import runtime
from diffsea.base._jax.cache import edition
from diffsea.base.conventions import GRAVITY
from diffsea.base.errors import InputError, located
from diffsea.files.case import CaseFile
from diffsea.files.hulls import build_form, build_panels
from diffsea.hydro.coefficients import solve_hull, usual_kg, usual_method
from diffsea.hydro.database import Database

Progress = Callable[[int, int], None]
# A voyage's speeds are solved at the nearest multiples of the finest of these Froude numbers that
# takes no more than so many solves.
_FROUDE_STEPS, _MOST_SPEEDS = (0.01, 0.02, 0.05), 6


class CaseHull:
    """That of a case which lies in `folder`."""

    def __init__(self, tables: CaseFile, folder: Path) -> None:
        assert tables.hull is not None
        self.tables, self.section = tables, tables.hull
        self.hull = build_panels(
            tables.hull, folder, build_form(tables.hull, folder, tables.hydro.rho)
        )

    def speeds(self, sailed: Collection[float] = ()) -> list[float]:
        """In m/s: those under `[hydro]`; or else some near those that she has `sailed` at."""
        options, unit = self.tables.hydro, math.sqrt(GRAVITY * self.hull.size[0])
        if given := options.speed or [froude * unit for froude in options.froude or ()]:
            return given
        froudes = np.maximum(list(sailed) or [0], 0) / unit
        choices = [np.unique(np.rint(froudes / step)) * step * unit for step in _FROUDE_STEPS]
        return next((x for x in choices if len(x) <= _MOST_SPEEDS), choices[-1]).tolist()

    def method(self, speeds: Sequence[float]) -> str:
        """That under `[hydro]`, or else the one that suits all these speeds."""
        tables = self.tables
        return tables.hydro.method or usual_method(self.hull, max(speeds), tables.water.depth)

    def solved(self, speeds: Sequence[float], number: int, **options: Any) -> Database:
        """At one of these speeds, by the method that suits all, with `solve_hull`'s options."""
        hydro, section, depth = self.tables.hydro, self.section, self.tables.water.depth
        return solve_hull(
            self.hull,
            speeds[number],
            self.method(speeds),
            encounter_omega=hydro.encounter_omega,
            omega=hydro.omega,
            direction=hydro.towards_deg and np.radians(hydro.towards_deg),
            gyradii=(section.roll_gyradius, section.pitch_gyradius, section.yaw_gyradius),
            rho=hydro.rho,
            depth=depth,
            reciprocal=hydro.reciprocal,
            kg=options.pop("kg", section.kg),
            **options,
        )

    def kept(self, speeds: Sequence[float], kg: float, progress: Progress | None = None) -> Path:
        """The file of its databases at these speeds. Each is solved unless it is in the cache."""
        hull, tables, method = self.hull, self.tables, self.method(speeds)
        inputs = self.section, tables.hydro, tables.water, hull.form, kg, edition("diffsea")

        def path_of(*speeds: float) -> Path:
            key = (
                repr((inputs, speeds, any(speeds) and method)).encode()
                + hull.half.vertices.tobytes()
            )
            return (
                runtime.cache_folder() / f"{hashlib.sha256(key).hexdigest()}{runtime.HULL_ENDING}"
            )

        def shown(number: int, done: int, total: int) -> None:
            if progress:
                progress(number * total + done, len(speeds) * total)

        for number, speed in enumerate(speeds):
            if not _is_whole(path_of(speed)):
                self.solved(speeds, number, kg=kg, progress=partial(shown, number)).save(
                    path_of(speed)
                )
        if not _is_whole(path := path_of(*speeds)):
            Database.joined(
                [replace(Database.read(path_of(x)), method=method) for x in speeds]
            ).save(path)
        return path


def _is_whole(path: Path) -> bool:
    try:
        return path.exists() and bool(Database.read(path))
    except InputError:
        return False


def with_hull_solved(
    values: Mapping[str, Any],
    tables: CaseFile,
    folder: Path,
    sailed: Callable[[tuple[float, float, float]], Collection[float]],
    free: Collection[str] = (),
    progress: Progress | None = None,
) -> dict[str, Any]:
    """A six-mode vessel's values, with the name of a database of the case's hull.

    `sailed` gives her speeds in m/s, from her length, breadth and draught. `free` is what a fit
    will find.
    """
    values = dict(values)
    if "rho" in values:
        hydro = tables.hydro.model_copy(update={"rho": values.pop("rho")})
        tables = tables.model_copy(update={"hydro": hydro})
    with located("hull"):
        own = CaseHull(tables, folder)
        is_known = own.section.kg is not None or values.keys() & {"kg", "gmt"}
        if not is_known and {"kg", "gmt"}.isdisjoint(free):
            raise InputError("the CG's height is not known. Give kg.")
    # The vessel's own KG moves the CG from here, and so needs no other solve.
    reference = float(usual_kg(own.hull)) if own.section.kg is None else own.section.kg
    if own.section.kg is None:
        solid = values.get("gmt", 0) + own.section.free_surface_correction
        values.setdefault("kg", float(own.hull.km - solid) if "gmt" in values else reference)
    speeds = own.speeds(sailed(own.hull.size))
    with located("hull"):
        path = own.kept(speeds, reference, progress)
    return values | {"model": "cummins", "database": str(path)}
