"""Viscous roll damping that follows from the hull's particulars."""

import dataclasses
import warnings
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from diffsea.base.conventions import GRAVITY
from diffsea.base.errors import CoefficientWarning, InputError
from diffsea.base.fields import number
from diffsea.base.now import Now
from diffsea.forces.base import AbstractForce
from diffsea.hull.ikeda import Particulars, ikeda_damping

# The amplitudes in rad over which the damping is matched, as in MSC.1/Circ.1627.
_AMPLITUDES = np.radians(np.linspace(1, 25, 13))
# The equivalent linear damping of a load in each power of the rate, over its amplitude's.
_EQUIVALENTS = np.vander(_AMPLITUDES, 3, increasing=True) * [1, 8 / (3 * np.pi), 3 / 4]
# A damping ratio of the hull's own above this is no small correction to Ikeda's.
_DOUBLED = 0.1


def _known(meaning: str, unit: str, sign: Any = "positive") -> Any:
    return number(meaning, unit, sign, default=None)


class IkedaDamping(AbstractForce):
    """Ikeda's simplified method, at the vessel's natural frequency: friction, eddies, bilge keels
    and lift, and also waves for a vessel that has no radiation damping of its own.

    It acts as a linear, a quadratic and a cubic term, which match it from 1 to 25 degrees. What
    is left as None is taken from the vessel, or from a case's `[hull]`.

    Args:
        factor: On all of it. Free it to fit the damping, with a prior about 1.
        bilge_keel_length, bilge_keel_breadth: Of one of the pair, in m.
        length, breadth, draught, kg: In m.
        midship_coefficient: The midship section's area over the breadth times the draught.
        speed: In m/s. By default that of the vessel's database, or zero.
    """

    kind: ClassVar = "ikeda"

    factor: float = number(
        "Factor on Ikeda's damping", "", "positive", is_damping=True, default=1.0
    )
    bilge_keel_length: float = number("Bilge keel's length", "m", "non-negative", default=0.0)
    bilge_keel_breadth: float = number("Bilge keel's breadth", "m", "non-negative", default=0.0)
    length: float | None = _known("Length", "m")
    breadth: float | None = _known("Breadth", "m")
    draught: float | None = _known("Draught", "m")
    kg: float | None = _known("CG over the baseline", "m", "any")
    midship_coefficient: float | None = _known("Midship coefficient", "")
    speed: float | None = _known("Speed", "m/s", "non-negative")

    def load(self, now: Now) -> dict[str, Array]:
        """NaN: it has no size until it is `on` a vessel."""
        return {"roll": np.nan * now["roll_rate"]}

    def _conditions(self, vessel: Any) -> tuple[Particulars, Array, Any]:
        """The hull's particulars, its roll frequency and its speed."""
        own = {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}
        values = vessel.particulars() | {name: x for name, x in own.items() if x is not None}
        needed = [name for name in Particulars._fields if name not in Particulars._field_defaults]
        if missing := [name for name in needed if name not in values]:
            raise InputError(
                f"Ikeda's damping needs {', '.join(missing)}. Give a [hull], or put them in the "
                "force's table. The volume comes from the vessel's mass."
            )
        ship = Particulars(**{name: values[name] for name in Particulars._fields if name in values})
        return (
            ship,
            2 * np.pi / vessel.natural_period("roll"),
            values.get("speed", vessel.own_speed),
        )

    def on(self, vessel: Any) -> AbstractForce:
        ship, omega, speed = self._conditions(vessel)
        parts = ikeda_damping(ship, omega, jnp.asarray(_AMPLITUDES), speed)
        damping = self.factor * (sum(parts) - (parts.wave if vessel.radiates else 0))
        # A negative term would feed a small or a large roll, so each is held at zero or more.
        cubic = jnp.maximum(np.linalg.pinv(_EQUIVALENTS)[2] @ damping, 0)
        damping -= cubic * _EQUIVALENTS[:, 2]
        linear = jnp.maximum(np.linalg.pinv(_EQUIVALENTS[:, :2])[0] @ damping, 0)
        quadratic = np.linalg.pinv(_EQUIVALENTS[:, 1:2])[0] @ (damping - linear)
        return _Matched(terms=jnp.stack([linear, quadratic / omega, cubic / omega**2]))

    def check(self, vessel: Any, speed: float) -> None:
        ship, omega, own_speed = self._conditions(vessel)
        messages = [ship.beyond_range(float(omega))]
        if abs(speed - own_speed) > 0.02 * np.sqrt(GRAVITY * ship.length):
            messages.append(
                f"Ikeda's damping is for {float(own_speed):.3g} m/s, but the speed is {speed:.3g} "
                "m/s. Give the force that speed."
            )
        if (ratio := float(vessel.value("roll_damping_ratio"))) > _DOUBLED:
            messages.append(
                f"Ikeda's damping adds to a roll_damping_ratio of {ratio:.3g}. Set that to 0."
            )
        for message in filter(None, messages):
            warnings.warn(message, CoefficientWarning, stacklevel=4)


class _Matched(AbstractForce):
    """`terms` are the load per unit of the rate, of its square and of its cube."""

    terms: Array

    def load(self, now: Now) -> dict[str, Array]:
        rate, (linear, quadratic, cubic) = now["roll_rate"], self.terms
        return {"roll": -(linear + quadratic * jnp.abs(rate) + cubic * rate**2) * rate}
