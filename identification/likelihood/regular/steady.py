"""A run's frequency, its steady cycles, and each channel's complex amplitude over those.

A wavemaker ramps up, the hull's own transient dies away, and later the reflections come back. So
the cycles that count are the first that are about as steady as any.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from jaxtyping import Complex, Float
from scipy import ndimage

from diffsea import InputError
from diffsea.base import ROTATIONS, StillRecordError
from identification.records.measurement import Measurement

_POINTS_A_CYCLE = 16
# Steadiness is judged over so many cycles, or in a short run over as few as the second.
_CYCLES, _FEWEST = 5, 3
# Cycles count once the motion is this share of its largest.
_GROWN = 0.6
# They are about as steady as any if they vary by no more than so many times the least, or than a
# share that no tank would notice.
_NEARLY, _STEADY = 1.3, 0.01
# An irregular sea's amplitude varies by more than this share in its calmest five cycles but rarely.
_UNSTEADY = 0.25
_HARMONICS, _MOST_TRENDS = 3, 8


@dataclass(frozen=True)
class Harmonic:
    """Steady cycles at `omega` rad/s. A channel's samples times its `weights` give its amplitude,
    which multiplies `exp(-i omega t)`; and times its `slopes`, that amplitude's rate of change.
    `scatter` is how far it varies from cycle to cycle."""

    omega: float
    weights: Complex[np.ndarray, "channel time"]
    slopes: Complex[np.ndarray, "channel time"]
    scatter: Float[np.ndarray, " channel"]


def _evenly(record: Measurement, ts: np.ndarray) -> np.ndarray:
    """The channels' means about each of these even times. NaN in a gap of more than two steps."""
    step, rows = ts[1] - ts[0], []
    for c in range(len(record.channels)):
        times, values = record.channel(c)
        integral = scipy.integrate.cumulative_trapezoid(values, times, initial=0)
        edges = np.append(ts - step / 2, ts[-1] + step / 2).clip(times[0], times[-1])
        means = np.diff(np.interp(edges, times, integral)) / (np.diff(edges) + 1e-300)
        gaps = np.diff(times, prepend=-np.inf, append=np.inf)[np.searchsorted(times, ts)]
        rows.append(np.where(gaps > 2.5 * max(step, np.median(np.diff(times))), np.nan, means))
    return np.array(rows)


def frequency_of(record: Measurement) -> float:
    """In rad/s, the one at which the channels move most, all together."""
    count = min(len(record.ts), 2**16)
    ts = np.linspace(record.ts[0], record.ts[-1], count)
    even = np.array([np.interp(ts, *record.channel(c)) for c in range(len(record.channels))])
    trend = np.polynomial.Legendre.basis
    lines = np.linalg.qr(np.transpose([trend(n)(np.linspace(-1, 1, count)) for n in range(3)]))[0]
    power = np.abs(np.fft.rfft(even - even @ lines @ lines.T, 16 * count)) ** 2
    omega = 2 * np.pi * np.fft.rfftfreq(16 * count, ts[1] - ts[0])
    power[:, omega * np.ptp(ts) < 2 * np.pi * (_FEWEST - 0.5)] = 0
    return float(omega[np.argmax((power / power.sum(axis=1, keepdims=True)).sum(axis=0))])


