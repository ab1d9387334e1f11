"""What a record in time shows before any descent: its periods, first state and delay."""

from collections.abc import Sequence

import jax
import numpy as np
import scipy
from scipy import fft

from diffsea import AbstractVessel
from diffsea.vessels.equations import state_names
from diffsea.waves.track import poses_at
from identification.case import Prior
from identification.likelihood.temporal.function import DELAY, STATE_PARTS, state_name
from identification.problem.setup import Trial
from identification.problem.unknowns import Unknown
from identification.records.measurement import Measurement

_RATIOS = np.array([0.01, 0.03, 0.08, 0.18, 0.35, 0.7])
_STRONGEST = 100


def best_oscillator(
    ts: np.ndarray, motion: np.ndarray, load: np.ndarray
) -> tuple[float, float, float]:
    """The period, damping ratio and explained share of the best oscillator on a grid.

    Over a finite record, an oscillator's Fourier transform is `(g F + a + i b w)` over
    `(w0^2 - w^2 + 2 i zeta w0 w)`, where a and b carry the states at the two ends. That is linear
    in g, a and b, so only the frequency and damping need to be searched.
    """
    even = np.linspace(ts[0], ts[-1], fft.next_fast_len(len(ts), real=True) or len(ts))
    response, forcing = (fft.rfft(np.interp(even, ts, x))[1:] for x in (motion, load))
    omega = 2 * np.pi * fft.rfftfreq(len(even), even[1] - even[0])[1:]
    power = np.abs(response) ** 2
    bins = np.argsort(power)[-_STRONGEST:]
    # The square of the power keeps a noise floor from pulling the centre.
    centre = np.exp(np.average(np.log(omega[bins]), weights=(power[bins] / power.max()) ** 2))
    w, response, forcing = omega[bins] / centre, response[bins], forcing[bins]
    terms = np.stack([forcing / (np.abs(forcing).max() + 1e-300), np.ones_like(w), 1j * w])

    def best(naturals: np.ndarray) -> tuple[float, float, float]:
        w0, zeta = (grid.reshape(-1, 1) for grid in np.meshgrid(naturals, _RATIOS))
        gain = 1 / (w0**2 - w**2 + 2j * zeta * w0 * w)
        pairs = np.real(terms[:, None] * terms.conj()).reshape(9, -1)
        gram = (np.abs(gain) ** 2 @ pairs.T).reshape(-1, 3, 3)
        gram += 1e-10 * np.trace(gram, axis1=1, axis2=2)[:, None, None] * np.eye(3)
        projection = np.real(gain @ (terms * response.conj()).T)
        explained = np.sum(
            projection * np.linalg.solve(gram, projection[..., None])[..., 0], axis=1
        )
        i = np.argmax(explained)
        return float(w0[i, 0]), float(zeta[i, 0]), float(explained[i] / power[bins].sum())

    reach = 8 if load.any() else 2
    coarse = best(np.geomspace(1 / reach, reach, 101))[0]
    natural, ratio, explained = best(coarse * np.geomspace(0.95, 1.05, 21))
    return 2 * np.pi / (natural * centre), ratio, explained


def first_state(ts: np.ndarray, swing: np.ndarray, period: float, order: int) -> np.ndarray:
    """The motion and rate that a channel's first quarter cycle shows."""
    omega, first = 2 * np.pi / period, max(np.searchsorted(ts, ts[0] + period / 4), 5)
    wave = np.exp(1j * omega * (ts[:first] - ts[0])) * (1j * omega) ** order
    return np.linalg.lstsq(np.stack([wave.real, wave.imag / omega], 1), swing[:first])[0]


def best_delay(
    ts: np.ndarray, predicted: np.ndarray, channels: Sequence[tuple[np.ndarray, np.ndarray]]
) -> float:
    """The delay in s at which a prediction at `ts` is most like the channels' times and values."""
    even, step = np.linspace(ts[0], ts[-1], 2 * len(ts), retstep=True)
    likeness = np.zeros(2 * len(even) - 1)
    for prediction, channel in zip(predicted, channels, strict=True):
        pair = np.interp(even, *channel), np.interp(even, ts, prediction)
        likeness += scipy.signal.correlate(*((x - x.mean()) / (x.std() + 1e-300) for x in pair))
    return float((np.argmax(likeness) - len(even) + 1) * step)


def nuisances_of(trial: Trial) -> list[Unknown]:
    """The first state and the offsets, under priors that only keep them from running away."""
    vessel, record, unknowns = trial.subject.vessel, trial.measurement, []

    def add(name: str, start: float, scale: float, has_prior: bool = True) -> None:
        prior = Prior(mean=0.0, std=float(30 * scale)) if has_prior else None
        unknowns.append(Unknown(name, trial.number, start, scale, prior=prior, is_parameter=False))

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
        if record.is_decay or vessel.load_time_constant is None:
            del scales["load"]
        if mode == "roll" and vessel.can_capsize and record.channels[c] == mode and not order:
            scales["value"] += abs(float(np.median(values)))
        for part, scale in scales.items():
            is_measured = mode in record.channels and part == STATE_PARTS[order] and order < 2
            add(
                state_name(part, mode), values[0] - np.median(values) if is_measured else 0.0, scale
            )
    if names := state_names(vessel.forces):
        sizes = vessel.equations().state_sizes(*np.transpose(swings)[:2])
        for name, size in zip(names, np.asarray(sizes).tolist(), strict=True):
            add(state_name("value", name), 0.0, size)
    for label, values in zip(record.labels, series, strict=True):
        add(state_name("offset", label), np.median(values), np.ptp(values) / 2, has_prior=False)
    if record.options.fit_delay:
        peak = float(record.waves.omega[np.argmax(record.waves.amplitude)])
        # Its scale is long, so that it moves in even steps however large it is.
        add(DELAY, 0.0, 30 / peak, has_prior=False)
    for name, _, std, first, lower in (x for d in record.disturbances for x in d.nuisances()):
        prior = Prior(mean=float(first), std=float(std))
        unknowns.append(Unknown(name, trial.number, first, std, lower, np.inf, prior, False))
    return unknowns


def longest_period(vessel: AbstractVessel, record: Measurement) -> float:
    """Of the vessel's free motion, with room for a poor first guess, and of the waves it meets."""
    longest = 2 * max(float(vessel.natural_period(mode)) for mode in vessel.oscillating_modes)
    if record.is_decay:
        return longest
    waves, ts = jax.device_get(record.waves), np.linspace(record.ts[0], record.ts[-1], 5)
    energy = waves.amplitude**2
    for velocity in poses_at(record.track, ts + 0.5) - poses_at(record.track, ts - 0.5):
        met = np.abs(waves.encounter_frequency(velocity[:2]))
        order = np.argsort(met)
        slowest = met[order][np.argmax(np.cumsum(energy[order]) >= 0.01 * energy.sum())]
        longest = max(longest, 2 * np.pi / (slowest + 1e-9))
    return longest
