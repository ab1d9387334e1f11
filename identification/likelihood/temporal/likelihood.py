"""A record that is compared with the solve, sample by sample."""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self, cast

import jax
import numpy as np

from diffsea.base import limits
from diffsea.vessels.derived import derive
from identification.likelihood import base
from identification.likelihood.base import AbstractLikelihood, Agreement, Oscillator
from identification.likelihood.function import Focus, Outputs
from identification.likelihood.temporal import balance, noise, start
from identification.likelihood.temporal.comparison import TemporalComparison, TemporalTerm
from identification.likelihood.temporal.function import DELAY, TemporalFunction, state_name
from identification.likelihood.temporal.misfit import Misfit, drift_basis
from identification.problem.setup import Trial
from identification.summary import Notice, RecordSummary
from identification.wording import listed


def _rounded_up(count: float, sizes_an_octave: int) -> int:
    """One of a few sizes an octave, so that similar records share compiled code."""
    octaves = math.ceil(sizes_an_octave * math.log2(max(count, 256))) / sizes_an_octave
    return math.ceil(2**octaves)


class TemporalLikelihood(AbstractLikelihood):
    """Of a free decay, or of a record in known or probed waves."""

    seas: ClassVar = ("calm", "waves", "probes")
    knows_phases: ClassVar = True

    def __init__(self, trial: Trial, first: int, solver: Any) -> None:
        super().__init__(trial, first, start.nuisances_of(trial))
        record = self.measurement
        if record.waves.count:
            self.fixed[base.WAVE_AMPLITUDE] = 1.0
        longest, size = start.longest_period(self.vessel, record), _rounded_up(len(record.ts), 1)
        measured = np.full((len(record.readings), size), np.nan)
        measured[:, : len(record.ts)] = record.values.T
        channels = [record.channel(c) for c in range(len(measured))]
        bases = [drift_basis(*channel, longest) for channel in channels]
        self.drifting = [label for label, x in zip(record.labels, bases, strict=True) if len(x)]
        drifts = np.zeros((len(measured), 8 * math.ceil(max(map(len, bases)) / 8), size))
        # Each channel's times and values, without its drift.
        self._steady = []
        for c, ((ts, values), basis) in enumerate(zip(channels, bases, strict=True)):
            drifts[c][: len(basis), ~np.isnan(measured[c])] = basis
            self._steady.append((ts, values - basis @ values @ basis))
        self._variances = np.array([values.var() for _, values in self._steady])
        ts = np.pad(record.ts, (0, size - len(record.ts)), mode="edge")
        samples = ts, np.nan_to_num(measured), ~np.isnan(measured), drifts, self._variances
        arrays = cast(tuple[Any, Any, Any, Any, Any], jax.device_put(samples))
        voyage, static = (self.subject, record.waves, record.track), (record.labels, 0, solver)
        self.function = TemporalFunction(*voyage, *arrays, record.disturbances, *static)

    def refine(self, values: np.ndarray) -> None:
        """Take enough steps for these values, with room for the fit to move."""
        inputs, x = self._arguments(values, [], 0)
        needed = float(self.function.step_counts(inputs(x))[0])
        fix = "Narrow the window, or check that the time and the vessel are in SI."
        limits.refuse_past(limits.STEPS // 20, needed, "time steps in a fit", fix)
        steps = _rounded_up(1.15 * max(needed, self.function.steps), 2)
        self.function = replace(self.function, steps=steps)

    def outputs(self, values: np.ndarray, inflations: Any, focus: Focus, count: int) -> Outputs:
        if not self.function.steps:
            self.refine(values)
        found = super().outputs(values, inflations, focus, count)
        return found | {"trusted": self.function.is_trusted(*self._arguments(values, [], 0), found)}

    def _series(self, values: np.ndarray, name: str) -> np.ndarray:
        """The predicted "swing" of each channel, or the "loads" on each mode."""
        series = self.outputs(values, None, Focus(), 0)[name]
        return np.nan_to_num(series[:, : len(self.measurement.ts)])

    def _misfits(self, found: Outputs) -> Iterator[Misfit]:
        for c, (used, level) in enumerate(zip(found["used"], found["noise"], strict=True)):
            count = np.count_nonzero(used)
            rows = slice(count) if used[:count].all() else np.flatnonzero(used)
            ts, residuals = self.measurement.ts[rows], found["residuals"][c, rows] * level**0.5
            yield Misfit(ts, residuals, found["jacobian"][:, c, rows], level, self._variances[c])

    def _term(self, found: Outputs, common: tuple[Any, Any, Any, Any]) -> TemporalTerm:
        misfits = list(self._misfits(found))
        own = [x.nrmse for x in misfits], bool(found["trusted"]), self.measurement, misfits
        return TemporalTerm(*common, *own)

    def _compare(self, found: Outputs, names: list[str], inflations: Any, free: Any) -> Any:
        record, misfits, jacobian = self.measurement, list(self._misfits(found)), found["jacobian"]
        fitted, of_vessel = ~np.isin(names, list(self.fixed)), np.isin(names, list(free))
        heard = noise.analyse(record.ts, misfits, fitted, of_vessel)
        swing = found["swing"][:, : len(record.ts)]
        predicted = swing + found["offsets"]
        driven = predicted.copy()
        if len(driven) < 3 and "length" in names:
            # The derivative by the length tells waves from different directions apart.
            driven = np.vstack([driven, jacobian[names.index("length"), :, : len(record.ts)]])

        rows, channels, scores = [], [], np.zeros((len(names), *heard.density.shape))
        for c, misfit in enumerate(misfits):
            count, present = len(misfit.ts), ~np.isnan(record.values[:, c])
            explained = count * misfit.variance * (1 - misfit.nrmse**2)
            is_silent = bool(explained < base.CHANCE * misfit.inflated(heard.inflations[c]))
            structured = noise.structured_share(misfit)
            is_bent = record.options.sea == "waves" and structured > 0
            is_bent = is_bent and noise.follows_the_waves(misfit.residuals, driven[:, present])
            error = structured if is_bent else 0.0
            sizes = misfit.nrmse, structured, count, misfit.variance
            channels.append(Agreement(*sizes, is_silent, error))
            drift = record.values[present, c] - misfit.residuals - predicted[c, present]
            predicted[c] += np.interp(record.ts, misfit.ts, drift)
            if is_silent:
                continue
            whitened = np.vstack([-misfit.jacobian, misfit.residuals / misfit.noise**0.5])
            rows.append(np.linalg.qr(whitened.T, mode="r"))
            density = noise.as_bias(heard.density[c]) if is_bent else heard.density[c]
            spread = heard.jacobian[c] * np.sqrt(density / misfit.noise)
            scores += spread[:, None] * heard.mixing[:, c].T
        rows = np.vstack([np.zeros(len(names) + 1), *rows])
        shared = record, channels, names, rows, scores, heard.freedom, float(np.ptp(record.ts))
        return TemporalComparison(*shared, swing, predicted, misfits, heard, fitted)

    def reversed(self, channel: int) -> Self:
        other, (ts, values) = copy.copy(self), self._steady[channel]
        other.measurement = self.measurement.reversed(channel)
        other._steady = [*self._steady[:channel], (ts, -values), *self._steady[channel + 1 :]]
        measured = np.array(self.function.measured)
        measured[channel] *= -1
        other.function = replace(self.function, measured=measured)
        return other

    def oscillators(self, values: np.ndarray) -> list[Oscillator]:
        """The one that best explains each channel, given the loads at these values. One that
        explains little has a large error."""
        record, found = self.measurement, []
        loads = None if record.is_decay else self._series(values, "loads")
        for c, (mode, order) in enumerate(zip(record.channels, record.orders, strict=True)):
            if mode not in self.vessel.oscillating_modes or c > record.channels.index(mode):
                continue
            ts, motion = self._steady[c]
            load = np.zeros_like(ts)
            if loads is not None:
                load = np.interp(ts, record.ts, loads[self.vessel.modes.index(mode)])
            for _ in range(order):
                load = np.gradient(load, ts)
            period, ratio, explained = start.best_oscillator(ts, motion, load)
            error = 0.01 / explained if explained > 0.3 else np.inf
            found.append(Oscillator(self.number, mode, period, ratio, error))
        return found

    def align(self, values: np.ndarray, shown: Sequence[Oscillator] = ()) -> None:
        """The first state of each mode that is `shown`; or with none, the delay."""
        record = self.measurement
        if DELAY in self.indices and not shown:
            swing = self._series(values, "swing")
            values[self.indices[DELAY]] += start.best_delay(record.ts, swing, self._steady)
        for mode in shown:
            c = record.channels.index(mode.mode)
            ts, motion = self._steady[c]
            swing = motion - values[self.indices[state_name("offset", record.labels[c])]]
            indices = [self.indices[state_name(part, mode.mode)] for part in ("value", "rate")]
            values[indices] = start.first_state(ts, swing, mode.period, record.orders[c])

    def balance(self, values: np.ndarray, shown: Sequence[Oscillator], is_level: bool) -> bool:
        record, vessel = self.measurement, self.vessel
        periods = [x.period for x in shown if x.mode == "roll" and x.record == self.number]
        if not (periods and vessel.can_capsize and record.is_decay):
            return False
        c = record.channels.index("roll")
        if record.orders[c]:
            return False
        own, (ts, roll) = self.own_values(values), record.channel(c)
        offset = 0.0 if is_level else float(np.median(roll))
        vessel = vessel.replace(**{n: own[n] for n in own.keys() & vessel.given().keys()})
        gmt, damping = balance.balancing_gm(vessel, ts, roll - offset, periods[0])
        now = derive(self.vessel, own)["gmt"]
        for name in [n for n in self.indices if now.gradient.get(n)][:1]:
            values[self.indices[name]] += (gmt - now.value) / now.gradient[name]
        if "roll_damping_ratio" in self.indices:
            omega = 2 * np.pi / derive(self.vessel, self.own_values(values))["roll_period"].value
            values[self.indices["roll_damping_ratio"]] = np.clip(damping / (2 * omega), 0.003, 0.3)
        swing, rate = balance.first_state(ts, roll - offset, periods[0])
        first = {("offset", record.labels[c]): offset, ("rate", "roll"): rate}
        for (part, of), value in (first | {("value", "roll"): swing}).items():
            values[self.indices[state_name(part, of)]] = value
        return True

    def size_ratios(self, values: np.ndarray) -> list[float]:
        if self.measurement.is_decay:
            return []
        return list(self._variances**0.5 / (self._series(values, "swing").std(axis=1) + 1e-100))

    def notices(self) -> Iterator[Notice]:
        if self.drifting:
            name, channels = self.measurement.name, listed(self.drifting)
            message = f"In {name}, a slow drift of {channels} was fitted and removed."
            yield Notice(code="drift", message=message)

    def describe(
        self, summary: RecordSummary, comparison: Any, values: Any, covariance: Any
    ) -> None:
        own = self.own_values(values)
        for label, mode in zip(self.measurement.labels, self.measurement.channels, strict=True):
            channel = summary.channels[label]
            channel.offset = own[state_name("offset", label)]
            channel.initial_value = own[state_name("value", mode)]
            channel.initial_rate = own[state_name("rate", mode)]

    def pictures(self, comparison: TemporalComparison, summary: RecordSummary) -> list[Any]:
        from identification.likelihood.temporal.figures import pictures

        return pictures(comparison, summary)
