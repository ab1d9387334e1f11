"""The one way to run a vessel in time."""

import math
from typing import Any

import diffrax
import equinox as eqx
import equinox.internal as eqxi
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from diffsea import limits
from diffsea.conventions import MODES
from diffsea.errors import InputError, SimulationError
from diffsea.solve.block_rk4 import BlockRK4, EqualBlocks
from diffsea.solve.equations import Voyage, vector_field
from diffsea.solve.result import Result, State
from diffsea.solve.step_size import TOLERANCE, ErrorModel, initial_vector
from diffsea.tracing import as_float, known, require, require_positive
from diffsea.track import Track
from diffsea.vessel import AbstractVessel
from diffsea.waves.field import Waves

_LEAST_BLOCK = 2048
_MOST_BLOCKS = 256
_FAILURES = (
    "The output times must not decrease, and must lie within the track's samples.",
    "The motion diverged. The vessel may be unstable or have capsized (a negative "
    "roll_cubic_stiffness), an input may not be finite, or a fixed step may be far too long.",
    "The time step is too long for this vessel and sea. Pass a shorter `step=` or more `steps=`; "
    "`diffsea.steps_needed` says how many.",
)


def simulate(
    vessel: AbstractVessel,
    waves: Waves | None,
    ts: Any,
    track: Track | None = None,
    initial: State | Any = None,
    *,
    step: float | None = None,
    steps: int | None = None,
    solver: diffrax.AbstractSolver | None = None,
    rtol: float = 1e-8,
    throw: bool = True,
) -> Result:
    """Solve the vessel's motion from `ts[0]` on. Works under `jit`, `vmap`, `grad` and `jacfwd`.

    Args:
        vessel: The vessel.
        waves: The sea; None is calm water.
        ts: Output times in s, shape (time,), in order. They need not be even.
        track: Position and heading. By default the vessel lies at the origin, heading north.
        initial: A `State` at `ts[0]`, or its 3, 6 or 9 numbers. By default, rest.
        step: The longest step in s. By default the fast path picks its own, also under `jit`,
            for an RMS error below 1e-4 of each motion's standard deviation.
        steps: The number of steps, in place of `step`. Either one shortens compilation, and is
            checked at run time.
        solver: An adaptive Diffrax solver for the plain right-hand side, in place of the fast
            path. `steps` is then the most that it may take.
        rtol: That solver's relative tolerance.
        throw: False marks a failed solve in `Result.trusted` instead of raising.

    Raises:
        InputError: The arguments cannot be used.
        SimulationError: The solve failed. Under `jit` or `vmap`, JAX's runtime error instead.
    """
    ts, waves = as_float(ts), waves or Waves.calm()
    if not isinstance(initial, State):
        initial = State() if initial is None else State.from_array(initial)
    _check_times(ts)
    vessel.check_sea(waves)
    voyage = Voyage(vessel, waves, track or Track.at_rest())
    steps = _fixed_steps(ts, step, steps)

    result, failures, needed = _simulate(voyage, ts, initial, steps, solver, rtol)
    failed = known(failures)
    if failed is not None and failed[2] and not failed[0] and steps is None:
        # With nothing traced, a run that outgrew its blocks can be compiled anew to fit.
        count = float(np.asarray(known(needed)))
        if count <= limits.STEPS:
            result, failures, _ = _simulate(voyage, ts, initial, math.ceil(count), solver, rtol)
            failed = known(failures)
    if not throw:
        return result
    if failed is None:
        return eqx.branched_error_if(result, failures.any(), jnp.argmax(failures), _FAILURES)
    if failed.any():
        raise (InputError if failed[0] else SimulationError)(_FAILURES[failed.argmax()])
    return result


def _check_times(ts: Array) -> None:
    if ts.ndim != 1 or not len(ts):
        raise InputError(f"ts must be a list of output times, but its shape is {ts.shape}.")
    limits.refuse_past(limits.ROWS, len(ts), "output times", "Use a longer output step.")
    require(ts, np.isfinite, "the output times must be finite.")
    require(ts, lambda t: np.diff(t) >= 0, "the output times run backwards. Sort them.")


def _fixed_steps(ts: Array, step: float | None, steps: int | None) -> int | None:
    count: float | None = steps
    if step is not None:
        times = known(ts)
        if steps is not None or times is None:
            raise InputError("give `steps` alone: `step` needs output times that are not traced.")
        require_positive(step=step)
        count = max((times[-1] - times[0]) / step - 1e-9, 1)
    if count is None:
        return None
    require_positive(steps=count)
    limits.refuse_past(limits.STEPS, count, "time steps", "Use a longer step or a shorter run.")
    return math.ceil(count)


