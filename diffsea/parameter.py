"""The description of a vessel's parameter, and the rules that all vessels share."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from diffsea.errors import InputError

# Pairs of parameters that stand for the same thing.
ALTERNATIVES = (
    ("roll_inertia", "roll_gyradius"),
    ("pitch_inertia", "pitch_gyradius"),
    ("gmt", "roll_period"),
    ("gml", "pitch_period"),
    ("yaw_inertia", "yaw_gyradius"),
)


@dataclass(frozen=True)
class Parameter:
    """One number of a vessel.

    `froude` is the power of the length scale in its unit under Froude scaling, and `by_density`
    says that it also scales with the water's density. `modes` are those that it belongs to; a
    parameter of the whole hull has none. `is_damping` marks one that only takes energy out.
    """

    meaning: str
    unit: str
    sign: Literal["positive", "non-negative", "any"]
    froude: float = 0
    by_density: bool = False
    modes: tuple[str, ...] = ()
    default: float | None = None
    is_damping: bool = False

    def check(self, name: str, value: float) -> None:
        """Raise `InputError` if it cannot have this value."""
        sign = self.sign
        if not math.isfinite(value):
            raise InputError(f"{name} is {value}. Give a finite number.")
        if name in ("gmt", "gml") and value <= 0:
            raise InputError(
                f"{name} is {value:g} m, so the vessel is unstable. It must be positive."
            )
        if (sign == "positive" and value <= 0) or (sign == "non-negative" and value < 0):
            need = "positive" if sign == "positive" else "zero or positive"
            raise InputError(f"{name} is {value:g}, but must be {need}.")


def overlay(values: Mapping[str, object], changes: Mapping[str, object]) -> dict:
    """`values` with `changes`, where a period displaces a GM, a gyradius an inertia, and back."""
    displaced = {name for pair in ALTERNATIVES if set(pair) & set(changes) for name in pair}
    return {name: v for name, v in values.items() if name not in displaced} | dict(changes)


def check_alternatives(names: Collection[str]) -> None:
    """Raise `InputError` if two of these parameters stand for the same thing."""
    for first, second in ALTERNATIVES:
        if first in names and second in names:
            raise InputError(f"both {first} and {second} are given. Keep exactly one.")