def _by_cycle(record: Measurement, omega: float) -> tuple[np.ndarray, np.ndarray]:
    """The start of a cycle at every quarter of one, and the amplitudes by channel and cycle."""
    step, n = 2 * np.pi / omega / _POINTS_A_CYCLE, _POINTS_A_CYCLE
    ts = np.arange(record.ts[0] + step / 2, record.ts[-1], step)
    cycles = np.lib.stride_tricks.sliding_window_view(_evenly(record, ts), n, axis=1)
    # A cycle's mean holds no harmonic, so the means of its neighbours show the drift.
    means = cycles.mean(axis=2)
    slopes = np.nan_to_num(np.gradient(means, axis=1))
    slopes = ndimage.uniform_filter1d(slopes, n, axis=1, mode="nearest")
    phasor = 2 / n * np.exp(2j * np.pi * np.arange(n) / n)
    amplitudes = cycles @ phasor - slopes * (np.arange(n) @ phasor)
    starts = ts[: means.shape[1]]
    return (starts - step / 2)[:: n // 4], (amplitudes * np.exp(1j * omega * starts))[:, :: n // 4]


def _deviations(amplitudes: np.ndarray) -> tuple[np.ndarray, float]:
    """Each channel's RMS about its mean, once the steady turning that they share is taken out; and
    that turning, in rad from one to the next."""
    unit = amplitudes / np.abs(amplitudes).mean(axis=1, keepdims=True)
    unit = unit * np.abs(unit.mean(axis=1, keepdims=True)) ** 2
    steps = np.arange(amplitudes.shape[1])
    phases = np.unwrap(np.angle(unit.mean(axis=1).conj() @ unit))
    turning = float(np.polyfit(steps, phases, 1)[0])
    return (amplitudes * np.exp(-1j * turning * steps)).std(axis=1), turning


def _in_metres(record: Measurement, omega: float, arm: float) -> np.ndarray:
    """Each channel's factor to the motion that it gives at `arm` m from the centre."""
    arms = np.where(np.isin(record.channels, ROTATIONS), arm, 1.0)
    return arms / omega ** np.array(record.orders)


def steady_cycles(record: Measurement, arm: float) -> tuple[float, float]:
    """Their start and end in s. A rotation counts by the motion that it gives at `arm` m."""
    omega = frequency_of(record)
    period = 2 * np.pi / omega
    if period < 4 * np.median(np.diff(record.ts)) or np.ptp(record.ts) < _FEWEST * period:
        raise StillRecordError(
            f"a regular wave needs {_FEWEST} cycles of four samples or more, and these last "
            f"{period:.3g} s. Check `window`, and that the waves had begun."
        )
    starts, amplitudes = _by_cycle(record, omega)
    amplitudes = amplitudes * _in_metres(record, omega, arm)[:, None]
    sizes = np.linalg.norm(amplitudes, axis=0)

    def variation(first: int, count: int) -> float:
        own = amplitudes[:, first : first + count]
        if own.shape[1] < count or not sizes[first : first + count].min() > _GROWN * largest:
            return np.inf
        # The ratios are what is fitted, so a small motion must be steady too.
        means = np.hypot(np.abs(own).mean(axis=1), 0.2 * sizes[first])
        return float(np.sqrt(np.mean((_deviations(own)[0] / means) ** 2)))

    largest = np.nanmax(ndimage.minimum_filter1d(np.nan_to_num(sizes), 4 * _FEWEST - 3))
    for cycles in range(_CYCLES, _FEWEST - 1, -1):
        count = 4 * cycles - 3
        variations = np.array([variation(i, count) for i in range(len(starts))])
        if (least := variations.min()) < _UNSTEADY:
            most = max(_NEARLY * least, _STEADY)
            first = int(np.argmax(variations <= most))
            # What is left of the start still dies away for a cycle or two.
            first += int(np.argmin(variations[first : first + 8]))
            while variation(first, longer := count + 4 * (1 + count // 40)) <= most:
                count = longer
            return float(starts[first]), float(starts[first + count - 1] + period)
    raise InputError(
        f"no {_FEWEST} cycles of {period:.3g} s are steady. For an irregular sea, use "
        'sea = "unknown".'
    )


def harmonic_of(record: Measurement) -> Harmonic:
    """Of a record that holds only steady cycles."""
    omega = frequency_of(record)
    amplitudes = _by_cycle(record, omega)[1]
    scatter, turning = _deviations(amplitudes[:, np.isfinite(amplitudes).all(axis=0)])
    omega *= 1 - turning / (np.pi / 2)
    phases = omega * (record.ts - record.ts[0])
    orders = [n for n in range(1, _HARMONICS + 1) if n * np.median(np.diff(phases)) < 2.5]
    trends = min(int(phases[-1] / (4 * np.pi)), _MOST_TRENDS)
    along, first = 2 * phases / phases[-1] - 1, np.array([np.cos(phases), np.sin(phases)])
    higher = [wave(n * phases) for n in orders[1:] for wave in (np.cos, np.sin)]
    drifts = np.polynomial.legendre.legvander(along, trends).T
    terms = np.vstack([first, first * along, *higher, drifts]).T
    rows = np.array([np.linalg.pinv(terms * ~np.isnan(x)[:, None])[:4] for x in record.values.T])
    weights, slopes = (rows[:, 0::2] + 1j * rows[:, 1::2]).swapaxes(0, 1)
    return Harmonic(float(omega), weights, slopes * 2 / np.ptp(record.ts), scatter)


def errors_of(record: Measurement, harmonic: Harmonic, arm: float, share: float) -> np.ndarray:
    """The standard deviation of each amplitude's real and imaginary part.

    It is a `share` of the amplitude, and the cycles' own scatter. A small motion is the difference
    of larger ones, so none counts as under a fifth of the largest.
    """
    sizes = np.abs(np.sum(harmonic.weights * np.nan_to_num(record.values.T), axis=1))
    factors = _in_metres(record, harmonic.omega, arm)
    least = 0.2 * (sizes * factors).max() / factors
    return np.hypot(share * np.maximum(sizes, least), harmonic.scatter / 2**0.5)
