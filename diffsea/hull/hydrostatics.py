"""The table of an upright hull on an even keel."""

from typing import Any, NamedTuple

import numpy as np

from diffsea.base._jax.namespace import namespace_of
from diffsea.hull.form import HullForm
from diffsea.hull.immersion import wet_shares
from diffsea.hull.skin import area_vectors


class Hydrostatics(NamedTuple):
    """In SI. Heights are over the baseline, and `lcb` and `lcf` are in the hull's own x."""

    draught: Any
    volume: Any
    mass: Any
    waterplane_area: Any
    wetted_area: Any
    lcb: Any
    lcf: Any
    kb: Any
    bmt: Any
    bml: Any
    kmt: Any
    kml: Any
    gmt: Any
    gml: Any


def _wetted_area(hull: HullForm, draught: Any) -> Any:
    """The closure of a crack cancels as a vector, so the bottom and each end are summed as such."""
    own = wet_shares(hull.skin, draught) @ np.linalg.norm(area_vectors(hull.skin), axis=1)
    x, _, z = (wet_shares(hull.closure, draught)[:, None] * area_vectors(hull.closure)).T
    is_forward = hull.closure[..., 0].mean(axis=1) > hull.waterline[:, 0].mean()
    return 2 * (own + abs(z.sum()) + abs(x @ is_forward) + abs(x @ ~is_forward))


def hydrostatics(
    hull: HullForm,
    kg: Any = np.nan,
    draught: Any = None,
    *,
    free_surface_correction: Any = 0.0,
    rho: float = 1025.0,
) -> Hydrostatics:
    """A hull's volume, centres and metacentres. Works under `jit`, `vmap` and `grad`.

    Args:
        hull: The hull.
        kg: The CG's height over the baseline, in m. Without it, both GMs are NaN.
        draught: In m. By default the hull's own.
        free_surface_correction: In m. It lowers `gmt` alone.
        rho: In kg/m^3.
    """
    draught = hull.draught if draught is None else draught
    draught = namespace_of(draught).asarray(draught, dtype=float)[()]
    immersed = hull.solid.upright(draught)
    volume, bmt, bml = immersed.volume, immersed.bmt, immersed.bml
    kb = draught + immersed.centre[2]
    return Hydrostatics(
        draught=draught,
        volume=volume,
        mass=rho * volume,
        waterplane_area=immersed.waterplane[0, 0],
        wetted_area=_wetted_area(hull, draught),
        lcb=immersed.centre[0],
        lcf=immersed.lcf,
        kb=kb,
        bmt=bmt,
        bml=bml,
        kmt=kb + bmt,
        kml=kb + bml,
        gmt=kb + bmt - kg - free_surface_correction,
        gml=kb + bml - kg,
    )
