"""The likelihood of a free decay, or of a record in known or probed waves.

A channel of n samples with mean square residual m adds `n / (2 inflation) log(m)` to the loss: its
noise level is at its best value, and correlated residuals count as fewer samples.
"""

import copy
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array

import diffsea
from diffsea import AbstractVessel, limits
from identification.case import Prior
from identification.model import CHANCE, Agreement, Comparison, Focus, RecordModel, Term
from identification.records.measurement import Measurement
from identification.temporal import noise
from identification.temporal.misfit import SOLVER_ERROR, Misfit, drift_basis
from identification.temporal.prediction import (
    DELAY,
    STATE_PARTS,
    Prediction,
    Run,
    initial_state,
    state_name,
    with_slopes,
)
from identification.unknowns import Unknown


def _rounded_up(count: float, sizes_an_octave: int) -> int:
    """One of a few sizes an octave, so that similar records share compiled code."""
    octaves = math.ceil(sizes_an_octave * math.log2(max(count, 256))) / sizes_an_octave
    return math.ceil(2**octaves)


@dataclass(frozen=True)
class TimeTerm(Term):
    ts: np.ndarray
    misfits: list[Misfit]

    def structured(self) -> list[float]:
        return [noise.structured_share(misfit) for misfit in self.misfits]

    def inflations(self, is_parameter: np.ndarray) -> list[float]:
        parameters = np.append(is_parameter[self.places[: -len(self.misfits)]], False)
        return noise.analyse(self.ts, self.misfits, np.ones_like(parameters), parameters).inflations


@dataclass(frozen=True)
class TimeComparison(Comparison):
    """`swing` is the predicted motion alone, and `predicted` adds each channel's offset and drift.
    Both are shaped (channel, time). `model_errors` is the share of each channel's motion in waves
    that the model itself misses."""

    swing: np.ndarray
    predicted: np.ndarray
    misfits: list[Misfit]
    noise: noise.RecordNoise
    model_errors: list[float]

    def to_frame(self) -> pd.DataFrame:
        columns: dict[str, np.ndarray] = {"time [s]": self.record.ts}
        for c, (measured, predicted) in enumerate(
            zip(self.record.values.T, self.predicted, strict=True)
        ):
            name, unit = self.record.quantity(c)
            columns[f"{name} [{unit}]"] = measured
            columns[f"{name}_predicted [{unit}]"] = predicted
            columns[f"{name}_residual [{unit}]"] = measured - predicted
        return pd.DataFrame(columns)


def _nuisances(vessel: AbstractVessel, record: Measurement, index: int) -> list[Unknown]:
    """The first state and the offsets, under priors that only keep them from running away."""
    unknowns = []

    def add(name: str, start: float, scale: float, has_prior: bool = True) -> None:
        prior = Prior(mean=0.0, std=float(30 * scale)) if has_prior else None
        unknowns.append(Unknown(name, index, start, scale, prior=prior, is_parameter=False))

    inverse_mass = np.diag(vessel.dynamics().inverse_mass)
    inertia = {mode: float(vessel.total_inertia(mode)) for mode in vessel.modes}
    for mode, mobility in zip(vessel.modes, inverse_mass, strict=True):
        # A mode that is not measured is taken to hold about as much energy as one that is.
        c = record.channels.index(mode) if mode in record.channels else 0
        (_, values), order = record.channel(c), record.orders[c]
        rest, size = float(np.median(values)), float(np.ptp(values)) / 2
        pace = mode if mode in vessel.oscillating_modes else vessel.oscillating_modes[0]
        omega = 2 * np.pi / float(vessel.natural_period(pace))
        swing = size * (inertia[record.channels[c]] / inertia[mode]) ** 0.5 / omega**order
        scales = dict(zip(STATE_PARTS, swing * omega ** np.arange(3), strict=True))
        scales["load"] /= mobility
        if record.is_decay or vessel.load_time_constant is None:
            del scales["load"]
        for part, scale in scales.items():
            is_measured = mode in record.channels and part == STATE_PARTS[order] and order < 2
            add(state_name(part, mode), values[0] - rest if is_measured else 0.0, scale)
        if mode in record.channels:
            add(state_name("offset", mode), rest, size, has_prior=False)
    if record.options.fit_delay:
        peak = float(record.waves.omega[np.argmax(record.waves.amplitude)])
        # Its scale is long, so that it moves in even steps however large it is.
        add(DELAY, 0.0, 30 / peak, has_prior=False)
    return unknowns


