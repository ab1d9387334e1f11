"""How a fitted roll would answer a further moment, to first order and with no solve."""

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jaxtyping import Array

from diffsea.base import unoptimised_jit
from diffsea.solve import pushes
from diffsea.vessels import Parts, state_names
from identification.likelihood.function import Numbers
from identification.likelihood.temporal.function import TemporalFunction

_POINTS_A_PERIOD = 32
# The equation is linearised at so many times a call, so that it is compiled for no other size.
_AT_ONCE = 2048


@unoptimised_jit
def _tangents(function: TemporalFunction, numbers: Numbers, path: Array) -> Array:
    """The stiffness and the damping over the inertia, at each time, roll and rate."""
    vessel = function.subject_with(numbers).vessel
    equations, i = vessel.equations(), vessel.modes.index("roll")
    unit, count = np.eye(len(vessel.modes))[i], len(state_names(vessel.forces))

    def push(t: Array, state: Array) -> Array:
        own = jnp.zeros(count) if count else None
        return pushes(equations, t, Parts(unit * state[0], unit * state[1], own=own))[0][i]

    hull = equations.hull
    damping = 2 * hull.memory.decay[i] if hull.memory else hull.damping[i, i]
    linear = jnp.stack([(2 * np.pi / vessel.natural_period("roll")) ** 2, damping])
    return linear - jax.vmap(jax.jacfwd(push, 1))(path[:, 0], path[:, 1:])


class RollResponse:
    """The roll equation, linearised along a fitted `path` of time, roll and rate.

    Each step of the recurrence is exact for a steady stiffness and damping.
    """

    def __init__(
        self, function: TemporalFunction, numbers: Numbers, path: tuple, period: float
    ) -> None:
        times, rows = np.unique(path[0], return_index=True)
        count = int(np.clip(_POINTS_A_PERIOD * np.ptp(times) / period, 64, 4 * function.steps))
        self.time, self.step = np.linspace(times[0], times[-1], count, retstep=True)
        spline = scipy.interpolate.CubicHermiteSpline(times, path[1][rows], path[2][rows])
        self.roll, self.rate = spline(self.time), spline(self.time, 1)

        states = np.column_stack([self.time, self.roll, self.rate])
        batches = np.pad(states, ((0, -count % _AT_ONCE), (0, 0))).reshape(-1, _AT_ONCE, 3)
        found = np.vstack([_tangents(function.bare, dict(numbers), x) for x in batches])
        stiffness, damping = np.nan_to_num(found[:count]).T
        turn = np.cos(self.step * np.sqrt(stiffness - damping**2 / 4 + 0j)).real
        fading = np.exp(-damping * self.step / 2)
        self._bands = np.array([np.ones(count), -2 * fading * turn, np.roll(fading, -1) ** 2])

    def __call__(self, accelerations: np.ndarray, ts: np.ndarray, order: int) -> np.ndarray:
        """The change of the roll at `ts`, differentiated `order` times, for each row of moments
        over the inertia."""
        kicks = np.pad(accelerations[:, :-1], ((0, 0), (1, 0))) * self.step**2
        change = scipy.linalg.lapack.dtbtrs(self._bands, kicks.T, uplo="L")[0].T
        for _ in range(order):
            change = np.gradient(change, self.step, axis=1)
        return np.array([np.interp(ts, self.time, row) for row in change])
