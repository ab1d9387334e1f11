"""The description of a vessel's parameter, and the rules that all vessels share."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from diffsea.base.errors import InputError

# Pairs of parameters that stand for the same thing.
ALTERNATIVES = (
    ("roll_inertia", "roll_gyradius"),
    ("pitch_inertia", "pitch_gyradius"),
    ("gmt", "roll_period"),
    ("gml", "pitch_period"),
    ("yaw_inertia", "yaw_gyradius"),
    ("gmt", "free_surface_correction"),
)
_FROUDE_POWERS = {"1": 0, "rad": 0, "m": 1, "s": 0.5, "Hz": -0.5, "kg": 3, "N": 3}
Sign = Literal["positive", "non-negative", "any"]


@dataclass(frozen=True)
class Parameter:
    """One number of a vessel, a force or a sensor.

    `froude` is the power of the length scale in its unit under Froude scaling, or NaN if that is
    not known. `by_density` says that it also scales with the water's density. `modes` are those
    that it belongs to; a parameter of the whole hull has none. `is_damping` marks one that only
    takes energy out.
    """

    meaning: str
    unit: str
    sign: Sign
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
        if name in ("gmt", "gml") and sign == "positive" and value <= 0:
            curve = ", unless `restoring` gives a GZ curve on which it can loll" * (name == "gmt")
            raise InputError(
                f"{name} is {value:g} m, so the vessel is unstable. It must be positive{curve}."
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


def froude_scaling(unit: str) -> tuple[float, bool]:
    """A unit's power of the length scale, and whether it scales with the water's density.

    The power is NaN unless the unit is made of SI symbols, as "N m s²/rad" is.
    """
    power = masses = 0.0
    plain = unit.replace("²", "^2").replace("³", "^3")
    for place, side in enumerate(plain.split("/")):
        for symbol, exponent in re.findall(r"([^\s^*·()]+)(?:\^(-?\d+))?", side):
            count = int(exponent or 1) * (-1 if place else 1)
            power += count * _FROUDE_POWERS.get(symbol, math.nan)
            masses += count * (symbol in ("kg", "N"))
    return power if masses in (0, 1) else math.nan, masses == 1
