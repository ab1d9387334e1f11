"""WAMIT's numeric output for one body, with the input files that give it its dimensions.

WAMIT has y to port, z up and the time factor exp(+i omega t). For the length scale L, and with
r rotations among a coefficient's modes, it divides by

    added mass  rho L^(3 + r)          damping    rho omega L^(3 + r)
    wave load   rho g L^(2 + r)        restoring  rho g L^(2 + r)
"""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from diffsea.base import limits
from diffsea.base.errors import InputError, located
from diffsea.base.reading import read_bytes, sisters
from diffsea.hydro.axes import has_mirror_symmetry

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?"
_LEADING = re.compile(rf"(?:[\s,]*{_NUMBER}(?![^\s,+!-]))*")
_ROTATIONS = np.array([0, 0, 0, 1, 1, 1])
# The period that stands for infinite frequency.
_INFINITE = 0


def _sister(path: Path, suffix: str) -> Path | None:
    return next((p for p in sisters(path) if p.suffix.lower() == suffix), None)


def _text(path: Path, suffix: str, need: str = "") -> str:
    if (file := _sister(path, suffix)) is None and need:
        raise InputError(f"{path.stem}{suffix}, which gives {need}, must lie beside it.")
    # Only a title can be other than ASCII.
    return read_bytes(file, limits.TABLE_BYTES).decode("ascii", "ignore") if file else ""


def _numbers(line: str) -> list[float]:
    """Those at the start of a line, before any comment."""
    start = _LEADING.match(line)
    found = re.findall(_NUMBER, start[0] if start else "")
    return [float(word.lower().replace("d", "e")) for word in found]


def _rows(text: str, widths: tuple[int, ...], modes: slice) -> np.ndarray:
    """A table of numbers, padded with zeros. Its first line may be a header."""
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        row = _numbers(line)
        if len(row) in widths:
            rows.append(row + [0.0] * (widths[-1] - len(row)))
        elif line.strip() and (row or rows):
            raise InputError(f"line {number} should have {widths[-1]} numbers. Is the file cut?")
    if not rows or not np.isin(np.array(rows)[:, modes], range(1, 7)).all():
        raise InputError("it must hold the modes 1 to 6 of one rigid body, and no others.")
    return np.array(rows)


def _stated(report: str, label: str) -> list[float]:
    found = re.search(rf"{label}[^:=\n]*[:=](.*)", report, re.IGNORECASE)
    return _numbers(found[1]) if found else []


def read_wamit(path: Path, rho: float | None) -> dict[str, Any]:
    """The fields of a database with z up, from `name.1`. `rho` serves where no file states it.

    `weighed_at` is the CG for which the restoring was written, or is empty if that is not known.
    """
    report = _text(path, ".out")
    # The titles come first, and may say anything.
    if start := re.search(rf"Gravity: *{_NUMBER} +Length scale", report):
        report = report[start.start() :]
    scale, gravity = _scale(path, report)
    rho, matrices = _body(path, report, rho)
    if not 500 < rho < 2000 or abs(gravity - 9.81) > 0.1:
        raise InputError(f"its rho is {rho:g} and its g is {gravity:g}. Run WAMIT in kg and m.")
    if any(any(_stated(report, name)[:1]) for name in ("XBODY", "YBODY", "PHIBODY")):
        raise InputError("its body is moved or turned. Run it with XBODY, YBODY and PHIBODY at 0.")
    sizes = scale ** (_ROTATIONS[:, None] + _ROTATIONS)

    rows = _rows(_text(path, ".1"), (4, 5), slice(1, 3))
    periods, index = np.unique(-rows[:, 0], return_inverse=True)
    periods, table = -periods, np.zeros((len(periods), 6, 6, 2))
    table[index, rows[:, 1].astype(int) - 1, rows[:, 2].astype(int) - 1] = rows[:, 3:]
    table *= (rho * scale**3 * sizes)[..., None]
    if not np.einsum("nii->ni", table[..., 0]).all():
        raise InputError("some period lacks a mode. Run WAMIT with all six, and keep whole files.")
    listed = np.array(re.findall(rf"Wave period \(sec\) *= *({_NUMBER})", report), float)
    if len(listed) and not np.isclose(listed.max(), periods.max(), rtol=1e-3):
        raise InputError("its first column is not the period. Run WAMIT with IPEROUT = 1.")
    is_finite, limit = periods > 0, table[periods == _INFINITE, ..., 0]
    omega = 2 * np.pi / periods[is_finite]

    with located(f"{path.stem}.hst"):
        rows = _rows(_text(path, ".hst", "the restoring"), (3,), slice(0, 2))
    restoring = np.zeros((6, 6))
    restoring[rows[:, 0].astype(int) - 1, rows[:, 1].astype(int) - 1] = rows[:, 2]
    wave_omega, direction, loads = _loads(path)
    if not len(listed):
        _check_periods(omega, table[is_finite, 2, 2, 1], wave_omega, loads[..., 2])
    found = dict(
        encounter_omega=omega,
        added_mass=table[is_finite, ..., 0],
        radiation_damping=table[is_finite, ..., 1] * omega[:, None, None],
        infinite_added_mass=limit[0] if len(limit) else None,
        omega=wave_omega,
        direction=direction,
        excitation=loads * rho * gravity * scale ** (2 + _ROTATIONS),
        restoring=restoring * rho * gravity * scale**2 * sizes,
        rho=rho,
        depth=_depth(path, report),
        is_symmetric=has_mirror_symmetry(table[..., 0]),
        reference=(0.0, 0.0, (*_stated(report, "ZBODY"), 0.0)[0]),
        method="WAMIT",
        **matrices,
    )
    # The report serves only if it is of the run that wrote the restoring.
    is_own = np.isclose([*_stated(report, r"C\(4,4\)"), np.nan][0], restoring[3, 3], rtol=1e-3)
    return found | {"weighed_at": _stated(report, "Center of Gravity") if is_own else []}


