"""The two ways through Diffrax: the fast path, and the plain right-hand side in any solver.

Each returns the motions, rates and loads side by side at the output times, whether they are
accurate, and how many fast steps would be. Both use `DirectAdjoint`, the one adjoint that serves
forward and reverse mode alike.
"""

from typing import Any

import diffrax
import equinox as eqx
import equinox.internal as eqxi
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from diffsea import limits
from diffsea.solve.block_rk4 import BlockRK4, EqualBlocks
from diffsea.solve.equations import Voyage, vector_field
from diffsea.solve.step_size import TOLERANCE, ErrorModel

Solved = tuple[Float[Array, "time output"], Bool[Array, ""], Float[Array, ""]]


class Blocks(eqx.Module):
    """The fast path, in as many blocks of `steps` steps as it takes, up to `most`."""

    steps: int = eqx.field(static=True)
    most: int = eqx.field(static=True)

    def solve(self, voyage: Voyage, ts: Array, y0: Array, end: Array) -> Solved:
        model = ErrorModel(voyage, y0, ts[0], end)
        count = jnp.array(1)
        if self.most > 1:
            wanted = jnp.ceil(model.steps() / self.steps)
            # A batch shares one grid, and so one table of phasors. A hopeless case has no say.
            count = eqxi.unvmap_max(jnp.where(wanted <= self.most, wanted, 1).astype(int))
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(vector_field),
            BlockRK4(ts, self.steps),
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
        outputs: Any = solution.solver_state
        least = model.duration / model.longest_step(outputs.peaks, TOLERANCE)
        needed = jnp.fmax(model.steps(), jnp.where(least < limits.STEPS, 1.3 * least, jnp.nan))
        return outputs.values, least <= count * self.steps, needed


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
        scale = jnp.concatenate([jnp.ones(2 * n), stiffness])[: len(y0)]

        def outputs(t: Any, scaled: Array, _: Any) -> Array:
            if vessel.load_time_constant is not None:
                return scaled * scale
            load = vessel.raw_load(voyage.waves, t, *voyage.track.pose(t))
            return jnp.concatenate([scaled, load])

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
        return jnp.asarray(solution.ys), finished, jnp.array(jnp.inf)
