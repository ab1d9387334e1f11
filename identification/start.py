"""A starting point in the right valley, from the records' own spectra.

A lightly damped mode's misfit has a minimum each time the phase slips by a cycle, so the first
guess is retuned to the period and damping that each record shows before the descent begins.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from identification.derived import derive
from identification.optimiser import descend
from identification.prediction import state_name
from identification.problem import Problem

_RATIOS = np.array([0.01, 0.03, 0.08, 0.18, 0.35, 0.7])
_STRONGEST = 100
# How far, as a logarithm, a period read from a spectrum may be off.
_PERIOD_ERROR = 0.01


@dataclass(frozen=True)
class Oscillator:
    """The linear oscillator that best explains one channel, and the share that it explains."""

    record: int
    mode: str
    period: float
    damping_ratio: float
    explained: float


def _scan(ts: np.ndarray, motion: np.ndarray, load: np.ndarray) -> tuple[float, float, float]:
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
        pull = np.real(gain @ (terms * response.conj()).T)
        explained = np.sum(pull * np.linalg.solve(gram, pull[..., None])[..., 0], axis=1)
        i = np.argmax(explained)
        return float(w0[i, 0]), float(zeta[i, 0]), float(explained[i] / power[bins].sum())

    reach = 8 if load.any() else 2
    coarse = best(np.geomspace(1 / reach, reach, 101))[0]
    natural, ratio, explained = best(coarse * np.geomspace(0.95, 1.05, 21))
    return 2 * np.pi / (natural * centre), ratio, explained


def oscillators(problem: Problem, u: np.ndarray) -> list[Oscillator]:
    """What each channel of each record shows, given the loads on the vessel at `u`."""
    found = []
    for r, model in enumerate(problem.models):
        record = model.measurement
        loads = None if record.is_decay else model.predict(problem.unknowns.values(u)).load
        for c, mode in enumerate(record.channels):
            ts, motion = record.channel(c)
            load = 0 * ts if loads is None else np.interp(ts, record.ts, loads[c])
            found.append(Oscillator(r, mode, *_scan(ts, motion, np.nan_to_num(load))))
    return found


@dataclass
class _Tuning:
    loss: float
    gradient: np.ndarray
    curvature: np.ndarray


def retuned(problem: Problem, u: np.ndarray, shown: list[Oscillator]) -> np.ndarray:
    """The point nearest to `u` whose periods and damping ratios are those `shown`."""
    unknowns, shown = problem.unknowns, [mode for mode in shown if mode.explained > 0.3]
    values = unknowns.values(u)
    for mode in sorted(shown, key=lambda mode: mode.explained):
        place = problem.models[mode.record].places.get(f"{mode.mode}_damping_ratio")
        if place is not None and unknowns[place].prior is None:
            values[place] = mode.damping_ratio
    guess = unknowns.coordinates(np.clip(values, *unknowns.limits))
    mean, weight = unknowns.priors * unknowns.is_parameter

    def evaluate(u: np.ndarray) -> _Tuning:
        values, sizes = unknowns.values(u), unknowns.sizes(u)
        residuals = [*(u - guess), *((values - mean) * weight)]
        slopes = [*np.eye(len(u)), *np.diag(sizes * weight)]
        derived = [derive(model.vessel, model.own_values(values)) for model in problem.models]
        for mode in shown:
            period, row = derived[mode.record][f"{mode.mode}_period"], np.zeros(len(u))
            for name, place in problem.models[mode.record].places.items():
                row[place] = period.gradient.get(name, 0.0) * sizes[place] / period.value
            residuals.append(np.log(period.value / mode.period) / _PERIOD_ERROR)
            slopes.append(row / _PERIOD_ERROR)
        r, jacobian = np.array(residuals), np.array(slopes)
        return _Tuning(float(r @ r) / 2, r @ jacobian, jacobian.T @ jacobian)

    u = descend(evaluate, guess, unknowns.coordinates(unknowns.limits), 30, tolerance=0.01).u
    values = unknowns.values(u)
    for mode in shown:
        model = problem.models[mode.record]
        ts, motion = model.measurement.channel(model.measurement.channels.index(mode.mode))
        first = max(np.searchsorted(ts, ts[0] + mode.period / 4), 5)
        phase = 2 * np.pi * (ts[:first] - ts[0]) / mode.period
        swing = motion[:first] - values[model.places[state_name("offset", mode.mode)]]
        basis = np.stack([np.cos(phase), np.sin(phase) * mode.period / (2 * np.pi)], axis=1)
        places = [model.places[state_name(part, mode.mode)] for part in ("value", "rate")]
        values[places] = np.linalg.lstsq(basis, swing)[0]
    return unknowns.coordinates(values)
