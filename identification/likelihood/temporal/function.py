"""The likelihood of a free decay, or of a record in known or probed waves.

A channel of n samples with mean square residual m adds `n / (2 inflation) log(m)` to the loss: its
noise level is at its best value, and correlated residuals count as fewer samples.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from diffsea import State, Track, Waves
from diffsea.base._jax.cache import unoptimised_jit
from diffsea.base._jax.interpolation import lagrange
from diffsea.base._jax.namespace import namespace_of
from diffsea.base._jax.tracing import as_float
from diffsea.base.conventions import HORIZONTAL_MODES, MODES
from diffsea.solve.instrumented import Instrumented
from diffsea.solve.methods import Adaptive, Blocks
from diffsea.solve.simulate import Outcome
from diffsea.solve.step_size import ErrorModel
from diffsea.solve.voyage import Voyage, initial_vector
from diffsea.vessels.dynamics import Parts
from diffsea.vessels.equations import state_names
from identification.likelihood.base import WAVE_AMPLITUDE
from identification.likelihood.function import AbstractFunction, Evaluation, Focus, Inputs
from identification.likelihood.temporal.misfit import SOLVER_ERROR
from identification.records.disturbances.base import AbstractDisturbance
from identification.records.disturbances.clock import MOST_DRIFT

STATE_PARTS = ("value", "rate", "load")
# The seconds that are added to the waves' clock to give the motions'.
DELAY = "delay"
# A channel with fewer samples than this within the focus counts whole.
_LEAST_FOCUSED = 10
# What fits in 32 MB. The allocator maps a larger work space anew in each solve, at twice the time.
_STEPS_BY_COLUMNS = 130_000
# For a user's adaptive solver.
_RTOL = 1e-8


def state_name(part: str, of: str) -> str:
    """The name of a record's nuisance parameter: a part of its first state, or an offset."""
    return f"{of} {part}"


