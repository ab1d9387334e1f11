"""Setting up a record that is fitted in time."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from diffsea.base import arrays_in, as_float, limits, namespace_of
from diffsea.vessels import state_names
from diffsea.waves import poses_at
from identification.case import Prior
from identification.likelihood.base import WAVE_AMPLITUDE
from identification.likelihood.comparison import Comparison
from identification.likelihood.function import Evaluation, Numbers
from identification.likelihood.temporal import start
from identification.likelihood.temporal.comparison import WaveComparison
from identification.likelihood.temporal.drift import drift_basis
from identification.likelihood.temporal.function import (
    DELAY,
    STATE_PARTS,
    TemporalFunction,
    state_name,
    step_counts,
    without,
)
from identification.likelihood.temporal.likelihood import TemporalLikelihood
from identification.likelihood.temporal.noise import EvenGrid
from identification.likelihood.trial import AbstractTrial
from identification.likelihood.unknowns import Unknown

# A channel's mean level is its offset, to this share of its swing.
_LEVEL_READ_TO = 0.005


def _rounded_up(count: float, sizes_an_octave: int) -> int:
    """One of a few sizes an octave, so that similar records share compiled code."""
    octaves = math.ceil(sizes_an_octave * math.log2(max(count, 256))) / sizes_an_octave
    return math.ceil(2**octaves)


class TemporalTrial(AbstractTrial):
    """What a decay and a record in waves have in common."""

    def longest_period(self) -> float:
        """Of the motion in s, with room for a poor first guess."""
        vessel = self.subject.vessel
        return 2 * max(float(vessel.natural_period(mode)) for mode in vessel.oscillating_modes)

    def nuisances(self) -> list[Unknown]:
        """The first state and the offsets, under priors that only keep them from running away."""
        vessel, record, unknowns = self.subject.vessel, self.measurement, []

        def add(name: str, start: float, scale: float) -> None:
            prior = Prior(mean=0.0, std=float(30 * scale))
            unknowns.append(Unknown(name, self.number, start, scale, prior=prior))

        series = [record.channel(c)[1] for c in range(len(record.readings))]
        inertia, swings = {mode: float(vessel.total_inertia(mode)) for mode in vessel.modes}, []
        for mode in vessel.modes:
            # A mode that is not measured is taken to hold about as much energy as one that is.
            c = record.channels.index(mode) if mode in record.channels else 0
            values, order = series[c], record.orders[c]
            pace = mode if mode in vessel.oscillating_modes else vessel.oscillating_modes[0]
            omega = 2 * np.pi / float(vessel.natural_period(pace))
            share = (inertia[record.channels[c]] / inertia[mode]) ** 0.5
            swings.append(share * float(np.ptp(values)) / 2 / omega**order * omega ** np.arange(3))
            scales = dict(zip(STATE_PARTS, swings[-1] * [1, 1, inertia[mode]], strict=True))
            if not record.waves.count or vessel.load_time_constant is None:
                del scales["load"]
            if mode == "roll" and vessel.can_capsize and record.channels[c] == mode and not order:
                scales["value"] += abs(float(np.median(values)))
            for part, scale in scales.items():
                is_measured = mode in record.channels and part == STATE_PARTS[order] and order < 2
                add(state_name(part, mode), is_measured * (values[0] - np.median(values)), scale)
        if names := state_names(vessel.forces):
            sizes = vessel.equations().state_sizes(*np.transpose(swings)[:2])
            for name, size in zip(names, np.asarray(sizes).tolist(), strict=True):
                add(state_name("value", name), 0.0, size)
        return unknowns + list(map(self._offset, record.labels, series))

    def _offset(self, label: str, values: np.ndarray) -> Unknown:
        """A learned force could mimic it by a steady load. The sensor then gets the mean level."""
        name, swing = state_name("offset", label), float(np.ptp(values)) / 2
        if not arrays_in(self.subject.vessel.forces).keys() & self.free:
            return Unknown(name, self.number, float(np.median(values)), swing)
        level = np.average(values, weights=np.hanning(len(values) + 2)[1:-1])
        return Unknown.normal(name, self.number, level, _LEVEL_READ_TO * swing, scale=swing)

    def likelihood(self) -> TemporalLikelihood:
        record, longest = self.measurement, self.longest_period()
        present = ~np.isnan(record.values.T)
        padding = _rounded_up(len(record.ts), 1) - len(record.ts)
        bases = [drift_basis(*record.channel(c), longest) for c in range(len(present))]
        padded = np.pad(present, ((0, 0), (0, padding)))
        drifts = np.zeros((len(present), 8 * math.ceil(max(map(len, bases)) / 8), padded.shape[1]))
        for c, basis in enumerate(bases):
            drifts[c][: len(basis), padded[c]] = basis
        ts, blank = np.pad(record.ts, (0, padding), mode="edge"), np.zeros(0)
        voyage = self.subject, self.extensions, record.waves, record.track
        arrays: Any = jax.device_put((ts, blank, padded, drifts, blank))
        function = TemporalFunction(
            *voyage, *arrays, labels=record.labels, steps=0, solver=self.solver
        )
        likelihood = TemporalLikelihood(
            function=function,
            kinds=tuple(zip(record.channels, record.orders, strict=True)),
            ts=record.ts,
            steady=blank,
            variances=blank,
            rows=[np.flatnonzero(x) for x in present],
            grid=EvenGrid.of(record.ts, present),
            are_exact=record.options.kind.takes_waves,
        )
        return self.with_samples(likelihood, record.values.T)

    def with_samples(self, likelihood: TemporalLikelihood, samples: Any) -> TemporalLikelihood:
        xp, function, count = namespace_of(samples), likelihood.function, samples.shape[1]
        present = ~np.isnan(self.measurement.values.T)
        measured = xp.where(present, samples, 0)
        steady = without(xp.asarray(function.drifts)[..., :count], measured)
        variances = xp.var(steady, axis=1, where=present)
        padded = xp.pad(measured, ((0, 0), (0, len(function.ts) - count)))
        function = replace(function, measured=as_float(padded), variances=as_float(variances))
        return replace(likelihood, function=function, steady=steady, variances=variances)

    def refined(self, likelihood: TemporalLikelihood, numbers: Numbers) -> TemporalLikelihood:
        needed = float(step_counts(likelihood.function, numbers)[0])
        if needed <= likelihood.function.steps:
            return likelihood
        fix = "Narrow the window, or check that the time and the vessel are in SI."
        limits.refuse_past(limits.STEPS // 20, needed, "time steps in a fit", fix)
        function = replace(likelihood.function, steps=_rounded_up(1.15 * needed, 2))
        return replace(likelihood, function=function)

    def finer(self, likelihood: TemporalLikelihood, numbers: Numbers) -> TemporalLikelihood:
        function = replace(
            likelihood.function, steps=_rounded_up(1.15 * likelihood.function.steps, 2)
        )
        return self.refined(replace(likelihood, function=function), numbers)


class WaveTrial(TemporalTrial):
    """A record in known or probed waves."""

    def longest_period(self) -> float:
        """Or of the waves that it meets."""
        record, longest = self.measurement, super().longest_period()
        waves, ts = jax.device_get(record.waves), np.linspace(record.ts[0], record.ts[-1], 5)
        energy = waves.amplitude**2
        for velocity in poses_at(record.track, ts + 0.5) - poses_at(record.track, ts - 0.5):
            met = np.abs(waves.encounter_frequency(velocity[:2]))
            order = np.argsort(met)
            slowest = met[order][np.argmax(np.cumsum(energy[order]) >= 0.01 * energy.sum())]
            longest = max(longest, 2 * np.pi / (slowest + 1e-9))
        return longest

    def inputs(self) -> dict[str, float]:
        return super().inputs() | {WAVE_AMPLITUDE: 1.0}

    def nuisances(self) -> list[Unknown]:
        waves = self.measurement.waves
        peak = float(np.asarray(waves.omega)[np.argmax(np.asarray(waves.amplitude))])
        # Its scale is long, so that it moves in even steps however large it is.
        delay = Unknown(DELAY, self.number, 0.0, 30 / peak, unit="s")
        return super().nuisances() + [delay] * self.measurement.options.fit_delay

    def surveyed(
        self, likelihood: Any, numbers: Numbers, evaluate: Callable[[Any, Numbers], Evaluation]
    ) -> tuple[TemporalLikelihood, Numbers]:
        record, changes = self.measurement, {}
        likelihood, count = self.refined(likelihood, numbers), len(record.ts)
        details = evaluate(likelihood, changes).details
        swing = np.nan_to_num(details["swing"][:, :count])
        if DELAY in numbers:
            predicted, step = likelihood.evenly(swing, 2 * count)
            measured = likelihood.evenly(likelihood.steady, 2 * count)[0]
            changes[DELAY] = numbers[DELAY] + start.best_delay(predicted, measured, step)
            details = evaluate(likelihood, changes).details
        loads = []
        for mode, order in likelihood.kinds:
            modes = self.subject.vessel.modes
            loads.append(
                np.nan_to_num(details["loads"][modes.index(mode) if mode in modes else 0, :count])
            )
            for _ in range(order):
                loads[-1] = np.gradient(loads[-1], record.ts)
        ratios = likelihood.variances**0.5 / (swing.std(axis=1) + 1e-100)
        return replace(likelihood, loads=np.array(loads), ratios=ratios), changes

    def compare(self, *fitted: Any) -> Comparison:
        return WaveComparison(self, *fitted)
