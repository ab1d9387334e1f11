"""A simulation's result as a table, and on disk."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from diffsea.base import limits
from diffsea.base.errors import InputError
from diffsea.base.writing import netcdf_bytes, staged

if TYPE_CHECKING:
    from diffsea.solve.result import Column, Result

_SOURCE = "diffsea simulate"
_PORTS = {"": "Motion", "rate": "MotionRate", "excitation": "Excitation"}


def _named_columns(vessel: str, result: "Result") -> Iterator["Column"]:
    """A named vessel's outputs are named by object and port."""
    for name, unit, values in result.columns():
        mode, _, port = name.partition("_")
        if name in result.forces:
            yield f"{vessel}.{name}", unit, values
        elif mode in result.modes:
            yield f"{vessel}.{_PORTS[port]}.{mode}", unit, values
    for port, unit, names, table in (
        ("Position", "m", ("north", "east", "down"), result.position),
        ("Rotation", "rad", ("roll", "pitch", "heading"), result.rotation),
    ):
        for name, column in zip(names, np.asarray(table).T, strict=True):
            if not np.isnan(column[0]):
                yield f"{vessel}.{port}.{name}", unit, column


def _all_columns(results: Mapping[str, "Result"]) -> Iterator["Column"]:
    if "" in results:
        yield from results[""].columns()
        return
    yield "time", "s", np.asarray(next(iter(results.values())).ts)
    for name, result in results.items():
        yield from _named_columns(name, result)


def to_frame(results: Mapping[str, "Result"]) -> pd.DataFrame:
    """One row an output time, under headers such as `roll [rad]`, for vessels by name."""
    from diffsea.solve.result import header

    return pd.DataFrame({header(name, unit): x for name, unit, x in _all_columns(results)})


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
