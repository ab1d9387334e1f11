"""The two ways through Diffrax: the fast path, and the plain right-hand side in any solver.

Both use `DirectAdjoint`, the one adjoint that serves forward and reverse mode alike.
"""

from typing import Any, NamedTuple, cast

import diffrax
import equinox as eqx
import equinox.internal as eqxi
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from diffsea import limits
from diffsea.solve.block_rk4 import BlockRK4, EqualBlocks
from diffsea.solve.equations import Series, Voyage, vector_field
from diffsea.solve.step_size import TOLERANCE, ErrorModel


class Solved(NamedTuple):
    """`needed` is the number of fast steps that would be accurate."""

    series: Series
    final: Float[Array, " state"]
    peaks: Float[Array, " mode"]
    is_accurate: Bool[Array, ""]
    needed: Float[Array, ""]


class Blocks(eqx.Module):
    """The fast path, in as many blocks of `steps` steps as it takes, up to `most`.

    With `at_steps`, one block gives its own steps from `ts[0]` to `ts[-1]`, in place of `ts`.
    """

    steps: int = eqx.field(static=True)
    most: int = eqx.field(static=True)
    at_steps: bool = eqx.field(static=True, default=False)

    def solve(self, voyage: Voyage, ts: Array, y0: Array, end: Array) -> Solved:
        model = ErrorModel(voyage, y0, ts[0], end)
        count = jnp.array(1)
        if self.most > 1:
            wanted = jnp.ceil(model.steps() / self.steps)
            # A batch shares one grid, and so one table of phasors. A hopeless case has no say.
            count = eqxi.unvmap_max(jnp.where(wanted <= self.most, wanted, 1).astype(int))
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(vector_field),
            BlockRK4(None if self.at_steps else ts, self.steps, self.most == 1),
            ts[0],
            end,
            None,
            y0,
            voyage,
            saveat=diffrax.SaveAt(t1=True, solver_state=True),
            stepsize_controller=EqualBlocks(count, ts[0], end),
            adjoint=diffrax.DirectAdjoint(),
            max_steps=self.most,
            throw=False,
        )
        (series, peaks), (final,) = cast(Any, solution.solver_state), cast(Array, solution.ys)
        least = model.duration / model.longest_step(peaks, TOLERANCE)
        needed = jnp.fmax(model.steps(), jnp.where(least < limits.STEPS, 1.3 * least, jnp.nan))
        return Solved(series, final, jnp.split(peaks, 2)[0], least <= count * self.steps, needed)


class Adaptive(eqx.Module):
    """The plain right-hand side in an adaptive solver, in at most `most` steps."""

    solver: diffrax.AbstractSolver
    rtol: float
    most: int = eqx.field(static=True)

    def solve(self, voyage: Voyage, ts: Array, y0: Array, end: Array) -> Solved:
        vessel, n = voyage.vessel, len(voyage.vessel.modes)
        # A load is solved for as the motion that it would hold, so one tolerance suits all states.
        dynamics = jax.lax.stop_gradient(vessel.dynamics())
        stiffness = jnp.diag(dynamics.stiffness) / jnp.diag(dynamics.inverse_mass)
        scale = jnp.concatenate([jnp.ones(dynamics.size), stiffness])[: len(y0)]

        def outputs(t: Any, scaled: Array, _: Any) -> tuple[Array, Array, Array]:
            y = scaled * scale
            acceleration = vector_field(t, y, voyage)[n : 2 * n]
            if vessel.load_time_constant is not None:
                return y, y[-n:], acceleration
            return y, vessel.raw_load(voyage.waves, t, *voyage.track.pose(t)), acceleration

        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(lambda t, y, args: vector_field(t, y * scale, args) / scale),
            self.solver,
            ts[0],
            end,
            None,
            y0 / scale,
            voyage,
            saveat=diffrax.SaveAt(ts=ts, fn=outputs),
            stepsize_controller=diffrax.PIDController(rtol=self.rtol, atol=self.rtol * 1e-3),
            adjoint=diffrax.DirectAdjoint(),
            max_steps=self.most,
            throw=False,
        )
        finished = jnp.asarray(solution.result == diffrax.RESULTS.successful)
        states, loads, accelerations = cast(Any, solution.ys)
        series = Series(ts, states[:, :n], states[:, n : 2 * n], loads, accelerations)
        peaks = jnp.abs(series.motion).max(axis=0)
        return Solved(series, states[-1], peaks, finished, jnp.array(jnp.inf))
