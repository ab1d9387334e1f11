"""Running many variants of a case by `vmap`, each reduced to its statistics as it is solved."""

import enum
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from diffsea.base import limits
from diffsea.base.conventions import MOTION_UNITS
from diffsea.solve.methods import Blocks
from diffsea.solve.simulate import solve_voyage
from diffsea.solve.step_size import steps_of
from diffsea.studies.case import Case
from diffsea.studies.statistics import Measure, Statistic, evaluate

# Steps times cases that are solved at once. On a CPU, a batch should stay in the cache.
_CPU_BATCH, _GPU_BATCH = 125_000, 40_000_000
# A case may take this many times the usual steps.
_MOST_REFINEMENT = 256
# Batches in one call. They share a work space, which costs a tenth of a batch to obtain.
IN_A_ROW = 16
PROBES = 128


class Status(enum.IntEnum):
    """How a case ended. Only one that is `ok` has statistics."""

    ok = 0
    diverged = 1
    too_stiff = 2
    capsized = 3


@dataclass(frozen=True)
class Batches:
    """All that a worker needs. A case's result does not depend on the others in its batch."""

    case: Case
    names: tuple[str, ...]
    statistics: tuple[Measure, ...]
    steps: int

    @cached_property
    def shares_load_table(self) -> bool:
        """Cases that differ in their sea or track each have a load table of their own."""
        return set(self.names) <= self.case.vessel.described.keys()

    @cached_property
    def columns(self) -> int:
        return 2 * len(self.statistics) + (2 if self.case.vessel.can_capsize else 1)

    def run(self, values: Float[np.ndarray, "case name"]) -> Float[np.ndarray, "case column"]:
        """Each case's statistics, their errors, any time of capsize, and then its `Status`. Those
        that need more steps get them."""
        rows, count = np.full((len(values), self.columns), np.nan), 2 * len(self.statistics)
        rows[:, -1], steps, needed = Status.too_stiff, self.steps, np.zeros(len(values))
        while np.isfinite(needed).any() and steps <= min(
            _MOST_REFINEMENT * self.steps, limits.STEPS
        ):
            if len(todo := np.flatnonzero(needed <= steps)):
                found, is_sound, is_upright, wanted = self._solve(values[todo], steps)
                is_final = is_sound | ~(wanted > steps)
                is_ok = is_sound & is_upright
                is_over = is_sound & np.isfinite(found[:, count:]).any(axis=1)
                rows[todo[is_ok], :count] = found[is_ok, :count]
                rows[todo[is_over], count:-1] = found[is_over, count:]
                status = np.select([is_over, is_ok], [Status.capsized, Status.ok], Status.diverged)
                rows[todo[is_final], -1] = status[is_final]
                needed[todo] = np.where(is_final, np.inf, wanted)
            steps *= 4
        return rows

    def _solve(self, values: np.ndarray, steps: int) -> list[np.ndarray]:
        size = self.batch_size(steps)
        padded = np.pad(values, ((0, -len(values) % (IN_A_ROW * size)), (0, 0)), mode="edge")
        inputs, parts = (self.case, self.names, self.statistics, steps), []
        for i, batches in enumerate(padded.reshape(-1, IN_A_ROW, size, values.shape[1])):
            count = min(math.ceil(len(values) / size) - i * IN_A_ROW, IN_A_ROW)
            parts.append(_batches(*inputs, batches, np.array(count)))
        return [np.concatenate(column)[: len(values)] for column in zip(*parts, strict=True)]

    def batch_size(self, steps: int) -> int:
        """How many cases are solved at once."""
        room = _CPU_BATCH if jax.default_backend() == "cpu" else _GPU_BATCH
        room /= 1 if self.shares_load_table else 2
        components = sum(getattr(train, "components", 1) for train in self.case.sea)
        size = room / (max(steps, len(self.case.run_times)) + components * steps**0.5 / 16)
        return 2 ** int(np.clip(np.log2(size) + 0.25, 0, 12))


def _varied(case: Case, names: tuple[str, ...], row: Array) -> Case:
    return case.replace(**dict(zip(names, row, strict=True)))


@eqx.filter_jit
def _batches(
    case: Case,
    names: tuple[str, ...],
    statistics: tuple[Measure, ...],
    steps: int,
    values: Float[ArrayLike, "batch case name"],
    count: ArrayLike,
) -> tuple[Array, Array, Array, Array]:
    """Of each case in the first `count` batches, and zeros for the rest."""
    # Named statistics integrate over the solver's own steps, which spares the interpolation.
    named = [s for s in statistics if isinstance(s, Statistic)]
    method = Blocks(steps, 1, at_steps=len(named) == len(statistics), only_values=True)

    def run(row: Array) -> tuple[Array, Array, Array, Array]:
        one = _varied(case, names, row)
        voyage, start = one.voyage, jnp.asarray(one.ts)[0]
        outcome = solve_voyage(voyage, one.run_times, one.initial, method)
        result = outcome.result if method.at_steps else one.at_outputs(outcome.result)
        pairs = [
            s.with_error(result, start, voyage)
            if isinstance(s, Statistic)
            else (evaluate(s, result, voyage), jnp.array(jnp.nan))
            for s in statistics
        ]
        found = [pair[part] for part in (0, 1) for pair in pairs]
        if outcome.result.capsize_time is not None:
            found.append(outcome.result.capsize_time)
        is_angle = np.array([MOTION_UNITS[mode] == "rad" for mode in one.vessel.modes])
        is_upright = jnp.all(outcome.peaks.motion * is_angle < np.pi / 2)
        return jnp.stack(found), outcome.result.trusted, is_upright, outcome.needed

    batch, values = jax.jit(jax.vmap(run)), jnp.asarray(values)

    def filled(i: Array, found: Any) -> Any:
        return jax.tree.map(lambda rows, new: rows.at[i].set(new), found, batch(values[i]))

    shapes = jax.eval_shape(batch, values[0])
    blank = jax.tree.map(lambda x: jnp.zeros((len(values), *x.shape), x.dtype), shapes)
    return jax.tree.map(jnp.concatenate, jax.lax.fori_loop(0, count, filled, blank))


@eqx.filter_jit
def _steps(case: Case, names: tuple[str, ...], values: Array) -> Array:
    def steps(row: Array) -> Array:
        one = _varied(case, names, row)
        return steps_of(one.voyage, one.initial, one.run_times[0], one.run_times[-1])

    return jax.lax.map(steps, values)


def usual_steps(case: Case, names: tuple[str, ...], values: np.ndarray) -> int:
    """A number of steps that serves these cases, but for any that are far stiffer than most."""
    needed = np.asarray(_steps(case, names, jnp.asarray(values)))
    needed = needed[np.isfinite(needed)] if np.isfinite(needed).any() else np.ones(1)
    steps = max(needed[needed <= 2 * np.quantile(needed, 0.5, method="lower")].max(), 64)
    limits.refuse_past(limits.STEPS, steps, "time steps", "Use a shorter run.")
    # One of eight counts an octave, so that like studies share compiled code.
    return math.ceil(2 ** (math.ceil(8 * math.log2(steps)) / 8))
