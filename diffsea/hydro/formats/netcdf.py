"""diffsea's own netCDF file of coefficients. Its variables have Capytaine's names."""

from typing import Any

import numpy as np
import xarray

from diffsea.base.conventions import SIX_MODES
from diffsea.base.errors import InputError
from diffsea.hull.form import HullForm

SOURCE, _FORMAT = "diffsea hydro", 1
DOFS = [mode.title() for mode in SIX_MODES]
SQUARE = ("influenced_dof", "radiating_dof")
# Each of the database's matrices, under its name in a file.
NAMES = {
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
_GRIDS = ("encounter_omega", "omega", "towards_deg")
_SKIN = "The port side in m: x forward, y to port, z up from the baseline"


def as_dataset(database: Any) -> xarray.Dataset:
    """A `Database` as its file holds it. The names of each further speed end in `_2`, `_3`, ..."""
    dataset = _of_one_speed(database)
    others = [other for other in database.family if other.speed != database.speed]
    for number, other in enumerate(others, 2):
        own = _of_one_speed(other).drop_vars("hull", errors="ignore")
        own = own.rename({name: f"{name}_{number}" for name in (*own.data_vars, *_GRIDS)})
        dataset = dataset.assign(own.data_vars).assign_attrs({f"speed_{number}": other.speed})
    return dataset


def _of_one_speed(database: Any) -> xarray.Dataset:
    variables: dict[str, Any] = {
        name: (("encounter_omega", *SQUARE)[-matrix.ndim :], matrix)
        for field, name in NAMES.items()
        if (matrix := getattr(database, field)) is not None
    }
    loads = np.stack([np.real(database.excitation), np.imag(database.excitation)])
    variables["excitation_force"] = ("complex", "omega", "towards_deg", "influenced_dof"), loads
    coordinates = dict.fromkeys(SQUARE, DOFS) | {
        "encounter_omega": ("encounter_omega", database.encounter_omega, {"units": "rad/s"}),
        "omega": ("omega", database.omega, {"units": "rad/s"}),
        "towards_deg": np.degrees(database.direction).round(9),
        "complex": ["re", "im"],
    }
    attributes = {"source": SOURCE, "format": _FORMAT, "conventions": _CONVENTIONS}
    for name in ("method", "rho", "speed", "depth", "reference", "size"):
        if (value := getattr(database, name)) is not None:
            attributes[name] = value
    attributes["is_symmetric"] = int(database.is_symmetric)
    if form := database.form:
        about = {"draught": form.draught, "has_deck": int(form.has_deck), "comment": _SKIN}
        variables["hull"] = ("triangle", "corner", "xyz"), form.skin, about
    return xarray.Dataset(variables, coordinates, attributes)


def read_own(dataset: xarray.Dataset) -> dict[str, Any]:
    """The fields of a database, with those of any `other_speeds`."""
    others = []
    while (speed := f"speed_{len(others) + 2}") in dataset.attrs:
        ending = speed.removeprefix("speed")
        own = dataset[[name for name in dataset.data_vars if str(name).endswith(ending)]]
        own = own.rename(
            {n: str(n).removesuffix(ending) for n in own.variables if str(n).endswith(ending)}
        )
        others.append(_fields(own.assign_attrs(speed=dataset.attrs[speed])))
    return _fields(dataset) | {"other_speeds": others}


def _fields(dataset: xarray.Dataset) -> dict[str, Any]:
    attributes = dataset.attrs
    if attributes["format"] != _FORMAT:
        raise InputError(f"its format is {attributes['format']}. Upgrade diffsea to read it.")
    real, imaginary = dataset["excitation_force"].to_numpy()
    given: dict[str, Any] = {f: dataset[n].to_numpy() for f, n in NAMES.items() if n in dataset}
    given |= {n: tuple(attributes[n].tolist()) for n in ("reference", "size") if n in attributes}
    if "hull" in dataset:
        hull = dataset["hull"]
        given["form"] = HullForm(hull.to_numpy(), float(hull.draught), bool(hull.has_deck))
    return dict(
        encounter_omega=dataset["encounter_omega"].to_numpy(),
        omega=dataset["omega"].to_numpy(),
        direction=np.radians(dataset["towards_deg"].to_numpy()),
        excitation=real + 1j * imaginary,
        is_symmetric=bool(attributes["is_symmetric"]),
        method=attributes["method"],
        **{name: float(attributes[name]) for name in ("rho", "speed", "depth")},
        **given,
    )