def _longest_period(vessel: AbstractVessel, record: Measurement) -> float:
    """Of the vessel's free motion, with room for a poor first guess, and of the waves it meets."""
    longest = 2 * max(float(vessel.natural_period(mode)) for mode in vessel.oscillating_modes)
    if record.is_decay:
        return longest
    energy = np.asarray(record.waves.amplitude) ** 2
    for velocity in np.asarray(record.track.velocity(np.linspace(record.ts[0], record.ts[-1], 5))):
        met = np.abs(np.asarray(record.waves.encounter_frequency(velocity[:2])))
        order = np.argsort(met)
        slowest = met[order][np.argmax(np.cumsum(energy[order]) >= 0.01 * energy.sum())]
        longest = max(longest, 2 * np.pi / (slowest + 1e-9))
    return longest


class TimeModel(RecordModel):
    """A record that is compared with the solve, sample by sample."""

    def __init__(self, measurement: Measurement, vessel: AbstractVessel, index: int) -> None:
        self.measurement, self.vessel, self.steps = measurement, vessel, 0
        self.nuisances = _nuisances(vessel, measurement, index)
        ts, longest = measurement.ts, _longest_period(vessel, measurement)
        self._ts = jax.device_put(np.pad(ts, (0, _rounded_up(len(ts), 4) - len(ts)), mode="edge"))
        self.drifts, self._variances = [], []
        for c in range(len(measurement.channels)):
            times, values = measurement.channel(c)
            self.drifts.append(basis := drift_basis(times, values, longest))
            self._variances.append(float(np.var(values - basis @ values @ basis)))

    @property
    def _offsets(self) -> list[str]:
        return [state_name("offset", mode) for mode in self.measurement.channels]

    @property
    def _solved(self) -> tuple[str, ...]:
        return tuple(name for name in self.places if name not in self._offsets)

    def refine(self, values: np.ndarray) -> None:
        """Take enough steps for these values, with room for the fit to move."""
        record, initial = self.measurement, initial_state(self.own_values(values))
        needed = diffsea.steps_needed(
            self.vessel_at(values), record.waves, record.ts, record.track, initial
        )
        limits.refuse_past(
            limits.STEPS // 20,
            needed,
            "time steps in a fit",
            "Narrow the window, or check that the time and the vessel are in SI.",
        )
        self.steps = _rounded_up(1.15 * max(needed, self.steps), 2)

    def _run(self, names: tuple[str, ...]) -> Run:
        record, vessel = self.measurement, self.vessel
        sensor = jax.device_put(record.observation(vessel.modes))
        return Run(
            vessel, record.waves, record.track, self._ts, sensor, record.orders, names, self.steps
        )

    def predict(self, values: np.ndarray, by_fixed_too: bool = False) -> Prediction:
        """The channels, offsets included, with slopes by the unknowns that the solve needs."""
        if not self.steps:
            self.refine(values)
        record, inputs = self.measurement, self.own_values(values) | self.fixed
        # In a decay, more slopes cost less than compiling a second time for them.
        names = (*self._solved, *self.fixed) if by_fixed_too or record.is_decay else self._solved
        x = np.array([inputs[name] for name in names])
        slopes, (motion, load, trusted) = with_slopes(self._run(names), x)
        motion, load, slopes = (
            np.asarray(a)[..., : len(record.ts)] for a in (motion, load, slopes)
        )
        offsets = np.array([[inputs[name]] for name in self._offsets])
        return Prediction(motion + offsets, load, slopes, names, bool(trusted))

    def _misfits(self, prediction: Prediction, count: int, until: float = np.inf) -> list[Misfit]:
        """Each channel's, with slopes by the first `count` names and then by its offset."""
        record, result = self.measurement, []
        for c, (measured, drift) in enumerate(zip(record.values.T, self.drifts, strict=True)):
            used = ~np.isnan(measured)
            rows = slice(None) if used.all() else used
            ts, residuals = record.ts[rows], measured[rows] - prediction.motion[c, rows]
            slopes = np.ones((count + 1, len(ts)))
            slopes[:-1] = prediction.slopes[c, :count][:, rows]
            if len(drift):
                residuals -= drift @ residuals @ drift
                slopes -= slopes @ drift.T @ drift
            end = int(np.searchsorted(ts, until, "right"))
            cut = slice(end if end >= 10 else None)
            result.append(Misfit(ts[cut], residuals[cut], slopes[:, cut], self._variances[c]))
        return result

    def term(self, values: np.ndarray, inflations: Sequence[float] | None, focus: Focus) -> Term:
        prediction, count = self.predict(values), len(self._solved)
        misfits = self._misfits(prediction, count, focus.until)
        places = [self.places[name] for name in (*self._solved, *self._offsets)]
        loss, gradient, curvature = 0.0, np.zeros(len(places)), np.zeros((len(places),) * 2)
        for c, misfit in enumerate(misfits):
            inflation, own = inflations[c] if inflations else 1.0, [*range(count), count + c]
            variance = misfit.noise(inflation)
            loss += len(misfit.ts) / (2 * inflation) * np.log(variance)
            gradient[own] -= misfit.slopes @ misfit.residuals / variance
            curvature[np.ix_(own, own)] += misfit.slopes @ misfit.slopes.T / variance
        nrmse, ts = [misfit.nrmse for misfit in misfits], self.measurement.ts
        return TimeTerm(loss, gradient, curvature, places, nrmse, prediction.trusted, ts, misfits)

    def compare(
        self, values: np.ndarray, inflations: Sequence[float], parameters: Collection[str]
    ) -> TimeComparison:
        record, prediction = self.measurement, self.predict(values, by_fixed_too=True)
        count, names = len(prediction.names), [*prediction.names, *self._offsets]
        misfits = self._misfits(prediction, count)
        fitted = np.array([name not in self.fixed for name in names[: count + 1]])
        of_vessel = np.array([name in parameters for name in names[: count + 1]])
        heard = noise.analyse(record.ts, misfits, fitted, of_vessel)

        rows, channels, errors, predicted = [], [], [], prediction.motion.copy()
        driven = prediction.motion
        if len(driven) < 3 and not record.is_decay:
            # The slope by the length tells waves from different directions apart.
            by_length = [names.index("length")] if "length" in names else []
            driven = np.vstack([driven, *prediction.slopes[:, by_length]])
        scores = np.zeros((len(names), *heard.density.shape))
        for c, (misfit, inflation) in enumerate(zip(misfits, inflations, strict=True)):
            weight, own, n = 1 / misfit.noise(inflation), [*range(count), count + c], len(misfit.ts)
            is_silent = bool(
                n * misfit.variance * (1 - misfit.nrmse**2)
                < CHANCE * misfit.noise(heard.inflations[c])
            )
            weight *= not is_silent
            triangle = np.linalg.qr(np.vstack([misfit.slopes, misfit.residuals]).T, mode="r")
            rows.append(np.zeros((len(triangle), len(names) + 1)))
            rows[-1][:, [*own, -1]] = triangle * np.array(weight**0.5)
            structured, present = noise.structured_share(misfit), ~np.isnan(record.values[:, c])
            is_bent = record.options.sea == "waves" and structured > 0
            is_bent = is_bent and noise.follows_the_waves(misfit.residuals, driven[:, present])
            errors.append(structured * is_bent)
            density = noise.as_bias(heard.density[c]) if is_bent else heard.density[c]
            spread = heard.slopes[c] * weight * np.sqrt(density)
            for d in range(c + 1):
                scores[own, d] += spread * heard.mixing[:, c, d]
            channels.append(Agreement(misfit.nrmse, structured, n, misfit.variance, is_silent))
            drift = record.values[present, c] - misfit.residuals - predicted[c, present]
            predicted[c] += np.interp(record.ts, misfit.ts, drift)
        swing = prediction.motion - values[[self.places[name] for name in self._offsets], None]
        rows = np.vstack(rows)
        shared = (record, channels, names, rows, scores, heard.freedom)
        return TimeComparison(*shared, swing, predicted, misfits, heard, errors)

    def loss_function(self, inflations: Sequence[float]) -> Callable[[Array], Array]:
        run, record = self._run(self._solved), self.measurement
        solved = np.array([self.places[name] for name in self._solved])

        def loss(values: Array) -> Array:
            (channels, _, trusted), total = run(values[solved]), 0.0
            for c, drift in enumerate(self.drifts):
                rows = np.flatnonzero(~np.isnan(record.values[:, c]))
                offset = values[self.places[self._offsets[c]]]
                residuals = record.values[rows, c] - channels[c, rows] - offset
                square = residuals @ residuals - jnp.sum((drift @ residuals) ** 2)
                n, inflation = len(rows), inflations[c]
                variance = inflation * square / n + n * SOLVER_ERROR**2 * self._variances[c]
                total += n / (2 * inflation) * jnp.log(variance)
            return jnp.where(trusted, total, jnp.inf)

        return loss

    def reversed(self, channel: int) -> Self:
        model = copy.copy(self)
        model.measurement = self.measurement.reversed(channel)
        return model
