"""What a record in time shows before any descent: its periods, first state and delay."""

from collections.abc import Sequence

import numpy as np
import scipy
from scipy import fft

from identification.retune import Oscillator
from identification.temporal.model import TimeModel
from identification.temporal.prediction import DELAY, state_name

_RATIOS = np.array([0.01, 0.03, 0.08, 0.18, 0.35, 0.7])
_STRONGEST = 100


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


def _steady(model: TimeModel, channel: int) -> tuple[np.ndarray, np.ndarray]:
    """A channel's times and values, without its drift."""
    (ts, values), drift = model.measurement.channel(channel), model.drifts[channel]
    return ts, values - drift @ values @ drift


def oscillators(model: TimeModel, index: int, values: np.ndarray) -> list[Oscillator]:
    """The oscillator that best explains each channel, given the loads at these values. One that
    explains little has a large error."""
    record, found = model.measurement, []
    loads = None if record.is_decay else np.nan_to_num(model.predict(values).load)
    for c, (mode, order) in enumerate(zip(record.channels, record.orders, strict=True)):
        if mode not in model.vessel.oscillating_modes:
            continue
        ts, motion = _steady(model, c)
        load = 0 * ts
        if loads is not None:
            load = np.interp(ts, record.ts, loads[model.vessel.modes.index(mode)])
        for _ in range(order):
            load = np.gradient(load, ts)
        period, ratio, explained = _scan(ts, motion, load)
        error = 0.01 / explained if explained > 0.3 else np.inf
        found.append(Oscillator(index, mode, period, ratio, error))
    return found


def set_first_state(model: TimeModel, shown: Sequence[Oscillator], values: np.ndarray) -> None:
    """Write into `values` the first state that each channel's first quarter cycle shows."""
    record = model.measurement
    for mode in shown:
        c, omega = record.channels.index(mode.mode), 2 * np.pi / mode.period
        ts, motion = _steady(model, c)
        first = max(np.searchsorted(ts, ts[0] + mode.period / 4), 5)
        wave = np.exp(1j * omega * (ts[:first] - ts[0])) * (1j * omega) ** record.orders[c]
        swing = motion[:first] - values[model.places[state_name("offset", mode.mode)]]
        places = [model.places[state_name(part, mode.mode)] for part in ("value", "rate")]
        values[places] = np.linalg.lstsq(np.stack([wave.real, wave.imag / omega], 1), swing)[0]


def set_delay(model: TimeModel, values: np.ndarray) -> None:
    """Write into `values` the delay at which the prediction is most like the record."""
    if DELAY not in model.places:
        return
    record, predicted = model.measurement, np.nan_to_num(model.predict(values).motion)
    even, step = np.linspace(record.ts[0], record.ts[-1], 2 * len(record.ts), retstep=True)
    likeness = np.zeros(2 * len(even) - 1)
    for c, prediction in enumerate(predicted):
        pair = np.interp(even, *_steady(model, c)), np.interp(even, record.ts, prediction)
        likeness += scipy.signal.correlate(*((x - x.mean()) / (x.std() + 1e-300) for x in pair))
    values[model.places[DELAY]] += (np.argmax(likeness) - len(even) + 1) * step
