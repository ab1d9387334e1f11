"""Another loading of the same hull: the CG rises, and the reference point rises with it."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from diffsea.base import fields
from diffsea.base.errors import InputError
from diffsea.hull.hydrostatics import hydrostatics
from diffsea.vessels.cummins.numbers import from_database
from diffsea.vessels.cummins.tables import Tables

# The surge and sway of the point that lies a metre below the reference point.
_PER_METRE = np.zeros((6, 6))
_PER_METRE[0, 4], _PER_METRE[1, 3] = 1, -1
_OF_RADIATION = ("infinite_added_mass", "infinite_damping", "steady_stiffness", "lost_stiffness")


def lever(rise: Any) -> Float[Array, "6 6"]:
    """The old reference point's motion less the new one's, per unit of the new one's."""
    return rise * _PER_METRE


def through(matrices: Float[Array, "n 6 6"], lever: Array) -> Float[Array, "n 6 6"]:
    """For the motion `x + lever @ x` in place of x. It is one product, which XLA does fastest."""
    to_old = jnp.eye(6) + lever
    return (matrices.reshape(-1, 36) @ jnp.kron(to_old, to_old)).reshape(matrices.shape)


def _seen_through(tables: Tables, names: tuple[str, ...], to_old: Array) -> Tables:
    moved = {name: to_old.T @ getattr(tables, name) @ to_old for name in names}
    return fields.with_fields(tables, **moved)


def radiating_as(tables: Tables, to_old: Float[Array, "6 6"]) -> Tables:
    """With the memory of the motion `to_old @ x` in place of that of x."""
    tables = _seen_through(tables, _OF_RADIATION, to_old)
    return fields.with_fields(tables, residues=tables.residues @ to_old)


def raised(tables: Tables, rise: Array) -> Tables:
    """The same water's loads, about a point that is higher by `rise` in m. The mass goes with that
    point, and so keeps its matrix."""
    to_old = jnp.eye(6) + lever(rise)
    return _seen_through(radiating_as(tables, to_old), ("restoring", "external_damping"), to_old)


def following(vessel: Any, name: str) -> Any:
    """A number of the loading that the vessel does not hold, as it follows from the rest."""
    data = vessel.database
    if name == "kg":
        return data.kg
    if name == "free_surface_correction":
        return 0.0
    if name == "bmt":
        if not data.form:
            raise InputError("the vessel has no bmt. Give it, or a hull.")
        return hydrostatics(data.form).bmt
    solid = from_database(data)[name] - (0 if vessel.rise is None else vessel.rise)
    return solid - vessel.value("free_surface_correction") if name == "gmt" else solid
