"""One step at a time, for a vessel whose position and heading come from another simulator."""

import math

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from diffsea.base._jax.tracing import as_float, require_positive
from diffsea.base.state import State
from diffsea.solve.methods import Blocks
from diffsea.solve.result import Result
from diffsea.solve.simulate import solve_voyage
from diffsea.solve.step_size import steps_needed
from diffsea.solve.voyage import Voyage
from diffsea.vessels.base import AbstractVessel
from diffsea.waves.field import Waves
from diffsea.waves.track import SampledTrack, Track


class Stepper(eqx.Module):
    """A jitted function that moves a vessel on by `dt` seconds.

    It divides `dt` finely enough for any heading up to `top_speed`, in m/s, over a long run.
    """

    vessel: AbstractVessel
    waves: Waves
    dt: Float[Array, ""]
    steps: int = eqx.field(static=True)

    def __init__(
        self, vessel: AbstractVessel, waves: Waves | None, dt: float, top_speed: float = 0.0
    ) -> None:
        require_positive(dt=dt)
        self.vessel, self.waves, self.dt = vessel, waves or Waves.calm(), as_float(dt)
        vessel.check_sea(self.waves)
        vessel.check_voyage(Waves.calm(), Track.straight(speed=top_speed))
        run = 1000 * min(float(vessel.natural_period(mode)) for mode in vessel.oscillating_modes)
        tracks = [Track.straight(heading=x, speed=top_speed) for x in np.arange(12) * np.pi / 6]
        most = max(steps_needed(vessel, self.waves, (0, run), track) for track in tracks)
        self.steps = math.ceil(1.5 * most * dt / run)

    @eqx.filter_jit
    def _advance(self, state: State | None, t: Array, pose: Array, rates: Array) -> Result:
        ts = jnp.stack([t, t + self.dt])
        track = SampledTrack(ts, jnp.stack([pose, pose + self.dt * rates]), jnp.stack([rates] * 2))
        voyage = Voyage(self.vessel, self.waves, track)
        return solve_voyage(voyage, ts, state, Blocks(self.steps, 1))[0].rows(-1)

    def __call__(
        self,
        state: State | None,
        t: ArrayLike,
        position: ArrayLike,
        heading: ArrayLike,
        velocity: ArrayLike | None = None,
        turn_rate: ArrayLike = 0.0,
    ) -> tuple[State, Result]:
        """The state, and the outputs without a time axis, at `t + dt`. None is rest.

        The inputs are those at `t`, in s: `position` is north and east in m, of shape (2,) or
        (3,), and `heading` is in rad. They are carried through the step at `velocity` in m/s and
        `turn_rate` in rad/s, or else held, which delays the waves by half a step. A step that
        failed has `trusted` False.
        """
        velocity = np.zeros(2) if velocity is None else velocity
        pose = jnp.append(as_float(position)[:2], heading)
        rates = jnp.append(as_float(velocity)[:2], turn_rate)
        outputs = self._advance(state, as_float(t), pose, rates)
        return outputs.final, outputs
