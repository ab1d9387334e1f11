"""The fast path: a Diffrax solver whose step is a block of Runge-Kutta steps over a load table.

Array shapes are static under `jit`, but the step that a vessel needs is not. So a block has a
fixed number of steps, and Diffrax runs as many blocks as it takes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from diffsea.base._jax.interpolation import hermite, hermite_slope, lagrange
from diffsea.solve.load_table import SETTLING_ROWS, load_table, merged
from diffsea.solve.voyage import Series, Voyage
from diffsea.vessels.dynamics import Parts
from diffsea.vessels.equations import Equations

# A block's first steps, in filter time constants. They widen as the filter's start-up dies
# away, so that a filter far faster than the even step is still integrated to fourth order.
_START_UP = np.diff(-5 * np.log(1 - np.arange(16) / 16))
_LEAD_ROWS = SETTLING_ROWS + len(_START_UP) + 1


class Driven(NamedTuple):
    """Diffrax's `args`: the equations, and the wave load at the time at which they are called.
    `sea` is their `sea_at` that time, or None to have it worked out."""

    equations: Equations
    load: Float[Array, " mode"]
    sea: dict | None = None


def driven_field(t: Any, y: Parts, args: Driven) -> Parts:
    """The vector field of a vessel whose wave load is given."""
    return args.equations(t, y, args.load, args.sea)


class Marched(NamedTuple):
    """The solver's state: the series so far, the largest size of each part of the state but the
    memory, and the load as it has been filtered."""

    series: Series
    peaks: Parts
    load: Float[Array, " mode"] | None


class BlockRK4(diffrax.AbstractSolver):
    """The classical fourth-order Runge-Kutta method, `steps` even steps to a Diffrax step.

    It calls the term four times a step, each time with that stage's row of the `voyage`'s load
    table in its `Driven` arguments. So the cost does not depend on the sample level or the filter,
    which starts from `first_load`. The series is at `ts`, by cubic Hermite interpolation. Where
    there `is_one` block only, `ts` may be None, for the series at the steps themselves.
    `only_values` lays out the state for speed where no derivative is taken.
    """

    voyage: Voyage
    first_load: Float[Array, " mode"] | None
    ts: Float[Array, " time"] | None
    steps: int = eqx.field(static=True)
    is_one: bool = eqx.field(static=True)
    only_values: bool = eqx.field(static=True)

    term_structure: ClassVar = diffrax.ODETerm
    interpolation_cls: ClassVar[Callable[..., Any]] = diffrax.LocalLinearInterpolation

    def order(self, terms: Any) -> int:
        return 4

    def func(self, terms: Any, t0: Any, y0: Any, args: Any) -> Any:
        return terms.vf(t0, y0, args)

    def init(self, terms: Any, t0: Any, t1: Any, y0: Any, args: Any) -> Marched:
        early = 0 if self.first_load is None else len(_START_UP)
        count = early + self.steps + 1 if self.ts is None else len(self.ts)
        blank = jnp.zeros((count, len(y0.motion)))
        own = None if y0.own is None else jnp.zeros((count, len(y0.own)))
        series = Series(jnp.zeros(count), blank, blank, blank, blank if y0.memory else None, own)
        return Marched(series, jax.tree.map(jnp.zeros_like, _watched(y0)), self.first_load)

    def step(
        self, terms: Any, t0: Any, t1: Any, y0: Any, args: Any, solver_state: Any, made_jump: Any
    ) -> tuple[Any, None, dict[str, Any], Marched, diffrax.RESULTS]:
        run = partial(_block, steps=self.steps, only_values=self.only_values)
        inputs = (terms, args, self.voyage, t0, t1, y0, solver_state.load, self.ts)
        if self.is_one:
            y1, marched = run(*inputs)
        else:
            # Without the checkpoint, reverse mode would keep room for every block that might run.
            y1, marched = jax.checkpoint(run, prevent_cse=False)(*inputs)
            is_new = marched.series.ts >= t0
            series = jax.tree.map(
                lambda new, old: jnp.where(is_new.reshape(-1, *[1] * (new.ndim - 1)), new, old),
                marched.series,
                solver_state.series,
            )
            peaks = jax.tree.map(jnp.maximum, marched.peaks, solver_state.peaks)
            marched = Marched(series, peaks, marched.load)
        return y1, None, {"y0": y0, "y1": y1}, marched, diffrax.RESULTS.successful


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


@partial(jax.jit, static_argnames=("steps", "only_values"))
def _block(
    terms: diffrax.AbstractTerm,
    args: Driven,
    voyage: Voyage,
    t0: Array,
    t1: Array,
    y0: Parts,
    load0: Array | None,
    ts: Array | None,
    steps: int,
    only_values: bool,
) -> tuple[Parts, Marched]:
    """The state at `t1`, and a series that holds for those of `ts` in the block."""
    tau, span = None if load0 is None else voyage.vessel.load_time_constant, t1 - t0

    # Times count from t0. The grid is the start-up's nodes, then the even steps.
    early = jnp.zeros(1)
    if tau is not None:
        widths = jnp.minimum(_START_UP * jax.lax.stop_gradient(tau), span / (steps + 16))
        early = jnp.concatenate([early, jnp.cumsum(widths)])
    step = (span - early[-1]) / steps
    nodes = jnp.concatenate([early[:-1], early[-1] + step * jnp.arange(steps + 2)])
    grid, count = nodes[:-1], len(early) - 1

    first = early[-1] - _LEAD_ROWS * step
    table = load_table(voyage, t0 + first, step, _LEAD_ROWS + steps + 3)

    def between_rows(t: Array, at_middles: Array) -> Array:
        rows = merged(table.nodes[: len(at_middles)], at_middles)
        return lagrange(rows, (t - first) * 2 / step)

    middles = (nodes[:-1] + nodes[1:]) / 2
    early_times = jnp.append(nodes[:count], middles[:count])
    early_loads = between_rows(early_times, table.quick_middles[: _LEAD_ROWS + 3])
    at_nodes = jnp.vstack([early_loads[:count], table.nodes[_LEAD_ROWS:-1]])
    at_middles = jnp.vstack([early_loads[count:], table.quick_middles[_LEAD_ROWS:-2]])
    excess = None if load0 is None else load0 - at_nodes[0]

    def started(settled: Array, t: Array) -> Array:
        if tau is None or excess is None:
            return settled
        return settled + excess * jnp.exp(-jnp.where(t < 0, 0, t) / tau)[:, None]

    def rates(t: Array, y: Parts, load: Array, sea: dict | None = None) -> Parts:
        return terms.vf(t, y, args._replace(load=load, sea=sea))

    at_nodes, at_middles = started(at_nodes, nodes), started(at_middles, middles)
    course = t0 + grid, jnp.diff(grid), at_nodes, at_middles
    y1, states, state_rates, peaks = _march(rates, args.equations.sea_at, y0, *course, only_values)
    loads, acceleration = at_nodes[:-1], state_rates.rate
    load1 = None if tau is None else loads[-1]
    if ts is None:
        kept = acceleration if y0.memory else None
        series = Series(t0 + grid, states.motion, states.rate, loads, kept, states.own)
        return y1, Marched(series, peaks, load1)

    t = jnp.clip(ts - t0, -step, span + step)
    even = jnp.clip(jnp.floor((t - early[-1]) / step), 0, steps - 1).astype(int)
    interval = even + jnp.searchsorted(early[1:], t, side="right", method="compare_all")
    between = jax.tree.map(lambda x, rate: hermite(grid, x, rate, interval, t), states, state_rates)
    series = Series(
        ts,
        between.motion,
        between.rate,
        started(between_rows(t, table.middles), t),
        hermite_slope(grid, states.rate, acceleration, interval, t) if y0.memory else None,
        between.own,
    )
    return y1, Marched(series, peaks, load1)


def _watched(y: Parts) -> Parts:
    return y._replace(memory=None)


def _march(
    rates: Callable[..., Parts],
    sea_at: Callable[[Array], dict],
    first: Parts,
    times: Array,
    widths: Array,
    loads: Array,
    middle_loads: Array,
    only_values: bool,
) -> tuple[Parts, Parts, Parts, Parts]:
    """The last state; the state and its rate at each of `times`; and its peaks. The last three lack
    the memory. `loads` are at those times and one more."""

    def moved(y: Parts, h: Array, k: Parts) -> Parts:
        return jax.tree.map(lambda part, rate: part + h * rate, y, k)

    # XLA works out a step anew for each array that it gives, so motion and rate are made one.
    def packed(y: Parts) -> Any:
        return (jax.lax.complex(y.motion, y.rate), y.memory, y.own) if only_values else y

    def unpacked(y: Any) -> Parts:
        return Parts(y[0].real, y[0].imag, *y[1:]) if only_values else y

    # Recomputing the stages in reverse mode is faster than storing them.
    @partial(jax.checkpoint, prevent_cse=False)
    def advance(carry: tuple[Any, Parts, dict], inputs: tuple[Array, ...]) -> tuple[Any, Any]:
        (y, peaks, first_sea), (t, h, start, middle, end) = carry, inputs
        y = unpacked(y)
        middle_sea, last_sea = sea_at(t + h / 2), sea_at(t + h)
        k1 = rates(t, y, start, first_sea)
        k2 = rates(t + h / 2, moved(y, h / 2, k1), middle, middle_sea)
        k3 = rates(t + h / 2, moved(y, h / 2, k2), middle, middle_sea)
        k4 = rates(t + h, moved(y, h, k3), end, last_sea)
        mean = jax.tree.map(lambda a, b, c, d: a + 2 * (b + c) + d, k1, k2, k3, k4)
        sizes = jax.tree.map(jnp.abs, jax.lax.stop_gradient(_watched(y)))
        peaks = jax.tree.map(jnp.maximum, peaks, sizes)
        # With no memory, the rates are found faster afterwards, all at once.
        kept = (k1.rate, k1.own) if y.memory else ()
        return (packed(moved(y, h / 6, mean)), peaks, last_sea), (_watched(y), kept)

    # One last step of no length puts the final state among the others.
    inputs = (times, jnp.append(widths, 0.0), loads[:-1], middle_loads, loads[1:])
    start = packed(first), jax.tree.map(jnp.zeros_like, _watched(first)), sea_at(times[0])
    (last, peaks, _), (states, kept) = jax.lax.scan(advance, start, inputs)
    last = unpacked(last)
    if kept:
        return last, states, Parts(states.rate, kept[0], own=kept[1]), peaks
    return last, states, jax.vmap(rates)(times, states, loads[:-1]), peaks
