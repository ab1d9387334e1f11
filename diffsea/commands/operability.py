"""`operability`."""

from pathlib import Path

import numpy as np
import xarray

from diffsea.base.errors import InputError, located
from diffsea.base.writing import netcdf_bytes
from diffsea.commands.studies import one_case, statistic_of
from diffsea.files import ownership
from diffsea.files.case import CaseFile
from diffsea.files.scatter import read_scatter
from diffsea.files.study_sections import OperabilitySection
from diffsea.studies.case import Case
from diffsea.studies.nordforsk import preset_limits
from diffsea.studies.operability import Operability
from diffsea.view import operability_page
from diffsea.view.title_block import title_of, vessel_of
from diffsea.waves.track import usual_speed

_UNITS = {"operable": "%", "limiting_hs": "m"}


def _limits(tables: CaseFile, options: OperabilitySection, case: Case) -> dict[str, float]:
    """The user's own replace the preset's."""
    if not options.preset:
        return options.limits
    preset = preset_limits(options.preset, float(case.vessel.value("length")))
    points = {name.partition("_")[0] for name in preset} - {"roll", *tables.statistics.points}
    if points:
        raise InputError(
            f"the preset needs the point '{min(points)}'. Give it under [statistics], as in "
            f"points = {{ {min(points)} = [forward, starboard, down] }}."
        )
    own = {name.removesuffix("_deg") for name in options.limits}
    return {n: x for n, x in preset.items() if n.removesuffix("_deg") not in own} | options.limits


def _csv(study: xarray.Dataset, value: str, reason: str) -> str:
    """With its interval, if it has one."""
    ends = [name for name in (f"{value}_low", f"{value}_high") if name in study]
    order = [name for name in ("towards_deg", "speed", "period") if name in study[value].dims]
    table = study[[value, reason, *ends]].to_dataframe(order).reset_index()
    headers = {name: f"{name} [{_UNITS[value]}]" for name in (value, *ends)}
    headers["period"] = f"{study['period'].attrs['kind']} [s]"
    return table.rename(columns=headers).to_csv(index=False, float_format="%.6g")


def operability(tables: CaseFile, path: Path, folder: Path, overwrite: bool) -> str:
    """Write the tables and the page, and return the outcome in words."""
    if (options := tables.operability) is None:
        raise InputError(f"{path}: it needs an [operability] table, with a scatter diagram.")
    scatter = read_scatter(path.parent / options.scatter, options.period)
    case = one_case(tables, path)
    with located(path), located("operability"):
        limits = _limits(tables, options, case)
        names = dict.fromkeys(
            [*(name.removesuffix("_deg") for name in limits), *tables.statistics.names]
        )
        # The largest value of one run has no meaning here, though a sweep may want it.
        wanted = [n for n in names if not n.endswith("_max") or n not in tables.statistics.names]
        study = Operability(
            scatter,
            limits,
            options.towards_deg and np.radians(options.towards_deg),
            options.speed or usual_speed(case.track),
            statistics=[statistic_of(name, tables.statistics) for name in wanted],
            gamma=options.gamma,
            spreading=options.spreading,
            depth=float(case.depth),
        ).dataset(case.vessel, options.result and path.parent / options.result)
    facts = {"Vessel": vessel_of(case.vessel, tables.name), "Seas": options.scatter}
    files = {
        "operability.nc": netcdf_bytes(study),
        "operability.csv": _csv(study, "operable", "decided_by"),
        "limiting_hs.csv": _csv(study, "limiting_hs", "limited_by"),
        "report.html": operability_page.page(study, title_of((path, tables), path.name), facts),
    }
    ownership.write_files(folder, files, tables.inputs(path), overwrite)
    report = f"Report: {(folder / 'report.html').absolute()}"
    return "\n".join([*operability_page.outcome(study), report])
