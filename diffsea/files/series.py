"""A simulation's result as a table, and on disk."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from diffsea import limits
from diffsea.conventions import LOAD_UNITS, MOTION_UNITS
from diffsea.errors import InputError
from diffsea.files.output import netcdf_bytes, staged

if TYPE_CHECKING:
    from diffsea.solve.result import Result

_SOURCE = "diffsea simulate"
_PORTS = {"": "Motion", "_rate": "MotionRate", "_excitation": "Excitation"}

Column = tuple[str, str, np.ndarray]


def _columns(result: "Result", vessel: str = "") -> Iterator[Column]:
    """Each output's name, unit and values. A named vessel's are named by object and port."""
    for ending, port in _PORTS.items():
        for mode in result.modes:
            unit = LOAD_UNITS[mode] if port == "Excitation" else MOTION_UNITS[mode]
            name = f"{vessel}.{port}.{mode}" if vessel else mode + ending
            yield name, unit + "/s" * (port == "MotionRate"), np.asarray(result[mode + ending])
    position, rotation = np.asarray(result.position).T, np.asarray(result.rotation).T
    if not vessel:
        # The track itself, without surge, sway and yaw, so that a fit can read it back.
        track = (
            np.asarray(result.horizontal.track).T
            if result.horizontal
            else (*position[:2], rotation[2])
        )
        yield from zip(("north", "east", "heading"), ("m", "m", "rad"), track, strict=True)
        return
    for port, unit, names, values in (
        ("Position", "m", ("north", "east", "down"), position),
        ("Rotation", "rad", ("roll", "pitch", "heading"), rotation),
    ):
        for name, column in zip(names, values, strict=True):
            if not np.isnan(column[0]):
                yield f"{vessel}.{port}.{name}", unit, column


def _all_columns(results: Mapping[str, "Result"]) -> Iterator[Column]:
    yield "time", "s", np.asarray(next(iter(results.values())).ts)
    for name, result in results.items():
        yield from _columns(result, name)


def to_frame(results: Mapping[str, "Result"]) -> pd.DataFrame:
    """One row an output time, under headers such as `roll [rad]`, for vessels by name."""
    return pd.DataFrame({f"{name} [{unit}]": x for name, unit, x in _all_columns(results)})


def write_series(results: Mapping[str, "Result"], path: Path) -> None:
    """Write the results as CSV or netCDF, by the path's ending."""
    with staged(path.parent) as scratch:
        if path.suffix.lower() == ".csv":
            to_frame(results).to_csv(scratch / path.name, index=False, float_format="%.15g")
            return
        import xarray

        variables = {n: ("time", x, {"units": unit}) for n, unit, x in _all_columns(results)}
        dataset = xarray.Dataset(variables, attrs={"source": _SOURCE, "format": 1})
        (scratch / path.name).write_bytes(netcdf_bytes(dataset))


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
