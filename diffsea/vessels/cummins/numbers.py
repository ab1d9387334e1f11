"""The values of the six-mode vessel's parameters: the hull's own, and a user's."""

from typing import Any

import jax
import numpy as np
from jaxtyping import Array

from diffsea.base._jax.tracing import as_float, known
from diffsea.base.conventions import GRAVITY, ROTATIONS
from diffsea.base.errors import InputError, suggestion
from diffsea.base.fields import check_number
from diffsea.base.parameter import check_alternatives, overlay
from diffsea.base.restoring import with_any_sign
from diffsea.hydro.database import Database
from diffsea.vessels.cummins.parameters import PARAMETERS


def from_database(database: Database) -> dict[str, float]:
    """The defaults that are the hull's own. Inertias are about the CG."""
    mass, centre = database.mass[0, 0], database.centre_of_gravity
    inertias = np.diag(database.mass)[3:] - mass * (centre @ centre - centre**2)
    length = database.dimensions[0]
    froude = database.speed / np.sqrt(GRAVITY * length)
    return {
        "gmt": database.metacentric_height(3),
        "gml": database.metacentric_height(4),
        **{f"{mode}_inertia": x for mode, x in zip(ROTATIONS, inertias, strict=True)},
        "course_keeping_period": 2 * np.pi * np.sqrt(length / GRAVITY) / np.hypot(0.05, froude / 2),
        "course_keeping_damping_ratio": 0.05 + froude,
    }


def for_database(numbers: dict[str, Array], old: Database, new: Database) -> dict[str, Any]:
    """The same numbers, but those that were the old database's own are now the new one's."""
    before, after = from_database(old), from_database(new)
    return {
        name: after[name] if name in before and known(x) == before[name] else x
        for name, x in numbers.items()
    }


def checked(numbers: dict[str, Any], changes: dict[str, Any], can_loll: bool) -> dict[str, Array]:
    """The numbers with these changes, each within its range unless it is traced. A new `kg`
    displaces the GMs that do not come with it."""
    changes = {name: value for name, value in changes.items() if value is not None}
    for name in changes.keys() - PARAMETERS.keys():
        raise InputError(
            f"the six-mode vessel has no parameter '{name}'. {suggestion(name, PARAMETERS)}"
        )
    check_alternatives(changes)
    if "kg" in changes:
        numbers = {name: x for name, x in numbers.items() if name not in ("gmt", "gml")}
    values = {
        n: x if isinstance(x, jax.Array) and n not in changes else as_float(x)
        for n, x in overlay(numbers, changes).items()
    }
    for name, value in values.items():
        is_signed = can_loll and name == "gmt"
        check_number(
            name, value, with_any_sign(PARAMETERS[name]) if is_signed else PARAMETERS[name]
        )
    return values
