"""The end of a run in which the vessel goes over."""

from dataclasses import fields, replace

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from diffsea.base.restoring import CAPSIZED
from diffsea.solve.result import Result
from diffsea.vessels.dynamics import Parts
from diffsea.vessels.equations import Equations

# The heel in rad up to which a step must be accurate. Few vessels come back from further.
_RECOVERABLE = np.radians(60)
# The heel for which a step is chosen at least, where waves may pump up a roll that no linear
# estimate foresees.
_PUMPED = np.radians(25)


def within_reach(equations: Equations, peaks: Parts, in_waves: bool = False) -> Parts:
    """The peaks that set the step. The roll's rate is scaled with the roll."""
    if not equations.can_capsize:
        return peaks
    i = equations.modes.index("roll")
    is_pumped = in_waves and equations.feels_waves
    heel = jnp.clip(peaks.motion[i], _PUMPED * is_pumped, _RECOVERABLE)
    rate = peaks.rate[i] * jnp.minimum(_RECOVERABLE / (peaks.motion[i] + 1e-300), 1)
    if is_pumped:
        rate = jnp.maximum(rate, heel * jnp.sqrt(equations.hull.stiffness[i, i]))
    return peaks._replace(motion=peaks.motion.at[i].set(heel), rate=peaks.rate.at[i].set(rate))


def _time_of(ts: Float[Array, " time"], roll: Float[Array, " time"]) -> Float[Array, ""]:
    heel = jnp.abs(roll)
    after = jnp.argmax(heel > CAPSIZED)
    before = jnp.maximum(after - 1, 0)
    rise = jnp.where(after > 0, heel[after] - heel[before], 1)
    time = ts[before] + (ts[after] - ts[before]) * (CAPSIZED - heel[before]) / rise
    return jnp.where(heel[after] > CAPSIZED, time, jnp.nan)


def ended(result: Result) -> Result:
    """With its `capsize_time`, and NaN from then on."""
    time = _time_of(result.ts, result["roll"])
    is_over = result.ts >= time

    def blanked(series: Array) -> Array:
        return jnp.where(is_over.reshape(-1, *[1] * (series.ndim - 1)), jnp.nan, series)

    names = [f.name for f in fields(result) if f.name not in ("ts", *Result.OF_THE_WHOLE_RUN)]
    series = {name: getattr(result, name) for name in names}
    return replace(result, **jax.tree.map(blanked, series), capsize_time=time)