def _check_periods(omega: np.ndarray, damping: np.ndarray, waves: np.ndarray, loads: Any) -> None:
    """By Haskind's relation, the file's heave damping over its squared load is a wavenumber."""
    damping, squares = np.interp(waves, omega, damping), np.mean(np.abs(loads) ** 2, axis=1)
    is_clear = (damping > 1e-3 * damping.max()) & (squares > 1e-4 * squares.max())
    falls = np.diff(np.log(damping[is_clear] / squares[is_clear])) < -1e-3
    if len(falls) and falls.mean() > 0.7:
        raise InputError(
            "its first column is a frequency or a wavenumber, and must be the period. Run WAMIT "
            "with IPEROUT = 1, or HAMS with Output_frequency_type 4."
        )


def _loads(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    with located(f"{path.stem}.3"):
        rows = _rows(_text(path, ".3", "the wave loads"), (7,), slice(2, 3))
        rows = rows[rows[:, 0] > 0]
        omega, i = np.unique(2 * np.pi / rows[:, 0], return_inverse=True)
        degrees, j = np.unique(rows[:, 1] % 360, return_inverse=True)
        loads = np.full((len(omega), len(degrees), 6), np.nan, complex)
        loads[i, j, rows[:, 2].astype(int) - 1] = rows[:, 5] - 1j * rows[:, 6]
        if np.isnan(loads).any():
            raise InputError("some period lacks a heading or a mode. Is the file cut?")
    return omega, np.radians(degrees), loads


def _scale(path: Path, report: str) -> tuple[float, float]:
    """The length scale and g."""
    found = _numbers((*_text(path, ".gdf").splitlines(), "", "")[1])
    found = found or _stated(report, "Length scale") + _stated(report, "Gravity")
    if len(found) < 2 or not found[0] > 0:
        raise InputError(f"{path.stem}.gdf or .out must lie beside it, and give ULEN and GRAV.")
    return found[0], found[1]


def _depth(path: Path, report: str) -> float:
    if "water depth" not in report.lower():
        warnings.warn(f"with no {path.stem}.out, the water is taken as deep.", stacklevel=2)
    return (*_stated(report, "Water depth"), np.inf)[0]


def _body(path: Path, report: str, rho: float | None) -> tuple[float, dict[str, Any]]:
    """The density and the body's matrices, from either form of the force control file."""
    text = _text(path, ".frc", "the mass")
    lines = [row for row in map(_numbers, text.splitlines()[1:]) if row][1:]
    values = [x for row in lines for x in row]
    with located(f"{path.stem}.frc"):
        if len(lines) > 2 and len(lines[2]) != 3 and len(lines[1]) == 3:
            return values[0], _external(values[4:])
        if len(values) < 10:
            raise InputError("it is too short for either of WAMIT's forms. Is it cut?")
        rho = (*_stated(report, "Water density"), rho)[0]
        volumes, buoyancy = _stated(report, "Volumes"), _stated(report, "Center of Buoyancy")
        if len(volumes) < 3 or len(buoyancy) < 3:
            raise InputError(f"its first form needs {path.stem}.out, for the displaced volume.")
        if rho is None:
            raise InputError("its first form states no density. Give rho under [vessel].")
    # The body floats freely, with its CG over its centre of buoyancy.
    mass, radii = rho * np.median(volumes[:3]), np.reshape(values[1:10], (3, 3))
    arm = np.cross([*buoyancy[:2], values[0]], np.eye(3))
    return rho, {"mass": mass * np.block([[np.eye(3), arm], [-arm, radii * np.abs(radii)]])}


def _external(values: list[float]) -> dict[str, np.ndarray]:
    matrices = {}
    for name in ("mass", "external_damping", "external_stiffness"):
        flag, *values = values or [np.nan]
        if flag == 1 and len(values) >= 36:
            matrices[name], values = np.reshape(values[:36], (6, 6)), values[36:]
        elif flag == 0 and name == "mass":
            raise InputError(
                "its IMASS is 0, so it gives no mass or inertia. Set IMASS to 1, and write the "
                "6 by 6 mass matrix, about the origin, under it."
            )
        elif flag != 0:
            raise InputError(f"its {name.replace('_', ' ')} matrix must be written out, after a 1.")
    return matrices