class TemporalFunction(AbstractFunction):
    """The record is padded, and is zero where it is not `present`. `drifts` are orthonormal shapes
    that the residuals lose, and `variances` the channels' own without those."""

    subject: Instrumented
    waves: Waves
    track: Track
    ts: Float[Array, " time"]
    measured: Float[Array, "channel time"]
    present: Bool[Array, "channel time"]
    drifts: Float[Array, "channel shape time"]
    variances: Float[Array, " channel"]
    disturbances: tuple[AbstractDisturbance, ...]
    labels: tuple[str, ...] = eqx.field(static=True)
    steps: int = eqx.field(static=True)
    solver: Any = eqx.field(static=True)

    @property
    def columns(self) -> int:
        return max(min(_STEPS_BY_COLUMNS // self.steps, 10), 4)

    def initial_state(self, values: Mapping[str, Array | float]) -> State:
        """The first state, from the unknowns by name."""
        groups = [(part, MODES) for part in STATE_PARTS]
        groups += [(part, HORIZONTAL_MODES) for part in STATE_PARTS[:2]]
        parts = [[values.get(state_name(part, m), 0.0) for m in modes] for part, modes in groups]
        names = state_names(self.subject.vessel.forces)
        return State(*parts, forces={name: values[state_name("value", name)] for name in names})

    def _at_sea(self, numbers: Mapping[str, Array]) -> tuple[Instrumented, Waves]:
        subject, sea = self.subject, self.waves
        subject = subject.replace(**{name: numbers[name] for name in subject.given()})
        amplitude = sea.amplitude * numbers.get(WAVE_AMPLITUDE, 1.0)
        phase = sea.phase + sea.omega * numbers[DELAY] if DELAY in numbers else sea.phase
        sea = Waves(amplitude, sea.omega, sea.direction, phase, sea.depth)
        for disturbance in self.disturbances:
            if forces := disturbance.forces(numbers, subject.vessel):
                subject = subject.replace(forces={**subject.vessel.forces, **forces})
        return subject, sea

    @property
    def _needs_even_times(self) -> bool:
        return any(x.needs_even_times for x in self.disturbances)

    @property
    def _span(self) -> Array:
        return (self.ts[-1] - self.ts[0]) * (1 + MOST_DRIFT * self._needs_even_times)

    def step_counts(self, numbers: dict[str, Any], peaks: Parts | None = None) -> tuple[Any, Any]:
        """The steps that a solve should take, and the fewest with which one that reached these
        `peaks` is accurate. Compiled apart from the solve, and so once for any number of steps."""
        if peaks is None:
            vessel = self.subject.vessel
            sizes = len(vessel.modes), len(state_names(vessel.forces))
            rest, own = (as_float(np.zeros(size)) for size in sizes)
            peaks = Parts(rest, rest, own=own if len(own) else None)
        samples = dict.fromkeys(("measured", "present", "drifts"))
        bare = replace(self, ts=np.asarray(self.ts)[[0, -1]], steps=0, **samples)
        return _step_counts(bare, numbers, peaks)

    def is_trusted(self, inputs: Inputs, x: Array, details: dict[str, Any]) -> Any:
        if self.solver or not self.subject.vessel.has_load_table:
            return details["finished"]
        least = self.step_counts(inputs(x), Parts(*details["peaks"]))[1]
        return details["finished"] & (namespace_of(x).asarray(least) <= self.steps)

    def _solve(self, numbers: Mapping[str, Array]) -> tuple[Array, Array, Outcome]:
        (subject, sea), initial = self._at_sea(numbers), self.initial_state(numbers)
        method = Blocks(self.steps, 1, is_checked=False, is_unloaded=not sea.count)
        if self.solver:
            # It may take many more steps, as where a load's filter is stiff.
            method = Adaptive(self.solver, _RTOL, 16 * self.steps)
        if not self._needs_even_times:
            return subject.in_time(sea, self.ts, self.track, initial, self.steps, method)

        ts, span = self.ts, self._span
        even = ts[0] + jnp.linspace(0, span, self.steps + 1)
        swing, loads, run = subject.in_time(sea, even, self.track, initial, self.steps, method)
        for disturbance in self.disturbances:
            swing = disturbance.distorted(numbers, even, swing)
            ts = disturbance.true_times(numbers, ts)
        rows = (ts - ts[0]) / span * self.steps
        return lagrange(swing.T, rows).T, lagrange(loads.T, rows).T, run

    def __call__(self, inputs: Inputs, x: Array, inflations: Any, focus: Focus) -> Evaluation:
        numbers = inputs(x)
        swing, loads, run = self._solve(numbers)
        offsets = jnp.array([[numbers[state_name("offset", label)]] for label in self.labels])
        residuals = jnp.where(self.present, self.measured - swing - offsets, 0)
        if self.drifts.size:
            shares = jnp.einsum("cst,ct->cs", self.drifts, residuals)
            residuals -= jnp.einsum("cst,cs->ct", self.drifts, shares)

        focused = self.present & (self.ts <= focus.until)
        is_enough = focused.sum(axis=1, keepdims=True) >= _LEAST_FOCUSED
        used = jnp.where(is_enough, focused, self.present)
        residuals, counts = jnp.where(used, residuals, 0), used.sum(axis=1)
        mean_squares = jnp.sum(residuals**2, axis=1) / counts
        # The variance of white noise that would leave the vessel as uncertain as these do.
        noise = inflations * mean_squares + counts * SOLVER_ERROR**2 * self.variances
        loss = jnp.sum(counts / (2 * inflations) * jnp.log(noise))
        whitened = residuals * jax.lax.stop_gradient(noise[:, None] ** -0.5)
        details = {"swing": swing, "loads": loads, "offsets": offsets, "used": used, "noise": noise}
        details |= {"finished": run.result.trusted, "peaks": tuple(run.peaks)}
        return Evaluation(loss, whitened, details)


@unoptimised_jit
def _step_counts(
    function: TemporalFunction, numbers: dict[str, Array], peaks: Parts
) -> tuple[Array, Array]:
    (subject, sea), start = function._at_sea(numbers), function.ts[0]
    voyage = Voyage(subject.vessel, sea, function.track)
    first = initial_vector(voyage, function.initial_state(numbers), start)
    model = ErrorModel(voyage, first, start, start + function._span)
    return model.steps(), model.least_steps(peaks)
