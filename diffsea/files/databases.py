"""Coefficient databases in netCDF: diffsea's own, and Capytaine's."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray

from diffsea import limits
from diffsea.conventions import GRAVITY, SIX_MODES
from diffsea.errors import InputError, located
from diffsea.files.output import netcdf_bytes, staged
from diffsea.files.wamit import read_wamit
from diffsea.hydro.database import Database, has_mirror_symmetry

_SOURCE, _FORMAT = "diffsea hydro", 1
_DOFS = [mode.title() for mode in SIX_MODES]
_SQUARE = ("influenced_dof", "radiating_dof")
# Each of the database's matrices, under its name in a file.
_NAMES = {
    "added_mass": "added_mass",
    "radiation_damping": "radiation_damping",
    "mass": "inertia_matrix",
    "restoring": "hydrostatic_stiffness",
    "infinite_added_mass": "infinite_added_mass",
    "infinite_damping": "infinite_damping",
    "external_damping": "external_damping",
    "external_stiffness": "external_stiffness",
}
_CONVENTIONS = (
    "SI; x forward, y to starboard, z down; equilibrium axes about the reference point; loads "
    "multiply exp(-i omega_e t), per metre of elevation (positive up) above that point"
)


def as_dataset(database: Database) -> xarray.Dataset:
    """The database as its file holds it."""
    variables: dict[str, Any] = {
        name: (("encounter_omega", *_SQUARE)[-matrix.ndim :], matrix)
        for field, name in _NAMES.items()
        if (matrix := getattr(database, field)) is not None
    }
    loads = np.stack([np.real(database.excitation), np.imag(database.excitation)])
    variables["excitation_force"] = ("complex", "omega", "towards_deg", "influenced_dof"), loads
    coordinates = dict.fromkeys(_SQUARE, _DOFS) | {
        "encounter_omega": ("encounter_omega", database.encounter_omega, {"units": "rad/s"}),
        "omega": ("omega", database.omega, {"units": "rad/s"}),
        "towards_deg": np.degrees(database.direction).round(9),
        "complex": ["re", "im"],
    }
    attributes = {"source": _SOURCE, "format": _FORMAT, "conventions": _CONVENTIONS}
    for name in ("method", "rho", "speed", "depth", "reference", "size"):
        if (value := getattr(database, name)) is not None:
            attributes[name] = value
    attributes["is_symmetric"] = int(database.is_symmetric)
    return xarray.Dataset(variables, coordinates, attributes)


def write_database(database: Database, path: Path) -> None:
    """Write the database as netCDF, whole or not at all."""
    with staged(path.parent) as scratch:
        (scratch / path.name).write_bytes(netcdf_bytes(as_dataset(database)))


def read_database(path: Path, rho: float | None = None) -> Database:
    """The database in a file, in diffsea's conventions."""
    with located(path):
        if not path.is_file():
            raise InputError(
                "there is no such file. Check its path, or make it by `diffsea hydro`."
            )
        if path.suffix == ".1":
            database = read_wamit(path, rho)
        elif path.suffix.lower() == ".nc":
            database = _read_netcdf(path)
        else:
            raise InputError("a database is a netCDF file, .nc, or WAMIT's .1 file.")
        if rho is not None and not np.isclose(rho, database.rho):
            raise InputError(f"its rho is {database.rho:g}, not {rho:g}. Leave rho out.")
    return database


def _read_netcdf(path: Path) -> Database:
    try:
        dataset = xarray.open_dataset(path, engine="netcdf4", decode_timedelta=False)
    except (OSError, ValueError):
        raise InputError("this is not a netCDF file that can be read.") from None
    with dataset:
        limits.refuse_past(limits.TABLE_BYTES, dataset.nbytes, "bytes", "Use a coarser database.")
        try:
            return _own(dataset) if dataset.attrs.get("source") == _SOURCE else _capytaine(dataset)
        except InputError:
            raise
        except (KeyError, ValueError, TypeError) as error:
            raise InputError(
                f"this is not a whole database of diffsea's or Capytaine's: {error!s:.120}"
            ) from None


