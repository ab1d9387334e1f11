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

from diffsea.dynamics import Dynamics, Parts
from diffsea.solve.equations import Series, Voyage
from diffsea.solve.interpolation import STENCIL, hermite, hermite_slope, lagrange
from diffsea.solve.load_table import SETTLING_ROWS, load_table

# A block's first steps, in filter time constants. They widen as the filter's start-up dies
# away, so that a filter far faster than the even step is still integrated to fourth order.
_START_UP = np.diff(-5 * np.log(1 - np.arange(16) / 16))
_LEAD_ROWS = SETTLING_ROWS + 2 * len(_START_UP) - STENCIL[0]


class BlockRK4(diffrax.AbstractSolver):
    """The classical fourth-order Runge-Kutta method, `steps` even steps to a Diffrax step.

    It takes the load from a table instead of evaluating the term, at a cost that does not
    depend on the sample level or the filter. Its solver state is the series at `ts`, by cubic
    Hermite interpolation, and the largest size of each motion and rate. Where there `is_one`
    block only, `ts` may be None, for the series at the steps themselves.
    """

    ts: Float[Array, " time"] | None
    steps: int = eqx.field(static=True)
    is_one: bool = eqx.field(static=True)

    term_structure: ClassVar = diffrax.ODETerm
    interpolation_cls: ClassVar[Callable[..., Any]] = diffrax.LocalLinearInterpolation

    def order(self, terms: Any) -> int:
        return 4

    def func(self, terms: Any, t0: Any, y0: Any, args: Any) -> Any:
        return terms.vf(t0, y0, args)

    def init(self, terms: Any, t0: Any, t1: Any, y0: Any, args: Any) -> tuple[Series, Array]:
        early = len(_START_UP) * (args.vessel.load_time_constant is not None)
        count = early + self.steps + 1 if self.ts is None else len(self.ts)
        blank = jnp.zeros((count, len(args.vessel.modes)))
        acceleration = args.vessel.dynamics().memory and blank
        return Series(jnp.zeros(count), blank, blank, blank, acceleration), jnp.zeros(
            2 * blank.shape[1]
        )

    def step(
        self, terms: Any, t0: Any, t1: Any, y0: Any, args: Any, solver_state: Any, made_jump: Any
    ) -> tuple[Any, None, dict[str, Any], tuple[Series, Array], diffrax.RESULTS]:
        run = partial(_block, steps=self.steps)
        if self.is_one:
            y1, series, peaks = run(args, t0, t1, y0, self.ts)
        else:
            # Without the checkpoint, reverse mode would keep room for every block that might run.
            y1, series, peaks = jax.checkpoint(run, prevent_cse=False)(args, t0, t1, y0, self.ts)
            is_new = series.ts >= t0
            series = jax.tree.map(
                lambda new, old: jnp.where(is_new.reshape(-1, *[1] * (new.ndim - 1)), new, old),
                series,
                solver_state[0],
            )
            peaks = jnp.maximum(peaks, solver_state[1])
        return y1, None, {"y0": y0, "y1": y1}, (series, peaks), diffrax.RESULTS.successful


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
    voyage: Voyage, t0: Array, t1: Array, y0: Array, ts: Array | None, steps: int
) -> tuple[Array, Series, Array]:
    """The state at `t1`, a series that holds for those of `ts` in the block, and the peaks."""
    dynamics, tau = voyage.vessel.dynamics(), voyage.vessel.load_time_constant
    n, span = len(voyage.vessel.modes), t1 - t0

    # Times count from t0. The grid is the start-up's nodes, then the even steps.
    early = jnp.zeros(1)
    if tau is not None:
        widths = jnp.minimum(_START_UP * jax.lax.stop_gradient(tau), span / (steps + 16))
        early = jnp.concatenate([early, jnp.cumsum(widths)])
    step = (span - early[-1]) / steps
    early_stages = jnp.stack([early[:-1], (early[:-1] + early[1:]) / 2], axis=1).ravel()
    stages = jnp.concatenate([early_stages, early[-1] + step / 2 * jnp.arange(2 * steps + 3)])
    grid = stages[:-1:2]

    first = early[-1] - _LEAD_ROWS * step / 2
    table = load_table(voyage, t0 + first, step / 2, _LEAD_ROWS + 2 * steps + 3 + STENCIL[-1])
    early_loads = lagrange(table, (early_stages - first) * 2 / step)
    loads = jnp.concatenate([early_loads, table[_LEAD_ROWS : _LEAD_ROWS + 2 * steps + 3]])
    excess = None if tau is None else y0[-n:] - loads[0]

    def started(settled: Array, t: Array) -> Array:
        if tau is None or excess is None:
            return settled
        return settled + excess * jnp.exp(-jnp.where(t < 0, 0, t) / tau)[:, None]

    loads = started(loads, stages)
    # One last step of no length puts the final state among the others.
    widths = jnp.append(jnp.diff(grid), 0.0)
    last, (motion, rate, acceleration), peaks = _march(dynamics, dynamics.split(y0), widths, loads)
    loads = loads[:-1:2]
    y1 = jnp.concatenate([*map(jnp.ravel, last), *([] if tau is None else [loads[-1]])])
    if ts is None:
        return y1, Series(t0 + grid, motion, rate, loads, dynamics.memory and acceleration), peaks

    t = jnp.clip(ts - t0, -step, span + step)
    even = jnp.clip(jnp.floor((t - early[-1]) / step), 0, steps - 1).astype(int)
    interval = even + jnp.searchsorted(early[1:], t, side="right", method="compare_all")
    series = Series(
        ts,
        hermite(grid, motion, rate, interval, t),
        hermite(grid, rate, acceleration, interval, t),
        started(lagrange(table, (t - first) * 2 / step), t),
        dynamics.memory and hermite_slope(grid, rate, acceleration, interval, t),
    )
    return y1, series, peaks


def _march(
    dynamics: Dynamics, first: Parts, widths: Array, loads: Array
) -> tuple[Parts, Parts, Array]:
    """The last state; the motion, rate and acceleration before each step; and the peaks of the
    first two. `loads` are at every half step."""
    rates, has_memory = dynamics.rates(), dynamics.memory is not None

    def moved(y: Parts, h: Array, k: Parts) -> Parts:
        return tuple(part + h * rate for part, rate in zip(y, k, strict=True))

    # Recomputing the stages in reverse mode is faster than storing them.
    @partial(jax.checkpoint, prevent_cse=False)
    def advance(carry: tuple[Parts, Parts], inputs: tuple[Array, ...]) -> tuple[Any, Any]:
        (y, peaks), (h, start, middle, end) = carry, inputs
        k1 = rates(y, start)
        k2 = rates(moved(y, h / 2, k1), middle)
        k3 = rates(moved(y, h / 2, k2), middle)
        k4 = rates(moved(y, h, k3), end)
        mean = jax.tree.map(lambda a, b, c, d: a + 2 * (b + c) + d, k1, k2, k3, k4)
        peaks = tuple(map(jnp.maximum, peaks, map(jnp.abs, jax.lax.stop_gradient(y[:2]))))
        return (moved(y, h / 6, mean), peaks), (*y[:2], k1[1]) if has_memory else y

    carry, inputs = (
        (first, tuple(jnp.zeros((2, len(first[0]))))),
        (widths, loads[:-1:2], loads[1::2], loads[2::2]),
    )
    (last, peaks), states = jax.lax.scan(advance, carry, inputs)
    if not has_memory:
        states = *states, jax.vmap(rates)(states, loads[:-1:2])[1]
    return last, states, jnp.concatenate(peaks)
