"""Quantities that follow from a vessel's parameters, with their gradients."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from diffsea.base._jax.cache import unoptimised_jit
from diffsea.base.parameter import Parameter
from diffsea.vessels.base import AbstractVessel

DESCRIPTIONS = {
    "heave_period": Parameter("Undamped heave period", "s", "positive", 0.5),
    "roll_period": Parameter("Undamped roll period", "s", "positive", 0.5),
    "pitch_period": Parameter("Undamped pitch period", "s", "positive", 0.5),
    "heave_total_inertia": Parameter("Mass with added mass", "kg", "positive", 3, True),
    "roll_total_inertia": Parameter(
        "Roll inertia with added inertia", "kg m²", "positive", 5, True
    ),
    "pitch_total_inertia": Parameter(
        "Pitch inertia with added inertia", "kg m²", "positive", 5, True
    ),
    "roll_linear_damping": Parameter(
        "Linear roll damping", "N m s/rad", "non-negative", 4.5, True, is_damping=True
    ),
    "roll_drag_coefficient": Parameter(
        "Quadratic roll damping over total inertia", "1/rad", "non-negative", is_damping=True
    ),
    "roll_cubic_coefficient": Parameter(
        "Cubic roll damping over total inertia and period",
        "1/rad²",
        "non-negative",
        is_damping=True,
    ),
}


@dataclass(frozen=True)
class Quantity:
    """A value in SI, and its derivative by each of the vessel's numbers."""

    value: float
    gradient: dict[str, float]


@unoptimised_jit
def derived_rows(vessel: AbstractVessel, x: Array, change: Any = None) -> dict[str, Array]:
    """Each quantity's gradient and then its value, if x holds the vessel's `given` numbers.

    With a `change`, x goes on with its `inputs`, and all but the GMs are of the vessel that its
    `acting_on(vessel, numbers)` gives.
    """
    names = tuple(vessel.given())

    def quantities(x: Array) -> dict[str, Array]:
        ship = upright = vessel.replace(**dict(zip(names, x, strict=False)))
        if change:
            ship = change.acting_on(ship, dict(zip(change.inputs, x[len(names) :], strict=True)))
        found = {}
        for mode in ship.oscillating_modes:
            found[f"{mode}_period"] = ship.natural_period(mode)
            found[f"{mode}_total_inertia"] = ship.total_inertia(mode)
            if mode == "roll":
                critical = 4 * np.pi * ship.total_inertia(mode) / ship.natural_period(mode)
                found["roll_linear_damping"] = critical * ship.value("roll_damping_ratio")
                drag = ship.value("roll_quadratic_damping")
                found["roll_drag_coefficient"] = drag / ship.total_inertia(mode)
                if "roll_cubic_damping" in names:
                    cubic = ship.value("roll_cubic_damping") / ship.total_inertia(mode)
                    found["roll_cubic_coefficient"] = cubic / ship.natural_period(mode)
            if mode != "heave" and {"mass", "gmt", "gml", "kg"} & set(names):
                height = "gmt" if mode == "roll" else "gml"
                found[height] = upright.value(height)
        return found

    gradients, values = jax.jacfwd(lambda x: (quantities(x),) * 2, has_aux=True)(x)
    return {name: jnp.append(gradients[name], value) for name, value in values.items()}


def derive(
    vessel: AbstractVessel, numbers: Mapping[str, Any], change: Any = None
) -> dict[str, Quantity]:
    """Each mode's period, total inertia and GM, with these in place of the vessel's numbers."""
    given = vessel.given() | dict.fromkeys(change.inputs if change else ())
    x = np.array([float(numbers.get(name, value)) for name, value in given.items()])  # pyright: ignore[reportArgumentType]
    rows = {name: np.asarray(row).tolist() for name, row in derived_rows(vessel, x, change).items()}
    return {n: Quantity(row[-1], dict(zip(given, row, strict=False))) for n, row in rows.items()}