def _own(dataset: xarray.Dataset) -> Database:
    attributes = dataset.attrs
    if attributes["format"] != _FORMAT:
        raise InputError(f"its format is {attributes['format']}. Upgrade diffsea to read it.")
    real, imaginary = dataset["excitation_force"].to_numpy()
    given: dict[str, Any] = {f: dataset[n].to_numpy() for f, n in _NAMES.items() if n in dataset}
    given |= {n: tuple(attributes[n].tolist()) for n in ("reference", "size") if n in attributes}
    return Database(
        encounter_omega=dataset["encounter_omega"].to_numpy(),
        omega=dataset["omega"].to_numpy(),
        direction=np.radians(dataset["towards_deg"].to_numpy()),
        excitation=real + 1j * imaginary,
        is_symmetric=bool(attributes["is_symmetric"]),
        method=attributes["method"],
        **{name: float(attributes[name]) for name in ("rho", "speed", "depth")},
        **given,
    )


def _capytaine(dataset: xarray.Dataset) -> Database:
    """Capytaine has z up, and our time factor. Its phases refer to its origin."""
    for name in ("added_mass", "inertia_matrix", "hydrostatic_stiffness"):
        if name not in dataset:
            raise InputError(
                f"it has no {name}. In Capytaine, give the body a center_of_mass, and use "
                "fill_dataset with hydrostatics."
            )
    if any(not set(_DOFS) <= set(dataset[axis].to_numpy()) for axis in _SQUARE):
        raise InputError(f"it must have the six modes of one rigid body: {', '.join(_DOFS)}.")
    scalars = {"rho": np.nan, "g": GRAVITY, "water_depth": np.inf, "forward_speed": 0.0}
    for name in scalars.keys() & dataset.variables.keys():
        if dataset[name].size > 1:
            raise InputError(f"it holds more than one {name}. Select one, and save that.")
        scalars[name] = float(dataset[name].item())
        dataset = dataset.squeeze(name) if name in dataset.dims else dataset
    dataset = dataset.sel(dict.fromkeys(_SQUARE, _DOFS))
    dataset = dataset.swap_dims({dataset["omega"].dims[0]: "omega"}).sortby("omega")
    at_infinity = dataset["added_mass"].sel(omega=dataset["omega"] == np.inf)
    dataset = dataset.sel(omega=np.isfinite(dataset["omega"]) & (dataset["omega"] > 0))

    parts = ["Froude_Krylov_force", "diffraction_force"]
    force = sum(
        dataset[n] for n in (["excitation_force"] if "excitation_force" in dataset else parts)
    )
    force = xarray.DataArray(force).transpose("complex", "omega", "wave_direction", _SQUARE[0])
    centre = dataset["rotation_center"].to_numpy() if "rotation_center" in dataset else np.zeros(3)
    direction, wavenumber = dataset["wave_direction"].to_numpy(), dataset["wavenumber"].to_numpy()
    lead = wavenumber[:, None] * (centre[0] * np.cos(direction) + centre[1] * np.sin(direction))
    loads = (force.sel(complex="re") + 1j * force.sel(complex="im")).to_numpy()

    # At speed each direction has its own encounter frequencies; the nearest to head seas has most.
    ahead = int(np.argmin(np.cos(direction)))
    radiation = dataset.isel(wave_direction=ahead)
    encounter = dataset["omega"].to_numpy() - wavenumber * scalars["forward_speed"] * np.cos(
        direction[ahead]
    )
    if not (np.diff(encounter, prepend=0) > 0).all():
        raise InputError("at speed, it needs a direction from the beam to dead ahead. Add one.")
    matrices: dict[str, Any] = {
        field: radiation[name].transpose(..., *_SQUARE).to_numpy()
        for field, name in list(_NAMES.items())[:4]
    }
    if at_infinity.size and not scalars["forward_speed"] and np.isfinite(at_infinity).all():
        matrices["infinite_added_mass"] = at_infinity.transpose(..., *_SQUARE).to_numpy()[0]
    return Database(
        encounter_omega=encounter,
        omega=dataset["omega"].to_numpy(),
        direction=direction,
        excitation=loads * np.exp(-1j * lead)[..., None],
        rho=scalars["rho"],
        speed=scalars["forward_speed"],
        depth=scalars["water_depth"],
        is_symmetric=has_mirror_symmetry(matrices["added_mass"]),
        reference=(centre[0], centre[1], centre[2]),
        method="Capytaine",
        **matrices,
    ).turned_over()
