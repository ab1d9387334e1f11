"""A record that is compared with the solve, sample by sample."""

from collections.abc import Sequence
from typing import Any

import equinox as eqx
import jax
import numpy as np
import scipy
from jaxtyping import Float, Int

from diffsea.base import AnyArray, cosine_transform, namespace_of
from identification.likelihood.base import CHANCE, AbstractLikelihood, Noise, Oscillator
from identification.likelihood.function import Evaluation, Numbers, Weighing
from identification.likelihood.temporal import noise, start
from identification.likelihood.temporal.function import (
    SOLVER_ERROR,
    TemporalFunction,
    state_name,
    step_counts,
)

# A lightly damped mode's misfit has a minimum each time the phase slips by a cycle. So a decay is
# first fitted over these numbers of cycles.
_HORIZONS = np.array([3, 12, 48])
# Other starts in waves have these periods, over the likeliest.
_DETUNED = np.array([1, 0.7, 1.4])


class TemporalLikelihood(AbstractLikelihood):
    """`steady` holds the channels without their drift, which are present in their `rows`.

    `loads` are the first guess's, on each channel's mode and differentiated as it is. `ratios` are
    the channels' sizes over that guess's. A decay has neither. Where the waves `are_exact`, a
    residual that follows them is the model's own error.
    """

    function: TemporalFunction  # pyright: ignore[reportIncompatibleVariableOverride]
    ts: Float[AnyArray, " time"]
    steady: Float[AnyArray, "channel time"]
    variances: Float[AnyArray, " channel"]
    rows: list[Int[AnyArray, " present"]]
    grid: noise.EvenGrid
    are_exact: bool = eqx.field(static=True)
    loads: Float[AnyArray, "channel time"] | None = None
    ratios: Float[AnyArray, " channel"] | None = None

    @property
    def counts(self) -> np.ndarray:
        return np.array([len(rows) for rows in self.rows])

    def evenly(self, series: Any, count: int) -> tuple[Any, Any]:
        """Series at the channels' times, at so many even ones; and the step between those."""
        xp, step = namespace_of(series, self.ts), (self.ts[-1] - self.ts[0]) / (count - 1)
        even, pairs = self.ts[0] + step * np.arange(count), zip(series, self.rows, strict=True)
        return xp.stack([xp.interp(even, self.ts[rows], x[rows]) for x, rows in pairs]), step

    def raw(self, found: Evaluation) -> Float[AnyArray, "channel time"]:
        """The residuals in SI."""
        return found.residuals[:, : len(self.ts)] * found.details["noise"][:, None] ** 0.5

    def residuals(self, numbers: Numbers) -> AnyArray:
        """Over the white noise that the samples themselves show, so that no value changes it."""
        found = self.function(numbers, Weighing(np.ones(len(self.kinds))))
        details, even = found.details, self.grid.means(self.steady)
        taper = np.hanning(even.shape[1]) / np.sqrt(np.mean(np.hanning(even.shape[1]) ** 2))
        floor = noise.white_level(even * taper)[0] + SOLVER_ERROR**2 * self.variances
        whitened = found.residuals * jax.lax.stop_gradient(details["noise"][:, None] ** 0.5)
        return (whitened[:, : len(self.ts)] / floor[:, None] ** 0.5).ravel()

    def _first_channels(self) -> dict[str, int]:
        """The first of each mode that oscillates."""
        modes, own = self.function.subject.vessel.oscillating_modes, [m for m, _ in self.kinds]
        return {mode: own.index(mode) for mode in own if mode in modes}

    def oscillators(self) -> list[Oscillator]:
        """One that explains little of its channel has an infinite error."""
        xp, count = namespace_of(self.steady), scipy.fft.next_fast_len(len(self.ts), real=True)
        (motions, step), found = self.evenly(self.steady, count), []
        loads = None if self.loads is None else self.evenly(self.loads, count)[0]
        for mode, c in self._first_channels().items():
            load, factors = (None, _DETUNED[:1]) if loads is None else (loads[c], _DETUNED)
            period, ratio, explained = start.best_oscillator(motions[c], load, step)
            error = xp.where(explained > 0.3, 0.01 / explained, np.inf)
            found.append(Oscillator(mode, period * factors, ratio + 0 * factors, error))
        return found

    def first_values(self, shown: Sequence[Oscillator], numbers: Numbers) -> Numbers:
        values = {}
        for oscillator, (mode, c) in zip(shown, self._first_channels().items(), strict=True):
            rows, offset = self.rows[c], numbers[state_name("offset", self.function.labels[c])]
            swing, order = self.steady[c][rows] - offset, self.kinds[c][1]
            state = start.first_state(self.ts[rows], swing, oscillator.periods[0], order)
            values |= {state_name("value", mode): state[0], state_name("rate", mode): state[1]}
        return values

    def warm_ups(self, shown: Sequence[Oscillator], is_cold: bool) -> Any:
        if self.loads is not None or not shown:
            return super().warm_ups(shown, is_cold)
        xp = namespace_of(self.ts)
        ends = self.ts[0] + _HORIZONS * xp.stack([x.periods[0] for x in shown]).max()
        return xp.where(2 * ends < self.ts[0] + self.ts[-1], ends, np.inf)

    def is_trusted(self, numbers: Numbers, details: dict[str, Any]) -> Any:
        function = self.function
        if function.solver or not function.subject.vessel.has_load_table:
            return details["finished"]
        least = step_counts(function, numbers, details["peaks"])[1]
        return details["finished"] & (namespace_of(self.ts).asarray(least) <= function.steps)

    def nrmse(self, found: Evaluation) -> AnyArray:
        return (found.details["mean_squares"] / self.variances) ** 0.5

    def structured(self, found: Evaluation) -> AnyArray:
        return (noise.beyond_white(self.grid.means(self.raw(found))) / self.variances) ** 0.5

    def floored(self, density: AnyArray) -> AnyArray:
        """With the solver's own error."""
        return density + density.shape[1] * SOLVER_ERROR**2 * self.variances[:, None]

    def is_biased(self, residuals: AnyArray, found: Evaluation, names: Sequence[str]) -> Any:
        """Which channels' residuals are an error of the model's response to the waves."""
        if not self.are_exact:
            return np.zeros(len(self.kinds), bool)
        driven = found.details["swing"]
        if len(driven) < 3 and "length" in names:
            # The derivative by the length tells waves from different directions apart.
            driven = namespace_of(driven).vstack([driven, found.jacobian[names.index("length")]])
        return noise.follows_the_waves(residuals, driven[:, : len(self.ts)])

    def _spectra(self, found: Evaluation, is_asked: np.ndarray) -> tuple[Any, ...]:
        """The Jacobian, the density and the residuals in the cosine basis; the freedom left there;
        and the `inflations` with their `levels`."""
        xp, mean_squares = namespace_of(found.loss), found.details["mean_squares"]
        jacobian = cosine_transform(self.grid.sums(found.jacobian[..., : len(self.ts)]))
        by_channel = [
            noise.leverages(x, is_asked) for x in jacobian[: len(is_asked)].swapaxes(0, 1)
        ]
        taken, informative = map(xp.stack, zip(*by_channel, strict=True))
        freedom = noise.freedom_left(taken)
        density, cosines = noise.density_of(self.grid.means(self.raw(found)), freedom)
        # Only the frequencies that inform the vessel's parameters decide a channel's weight.
        level = xp.average(density, axis=1, weights=informative)
        inflations = xp.clip(level / (mean_squares + 1e-300), 1, density.shape[1])
        levels = inflations * mean_squares + self.counts * SOLVER_ERROR**2 * self.variances
        return jacobian, density, cosines, freedom, inflations, levels

    def _as_densities(self, levels: AnyArray) -> AnyArray:
        """A decay has no load whose error would be like another record's."""
        return levels * (self.ts[-1] - self.ts[0]) / self.counts * (self.loads is not None)

    def inflations(self, found: Evaluation, names: Sequence[str], is_asked: Any) -> tuple[Any, Any]:
        *_, inflations, levels = self._spectra(found, is_asked)
        return inflations, self._as_densities(levels)

    def noise(self, found: Evaluation, names: Sequence[str], is_asked: Any) -> Noise:
        xp, count, details = namespace_of(found.loss), len(self.ts), found.details
        jacobian, density, cosines, freedom, inflations, levels = self._spectra(found, is_asked)
        is_silent = self.counts * (self.variances - details["mean_squares"]) < CHANCE * levels
        structured, counts = self.structured(found), ~is_silent[:, None]
        is_biased = self.is_biased(self.raw(found), found, names) & (structured > 0)
        doubt = self.floored(density)
        doubt = noise.with_bias(doubt, is_biased) if self.are_exact else doubt
        scores = jacobian * xp.sqrt(counts * doubt / details["noise"][:, None])
        if len(self.kinds) > 1:
            mixing = noise.mixing_of(cosines / xp.sqrt(density))
            scores = sum(scores[:, c, None] * mixing[:, c].T for c in range(len(self.kinds)))
        return Noise(
            inflations=inflations,
            residuals=(counts * found.residuals[:, :count]).ravel(),
            jacobian=(counts * found.jacobian[..., :count]).reshape(len(jacobian), -1),
            scores=scores,
            freedom=freedom,
            is_silent=is_silent,
            structured=structured,
            model_error=structured * is_biased,
            levels=self._as_densities(levels),
            density=self.floored(density),
        )
