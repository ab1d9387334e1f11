"""Capytaine's netCDF. It has z up and our time factor, and its phases refer to its origin."""

import warnings
from typing import Any

import numpy as np
import xarray

from diffsea.base.conventions import GRAVITY
from diffsea.base.errors import CoefficientWarning, InputError
from diffsea.hydro.axes import MIRROR, has_mirror_symmetry
from diffsea.hydro.formats.netcdf import DOFS, NAMES, SQUARE
from diffsea.waves.dispersion import wavenumber


def _loads(dataset: xarray.Dataset, is_overtaken: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The whole load and the incident wave's part, shaped (frequency, direction, mode).

    For a wave that the hull overtakes, Capytaine solves the opposite wave at the positive
    frequency, whose loads are the conjugate. In that wave's flow it keeps the horizontal part's
    sign, and not the vertical part's, which is most of what diffracts in surge, heave and pitch.
    """
    if is_overtaken.any():
        warnings.warn(
            "for waves that the hull overtakes, Capytaine's diffraction is only approximate, and a "
            "load may be off by a third or more. For following seas, use `diffsea hydro`.",
            CoefficientWarning,
            stacklevel=2,
        )

    def read(name: str) -> np.ndarray:
        force = dataset[name].transpose("complex", "omega", "wave_direction", SQUARE[0])
        return (force.sel(complex="re") + 1j * force.sel(complex="im")).to_numpy()

    if {"Froude_Krylov_force", "diffraction_force"} <= dataset.keys():
        incident, scattered = read("Froude_Krylov_force"), read("diffraction_force")
    else:
        incident, scattered = read("excitation_force"), 0
    whole = read("excitation_force") if "excitation_force" in dataset else incident + scattered
    turned = is_overtaken[..., None]
    return (
        np.where(turned, np.conj(incident - MIRROR * scattered), whole),
        np.where(turned, incident.conj(), incident),
    )


def _centre(dataset: xarray.Dataset, heave: np.ndarray, k: float, rho: float) -> np.ndarray:
    """The rotation centre, which Capytaine did not save before its version 3.

    A long wave lifts the hull in phase with its crest at the centre of flotation. The load's phase
    places that from the origin, and the stiffness places it from the rotation centre.
    """
    stiffness = dataset["hydrostatic_stiffness"].transpose(*SQUARE).to_numpy()
    direction = dataset["wave_direction"].to_numpy()
    along = np.column_stack([np.cos(direction), np.sin(direction)])
    is_long = k * np.sqrt(stiffness[2, 2] / (rho * GRAVITY)) < 1 and np.isfinite(heave).all()
    centre, finding = np.zeros(3), "no wave is long enough to show it, so it is taken at the origin"
    if is_long:
        flotation = np.array([-stiffness[2, 4], stiffness[2, 3]]) / stiffness[2, 2]
        centre[:2] = np.linalg.lstsq(along, np.angle(heave) / k - along @ flotation, 1e-6)[0]
        x, y = centre[:2].round(3) + 0.0
        finding = f"the loads put it at x = {x:.4g} m, y = {y:.4g} m; z is taken as 0"
    warnings.warn(
        f"the file has no rotation_center, to which the motions refer: {finding}. To give it, set "
        'dataset["rotation_center"] = ("space_coordinate", [x, y, z]) before saving.',
        CoefficientWarning,
        stacklevel=2,
    )
    return centre


def read_capytaine(dataset: xarray.Dataset) -> dict[str, Any]:
    """The fields of a database with z up."""
    if "mass" in dataset and "inertia_matrix" not in dataset:
        dataset = dataset.rename(mass="inertia_matrix")
    for name in ("added_mass", "inertia_matrix", "hydrostatic_stiffness"):
        if name not in dataset:
            raise InputError(
                f"it has no {name}. In Capytaine, give the body a center_of_mass, and use "
                "fill_dataset with hydrostatics."
            )
    if any(not set(DOFS) <= set(dataset[axis].to_numpy()) for axis in SQUARE):
        raise InputError(f"it must have the six modes of one rigid body: {', '.join(DOFS)}.")
    scalars = {"rho": np.nan, "g": GRAVITY, "water_depth": np.inf, "forward_speed": 0.0}
    for name in scalars.keys() & dataset.variables.keys():
        if dataset[name].size > 1:
            raise InputError(f"it holds more than one {name}. Select one, and save that.")
        scalars[name] = float(dataset[name].item())
        dataset = dataset.squeeze(name) if name in dataset.dims else dataset
    dataset = dataset.sel(dict.fromkeys(SQUARE, DOFS))
    dataset = dataset.swap_dims({dataset["omega"].dims[0]: "omega"}).sortby("omega")
    at_infinity = dataset["added_mass"].sel(omega=dataset["omega"] == np.inf)
    # Capytaine leaves NaN where it cannot solve, as in long waves over a shallow bed.
    is_solved = (dataset["added_mass"] + dataset["radiation_damping"]).notnull()
    is_solved = is_solved.all(SQUARE).any([x for x in is_solved.dims if x == "wave_direction"])
    dataset = dataset.sel(omega=is_solved & np.isfinite(dataset["omega"]) & (dataset["omega"] > 0))

    omega, direction = dataset["omega"].to_numpy(), dataset["wave_direction"].to_numpy()
    # Our dispersion relation has our g.
    k = np.asarray(wavenumber(omega * (GRAVITY / scalars["g"]) ** 0.5, scalars["water_depth"]))
    met = omega[:, None] - k[:, None] * scalars["forward_speed"] * np.cos(direction)
    loads, incident = _loads(dataset, met < 0)
    if "rotation_center" in dataset:
        centre = dataset["rotation_center"].to_numpy().reshape(3)
    else:
        centre = _centre(dataset, incident[0, :, 2], k[0], scalars["rho"])
    lead = k[:, None] * (centre[0] * np.cos(direction) + centre[1] * np.sin(direction))

    # At speed each direction has its own encounter frequencies; the nearest to head seas has most.
    ahead = int(np.argmin(np.cos(direction)))
    radiation, encounter = dataset.isel(wave_direction=ahead), met[:, ahead]
    if not (np.diff(encounter, prepend=0) > 0).all():
        raise InputError("at speed, it needs a direction from the beam to dead ahead. Add one.")
    matrices: dict[str, Any] = {
        field: radiation[name].transpose(..., *SQUARE).to_numpy()
        for field, name in list(NAMES.items())[:4]
    }
    if at_infinity.size and not scalars["forward_speed"] and np.isfinite(at_infinity).all():
        matrices["infinite_added_mass"] = at_infinity.transpose(..., *SQUARE).to_numpy()[0]
    return dict(
        encounter_omega=encounter,
        omega=omega,
        direction=direction,
        excitation=loads * np.exp(-1j * lead)[..., None],
        rho=scalars["rho"],
        speed=scalars["forward_speed"],
        depth=scalars["water_depth"],
        is_symmetric=has_mirror_symmetry(matrices["added_mass"]),
        reference=(centre[0], centre[1], centre[2]),
        method="Capytaine",
        **matrices,
    )
