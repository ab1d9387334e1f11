"""The warning for waves that fall between the sample points."""

import numpy as np

from diffsea.base._jax.tracing import known
from diffsea.base.conventions import GRAVITY
from diffsea.vessels.local_wave.waterplane import spacing
from diffsea.waves.field import Waves

# The share of the sea's energy that may lie in unresolved waves.
_TOLERATED = 0.02


def advice(level: int | str, length: object, breadth: object, waves: Waves) -> str | None:
    """What to tell the user if the sea is too short for `level`. Traced values give None."""
    values = [known(x) for x in (length, breadth, waves.amplitude, waves.omega, waves.depth)]
    arrays = [value for value in values if value is not None]
    if isinstance(level, str) or len(arrays) < len(values) or not arrays[2].any():
        return None
    span, energy, omega, depth = max(arrays[0], arrays[1]), arrays[2] ** 2, arrays[3], arrays[4]

    def unresolved(level: int) -> float:
        k = np.pi / (spacing(level) * span)
        return energy[omega**2 > GRAVITY * k * np.tanh(k * depth)].sum() / energy.sum()

    if unresolved(level) <= _TOLERATED:
        return None
    enough = next((str(n) for n in range(level, 5) if unresolved(n) <= _TOLERATED), '"exact"')
    return (
        f"{unresolved(level):.0%} of the sea's energy is in waves shorter than "
        f"{2 * spacing(level) * span:.3g} m, which sample_level {level} does not resolve. "
        f"Use sample_level = {enough}."
    )