@eqx.filter_jit
def _simulate(
    voyage: Voyage,
    ts: Float[Array, " time"],
    initial: State,
    steps: int | None,
    solver: diffrax.AbstractSolver | None,
    rtol: float,
) -> tuple[Result, Bool[Array, " 3"], Float[Array, ""]]:
    """The result, which of `_FAILURES` befell it, and the number of steps that would do."""
    y0 = initial_vector(voyage.vessel, initial)
    start = ts[0]
    end = jnp.maximum(ts[-1], start + 1e-9 * (1 + jnp.abs(start)))
    model = ErrorModel(voyage, y0, start, end)
    if solver is None:
        values, accurate, needed = _fast(voyage, ts, y0, end, model, steps)
    else:
        values, accurate = _plain(voyage, ts, y0, end, steps, solver, rtol)
        needed = jnp.array(jnp.inf)
    in_order = jnp.all(jnp.diff(ts) >= 0) & voyage.track.covers(start, ts[-1])
    failures = ~jnp.stack([in_order, jnp.isfinite(values).all(), accurate])

    modes, absent = voyage.vessel.modes, jnp.full(len(ts), jnp.nan)
    motion, rate, load = (
        jnp.stack([part[:, modes.index(m)] if m in modes else absent for m in MODES], axis=1)
        for part in jnp.split(values, 3, axis=1)
    )
    pose = voyage.track.pose(ts)
    position = jnp.hstack([pose[:, :2], motion[:, :1]])
    rotation = jnp.hstack([motion[:, 1:], pose[:, 2:]])
    result = Result(ts, motion, rate, load, position, rotation, ~failures.any(), modes)
    return result, failures, needed


def _fast(
    voyage: Voyage, ts: Array, y0: Array, end: Array, model: ErrorModel, steps: int | None
) -> tuple[Array, Array, Array]:
    blocks, most_blocks = jnp.array(1), 1
    if steps is None:
        steps, most_blocks = max(len(ts), _LEAST_BLOCK), _MOST_BLOCKS
        wanted = jnp.ceil(model.steps() / steps)
        # A batch shares one grid, and so one table of phasors. A hopeless case has no say in it.
        blocks = eqxi.unvmap_max(jnp.where(wanted <= most_blocks, wanted, 1).astype(int))
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(vector_field),
        BlockRK4(ts, steps),
        ts[0],
        end,
        None,
        y0,
        voyage,
        saveat=diffrax.SaveAt(t1=True, solver_state=True),
        stepsize_controller=EqualBlocks(blocks, ts[0], end),
        # The one adjoint that serves both forward and reverse mode.
        adjoint=diffrax.DirectAdjoint(),
        max_steps=most_blocks,
        throw=False,
    )
    outputs: Any = solution.solver_state
    least = model.duration / model.longest_step(outputs.peaks, TOLERANCE)
    needed = jnp.fmax(model.steps(), jnp.where(least < limits.STEPS, 1.3 * least, jnp.nan))
    return outputs.values, least <= blocks * steps, needed


def _plain(
    voyage: Voyage,
    ts: Array,
    y0: Array,
    end: Array,
    steps: int | None,
    solver: diffrax.AbstractSolver,
    rtol: float,
) -> tuple[Array, Array]:
    vessel, n = voyage.vessel, len(voyage.vessel.modes)
    # Loads are solved for as the motion that they would hold, so one tolerance suits all states.
    dynamics = jax.lax.stop_gradient(vessel.dynamics())
    stiffness = jnp.diag(dynamics.stiffness) / jnp.diag(dynamics.inverse_mass)
    scale = jnp.concatenate([jnp.ones(2 * n), stiffness])[: len(y0)]

    def outputs(t: Any, scaled: Array, _: Any) -> Array:
        if vessel.load_time_constant is not None:
            return scaled * scale
        return jnp.concatenate([scaled, vessel.raw_load(voyage.waves, t, *voyage.track.pose(t))])

    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(lambda t, scaled, args: vector_field(t, scaled * scale, args) / scale),
        solver,
        ts[0],
        end,
        None,
        y0 / scale,
        voyage,
        saveat=diffrax.SaveAt(ts=ts, fn=outputs),
        stepsize_controller=diffrax.PIDController(rtol=rtol, atol=rtol * 1e-3),
        adjoint=diffrax.DirectAdjoint(),
        max_steps=steps or 16**5,
        throw=False,
    )
    return jnp.asarray(solution.ys), jnp.asarray(solution.result == diffrax.RESULTS.successful)
