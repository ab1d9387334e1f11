"""A simulation's result as a table, and on disk."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from diffsea import limits
from diffsea.conventions import LOAD_UNITS, MODES, MOTION_UNITS
from diffsea.errors import InputError
from diffsea.files.output import staged

if TYPE_CHECKING:
    from diffsea.solve.result import Result

_TRACK_HEADERS = "north [m],east [m],heading [rad]"
_SOURCE = "diffsea simulate"


def _columns(result: "Result") -> list[tuple[str, str, np.ndarray]]:
    """Each output's name, unit and values."""
    ports = [
        ("", MOTION_UNITS, result.motion),
        ("_rate", {mode: f"{unit}/s" for mode, unit in MOTION_UNITS.items()}, result.motion_rate),
        ("_excitation", LOAD_UNITS, result.excitation),
    ]
    position = np.asarray(result.position)
    return [
        ("time", "s", np.asarray(result.ts)),
        *(
            (mode + suffix, units[mode], np.asarray(values)[:, MODES.index(mode)])
            for suffix, units, values in ports
            for mode in result.modes
        ),
        ("north", "m", position[:, 0]),
        ("east", "m", position[:, 1]),
        ("heading", "rad", np.asarray(result.rotation)[:, 2]),
    ]


def to_frame(result: "Result") -> pd.DataFrame:
    """One row an output time, under headers such as `roll [rad]`."""
    return pd.DataFrame({f"{name} [{unit}]": values for name, unit, values in _columns(result)})


def _is_simulation(path: Path) -> bool:
    if path.suffix.lower() == ".csv":
        with path.open(encoding="utf-8", errors="replace") as file:
            header = file.readline(1000).strip()
        return "_excitation [" in header and header.endswith(_TRACK_HEADERS)
    import xarray

    try:
        with xarray.open_dataset(path, engine="netcdf4") as dataset:
            return dataset.attrs.get("source") == _SOURCE
    except OSError:
        return False


def check_destination(path: Path, overwrite: bool) -> None:
    """Raise `InputError` for an unknown format, or a file that is not an earlier simulation."""
    if path.suffix.lower() not in (".csv", ".nc") or path.is_dir():
        raise InputError(f"{path}: the output must be a file that ends in .csv or .nc.")
    if path.exists() and not overwrite and not _is_simulation(path):
        raise InputError(f"{path} exists and is not a simulation. Use another name, or --force.")


def write_series(result: "Result", path: Path) -> None:
    """Write the result as CSV or netCDF, by the path's ending."""
    with staged(path.parent) as scratch:
        if path.suffix.lower() == ".csv":
            to_frame(result).to_csv(scratch / path.name, index=False, float_format="%.15g")
            return
        import xarray

        variables = {n: ("time", values, {"units": unit}) for n, unit, values in _columns(result)}
        dataset = xarray.Dataset(variables, attrs={"source": _SOURCE, "format": 1})
        dataset.to_netcdf(scratch / path.name, engine="netcdf4")


def read_netcdf(path: Path) -> pd.DataFrame:
    """The series along a netCDF file's longest dimension, with their units in the headers."""
    import xarray

    try:
        dataset = xarray.open_dataset(path, engine="netcdf4", decode_timedelta=False)
    except (OSError, ValueError):
        raise InputError("there is no netCDF file of this name that can be read.") from None
    with dataset:
        along = max(dataset.sizes, key=lambda name: dataset.sizes[name], default=None)
        limits.refuse_past(limits.ROWS, dataset.sizes.get(along, 0), "rows", "Split the file.")
        return pd.DataFrame(
            {
                f"{name} [{series.attrs.get('units', '')}]": series.to_numpy()
                for name, series in dataset.variables.items()
                if series.dims == (along,)
            }
        )
