"""The fast path: a Diffrax solver whose step is a block of Runge-Kutta steps over a load table.

Array shapes are static under `jit`, but the step that a vessel needs is not. So a block has a
fixed number of steps, and Diffrax runs as many blocks as it takes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from diffsea.solve.equations import Voyage
from diffsea.solve.interpolation import STENCIL, hermite, lagrange
from diffsea.solve.load_table import SETTLING_ROWS, load_table

# A block's first steps, in filter time constants. They widen as the filter's start-up dies
# away, so that a filter far faster than the even step is still integrated to fourth order.
_START_UP = np.diff(-5 * np.log(1 - np.arange(16) / 16))
_LEAD_ROWS = SETTLING_ROWS + 2 * len(_START_UP) - STENCIL[0]


class Outputs(eqx.Module):
    """States and loads at the output times reached so far, and the largest of each state."""

    values: Float[Array, "time output"]
    peaks: Float[Array, " state"]


class BlockRK4(diffrax.AbstractSolver):
    """The classical fourth-order Runge-Kutta method, `steps` even steps to a Diffrax step.

    It takes the load from a table instead of evaluating the term, at a cost that does not
    depend on the sample level or the filter. Its solver state gathers the outputs at `ts`, by
    cubic Hermite interpolation.
    """

    ts: Float[Array, " time"]
    steps: int = eqx.field(static=True)

    term_structure: ClassVar = diffrax.ODETerm
    interpolation_cls: ClassVar[Callable[..., Any]] = diffrax.LocalLinearInterpolation

    def order(self, terms: Any) -> int:
        return 4

    def func(self, terms: Any, t0: Any, y0: Any, args: Any) -> Any:
        return terms.vf(t0, y0, args)

    def init(self, terms: Any, t0: Any, t1: Any, y0: Any, args: Any) -> Outputs:
        n = len(args.vessel.modes)
        return Outputs(jnp.zeros((len(self.ts), 3 * n)), jnp.zeros(2 * n))

    def step(
        self, terms: Any, t0: Any, t1: Any, y0: Any, args: Any, solver_state: Any, made_jump: Any
    ) -> tuple[Any, None, dict[str, Any], Outputs, diffrax.RESULTS]:
        # Without the checkpoint, reverse mode would keep room for every block that might run.
        run = jax.checkpoint(partial(_block, steps=self.steps), prevent_cse=False)
        y1, block = run(args, t0, t1, y0, self.ts)
        outputs = Outputs(
            jnp.where((self.ts >= t0)[:, None], block.values, solver_state.values),
            jnp.maximum(block.peaks, solver_state.peaks),
        )
        return y1, None, {"y0": y0, "y1": y1}, outputs, diffrax.RESULTS.successful


class EqualBlocks(diffrax.AbstractStepSizeController):
    """Divides the run into `count` equal Diffrax steps. The count may be traced."""

    count: Int[Array, ""]
    start: Float[Array, ""]
    end: Float[Array, ""]

    def _end_of(self, block: Any) -> Array:
        even = self.start + (self.end - self.start) * block / self.count
        return jnp.where(block >= self.count, self.end, even)

    def wrap(self, direction: Any) -> "EqualBlocks":
        return self

    def init(self, *_: Any, **__: Any) -> tuple[Array, Array]:
        return self._end_of(1), jnp.array(1)

    def adapt_step_size(self, t0: Any, t1: Any, *rest: Any) -> tuple[Any, ...]:  # pyright: ignore[reportIncompatibleMethodOverride]
        block = rest[-1] + 1
        return True, t1, self._end_of(block), False, block, diffrax.RESULTS.successful


@partial(jax.jit, static_argnames="steps")
def _block(
    voyage: Voyage, t0: Array, t1: Array, y0: Array, ts: Array, steps: int
) -> tuple[Array, Outputs]:
    """The state at `t1`, and outputs that hold for those of `ts` that lie in the block."""
    dynamics, tau = voyage.vessel.dynamics(), voyage.vessel.load_time_constant
    n, span = len(voyage.vessel.modes), t1 - t0

    # Times count from t0. The grid is the start-up's nodes, then the even steps.
    early = jnp.zeros(1)
    if tau is not None:
        widths = jnp.minimum(_START_UP * jax.lax.stop_gradient(tau), span / (steps + 16))
        early = jnp.concatenate([early, jnp.cumsum(widths)])
    step = (span - early[-1]) / steps
    stages = jnp.concatenate(
        [
            jnp.stack([early[:-1], (early[:-1] + early[1:]) / 2], axis=1).ravel(),
            early[-1] + step / 2 * jnp.arange(2 * steps + 1),
        ]
    )
    grid = stages[::2]

    first = early[-1] - _LEAD_ROWS * step / 2
    table = load_table(voyage, t0 + first, step / 2, _LEAD_ROWS + 2 * steps + 1 + STENCIL[-1])
    early_loads = lagrange(table, (stages[: 2 * len(early) - 2] - first) * 2 / step)
    loads = jnp.concatenate([early_loads, table[_LEAD_ROWS : _LEAD_ROWS + 2 * steps + 1]])
    t = jnp.clip(ts - t0, -step, span + step)
    output_loads = lagrange(table, (t - first) * 2 / step)
    if tau is not None:
        excess = y0[2 * n :] - loads[0]
        loads += excess * jnp.exp(-stages / tau)[:, None]
        output_loads += excess * jnp.exp(-jnp.where(t < 0, 0, t) / tau)[:, None]

    # Recomputing the stages in reverse mode is faster than storing them.
    @partial(jax.checkpoint, prevent_cse=False)
    def advance(y: Array, inputs: tuple[Array, ...]) -> tuple[Array, Array]:
        h, start, middle, end = inputs
        k1 = dynamics(y, start)
        k2 = dynamics(y + h / 2 * k1, middle)
        k3 = dynamics(y + h / 2 * k2, middle)
        k4 = dynamics(y + h * k3, end)
        return y + h / 6 * (k1 + 2 * (k2 + k3) + k4), y

    inputs = (jnp.diff(grid), loads[:-1:2], loads[1::2], loads[2::2])
    last, states = jax.lax.scan(advance, y0[: 2 * n], inputs)
    states = jnp.concatenate([states, last[None]])

    even = jnp.clip(jnp.floor((t - early[-1]) / step), 0, steps - 1).astype(int)
    interval = even + jnp.searchsorted(early[1:], t, side="right", method="compare_all")
    outputs = hermite(grid, states, jax.vmap(dynamics)(states, loads[::2]), interval, t)
    peaks = jnp.max(jnp.abs(jax.lax.stop_gradient(states)), axis=0)
    y1 = last if tau is None else jnp.concatenate([last, loads[-1]])
    return y1, Outputs(jnp.hstack([outputs, output_loads]), peaks)
