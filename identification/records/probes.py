"""From measured elevations to the incident wave's components."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from scipy import fft, ndimage

from diffsea import InputError, Track, Waves
from diffsea.base import GRAVITY, limits
from diffsea.waves import StraightTrack, poses_at, wavenumber
from identification.case import Probe

# Two probes separate the incident from the reflected wave unless their spacing is within a
# twentieth of a wavelength of a whole number of half wavelengths. This is that test for any array.
_SEPARABLE = math.sin(0.1 * math.pi) ** 2
_MOST_COMPONENTS = 65_536


@dataclass(frozen=True)
class Elevation:
    """One probe's samples, on the motions' clock: times in s and elevations in m, positive up."""

    probe: Probe
    ts: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Incident:
    """The incident waves, the reflected over the incident height, and the share of the measured
    energy at frequencies that the probes cannot separate."""

    waves: Waves
    reflection: float | None
    dropped: float


def _transforms(
    series: Sequence[Elevation], start: float, end: float, padding: float
) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and each probe's complex amplitudes, over a span that is padded with zeros."""
    step = min(float(np.median(np.diff(s.ts))) for s in series)
    ts = np.arange(start, end + step / 2, step)
    size = fft.next_fast_len(len(ts) + math.ceil(padding / step), real=True) or len(ts)
    even = [
        scipy.interpolate.Akima1DInterpolator(s.ts, s.values, method="makima")(ts) for s in series
    ]
    even = np.nan_to_num(even - np.nanmean(even, axis=1, keepdims=True))
    omega = 2 * np.pi * fft.rfftfreq(size, step)[1:-1]
    amplitudes = np.conj(np.fft.rfft(even, size))[:, 1:-1] * 2 / size
    return omega, amplitudes * np.exp(1j * omega * start)


def _energetic(amplitudes: np.ndarray) -> np.ndarray:
    """The frequencies up to five times the peak's, or further to hold 99% of the energy that
    stands above the probes' noise."""
    power = ndimage.uniform_filter1d(np.mean(np.abs(amplitudes) ** 2, axis=0), 9)
    clear = np.cumsum(np.maximum(power - 3 * np.median(power[len(power) // 2 :]), 0))
    peak = np.argmax(power * (power > 0.05 * power.max()) * np.arange(len(power)))
    count = min(max(5 * (peak + 1), np.searchsorted(clear, 0.99 * clear[-1])), len(power))
    limits.refuse_past(_MOST_COMPONENTS, int(count), "wave components", "Narrow `window`.")
    return np.arange(count)


def _met_at(encounter: np.ndarray, closing: float, depth: float) -> np.ndarray:
    """The wave frequency that a vessel meets at each of these, closing on the waves at a speed."""
    omega = np.geomspace(encounter[0] / 100, 2 * encounter[-1], 20_000)
    met = omega + closing * np.asarray(wavenumber(omega, np.asarray(depth)))  # pyright: ignore[reportArgumentType]
    return np.interp(encounter, met, omega)


def _carried(probes: Sequence[Probe], track: Track, direction: float) -> tuple[np.ndarray, float]:
    """Where probes on board lie at t = 0, and the speed at which they close on the waves."""
    if not isinstance(track, StraightTrack):
        raise InputError("a probe on board needs a straight track. Give heading_deg and speed.")
    closing = -float(track.speed) * math.cos(direction - float(track.heading))
    if closing < -1e-9:
        raise InputError(
            "a probe on board sees the encounter frequency, which in following or quartering seas "
            'belongs to as many as three waves. Use a fixed probe or buoy, or sea = "unknown".'
        )
    arms = np.array([complex(p.forward or 0, p.starboard or 0) for p in probes])
    origin = complex(track.north, track.east)
    return origin + arms * np.exp(1j * float(track.heading)), max(closing, 0.0)


def incident_waves(
    series: Sequence[Elevation],
    direction: float,
    depth: float,
    track: Track,
    window: tuple[float, float],
) -> Incident:
    """The long-crested waves towards `direction` that give these elevations during `window`."""
    probes = [s.probe for s in series]
    if probes[0].is_on_board:
        positions, closing = _carried(probes, track, direction)
        reach = float(np.abs(positions - complex(*np.asarray(track.pose(0.0))[:2])).max())
    else:
        positions, closing = np.array([complex(p.north or 0, p.east or 0) for p in probes]), 0.0
        north, east, _ = poses_at(track, np.linspace(*window, 9)).T
        ahead = ((positions[:, None] - north - 1j * east) * np.exp(-1j * direction)).real
        reach = float(np.abs(ahead).max())
    along = (positions * np.exp(-1j * direction)).real

    first, last = max(s.ts[0] for s in series), min(s.ts[-1] for s in series)
    if min(last, window[1]) - max(first, window[0]) < 0.8 * (window[1] - window[0]):
        raise InputError(
            f"the probes run from {first:g} to {last:g} s, and the motions from {window[0]:g} to "
            f"{window[1]:g} s. Narrow `window`, or give the clocks' difference as `delay`."
        )
    omega, amplitudes = _transforms(series, max(first, window[0]), min(last, window[1]), 0)
    peak = omega[np.argmax(np.sum(np.abs(amplitudes) ** 2, axis=0) * omega)]
    # The time that waves of three times the peak frequency take to reach the hull, and some more.
    margin = min(reach * 6 * peak / GRAVITY, last - first) + 10 * 2 * np.pi / peak
    start, end = max(first, window[0] - margin), min(last, window[1] + margin)
    omega, amplitudes = _transforms(series, start, end, margin)
    kept = _energetic(amplitudes)
    omega, amplitudes = omega[kept], amplitudes[:, kept]
    if closing:
        omega = _met_at(omega, closing, depth)

    k = np.asarray(wavenumber(omega, np.asarray(depth)))  # pyright: ignore[reportArgumentType]
    travel = np.exp(1j * along[:, None] * k)
    incident, reflection, dropped = np.mean(amplitudes / travel, axis=0), None, 0.0
    if np.ptp(along) > 1e-6 * (1 + np.abs(positions).max()) and not closing:
        overlap, back = np.mean(travel**2, axis=0), np.mean(amplitudes * travel, axis=0)
        separation = 1 - np.abs(overlap) ** 2
        gain = (separation > _SEPARABLE) / np.maximum(separation, _SEPARABLE)
        incident, reflected = (
            gain * (incident - back * overlap.conj()),
            gain * (back - incident * overlap),
        )
        energy = np.sum(np.abs(amplitudes) ** 2, axis=0)
        if (dropped := float(energy[gain == 0].sum() / energy.sum())) > 0.5:
            raise InputError(
                f"the probes' spacing cannot separate the incident from the reflected wave for "
                f"{dropped:.0%} of the energy. Add a probe at another spacing, or keep only one."
            )
        reflection = float(np.linalg.norm(reflected) / np.linalg.norm(incident))
    # Silent components round the count up, so that similar records share compiled code.
    spare = (0, 2 ** math.ceil(math.log2(max(len(omega), 512))) - len(omega))
    incident, omega = np.pad(incident, spare), np.pad(omega, spare, mode="edge")
    waves = Waves(np.abs(incident), omega, direction, np.angle(incident), depth)
    return Incident(waves, reflection, dropped)
