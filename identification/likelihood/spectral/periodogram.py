"""A record's cross-spectra in bins, and what taper, gaps and sampling do to a true spectrum."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import fft, ndimage

from diffsea import InputError
from diffsea.base import cubic_spline, namespace_of
from identification.likelihood.spectral.bands import channel_bands
from identification.records.measurement import Measurement

BINS = 96
# Cross-spectra, measured and expected alike, are scaled by the first: no model of a hull is good
# enough to be judged by the last per cent of the channels' coherence. Both spectra get the second
# share of a channel's peak as a floor, so that the far tails, where leakage rules, have no say.
_USUAL = 0.98, 1e-4
# Sway's ratio to roll hardly depends on the waves' directions, and shows KG best in short waves.
# These are for a fit that has sway, and fits the hull's errors.
_SHARP = 0.998, 1e-5
# The fewest natural periods in a stretch between gaps, and in a whole record.
_LEAST_STRETCH, _LEAST_RECORD = 4, 10


@dataclass(frozen=True)
class EvenSampling:
    """Even `times`, `step` s apart, and the `taper` that weighs them.

    Short gaps are filled. Each of the `stretches` between long ones has its rows of the record, and
    its places among the times.
    """

    record: Measurement
    stretches: list[tuple[slice, slice]]
    times: np.ndarray
    taper: np.ndarray
    step: float

    @property
    def spacing(self) -> float:
        """Of the transform's ordinates, in rad/s."""
        return 2 * np.pi / (len(self.taper) * self.step)

    @property
    def duration(self) -> float:
        """The seconds of record that are used."""
        return float(np.count_nonzero(self.taper) * self.step)

    def series(self, samples: Any) -> Any:
        """The record's channels, or others at its times, without each stretch's trend."""
        xp, record, parts, last = namespace_of(samples), self.record, [], 0
        for rows, places in self.stretches:
            ts, at = record.ts[rows], self.times[places]
            pairs = zip(samples[:, rows], ~np.isnan(record.values[rows].T), strict=True)
            even = xp.stack([cubic_spline(ts[has], x[has], at) for x, has in pairs])
            lines = np.linalg.qr(np.vander(np.linspace(-1, 1, len(at)), 2))[0]
            parts.append(xp.pad(even - even @ lines @ lines.T, ((0, 0), (places.start - last, 0))))
            last = places.stop
        return xp.hstack(parts)

    def transform(self, samples: Any) -> Any:
        """Of those, tapered, and scaled so that its squares are densities."""
        scale = np.sqrt(self.step / (np.pi * self.taper @ self.taper))
        return namespace_of(samples).fft.rfft(self.series(samples) * self.taper).conj() * scale

    def blur(self, edges: np.ndarray, omega: np.ndarray, widths: np.ndarray) -> list[np.ndarray]:
        """What a unit density between each pair of `edges` adds to each bin's expected value.

        Shaped (cell, bin), for real and for imaginary parts: negative frequencies alias conjugated.
        This is the spectral window integrated over the cell and averaged over the bin, so it is a
        second difference of the window's second integral.
        """
        n, period = len(self.taper), 2 * np.pi / self.step
        size = 2 * (fft.next_fast_len(4 * n, real=True) or n)
        power = np.abs(np.fft.rfft(self.taper, size // 2)) ** 2
        overlap = np.fft.irfft(power, size // 2)[1:n] / (self.taper @ self.taper)
        terms = np.append(0, overlap / (np.arange(1, n) * self.step) ** 2)
        table = -2 / period * np.real(np.asarray(fft.rfft(terms, size)))

        def integral(x: np.ndarray) -> np.ndarray:
            place = np.abs(x / period - np.rint(x / period)) * size
            row = np.minimum(place.astype(int), len(table) - 2)
            return table[row] + (place - row) * (table[row + 1] - table[row])

        # An average over whole ordinates has the spread of an interval of this width.
        widths = np.sqrt(np.maximum(widths**2 - (period / n) ** 2, (period / n / 4) ** 2))
        sides = []
        for sign in (1, -1):
            x = sign * omega - edges[:, None]
            cumulative = (integral(x + widths / 2) - integral(x - widths / 2)) / widths
            sides.append(np.diff(edges)[:, None] / period - np.diff(cumulative, axis=0))
        direct, aliased = np.maximum(sides, 0)
        return [direct + aliased, direct - aliased]


@dataclass(frozen=True)
class Periodogram:
    """One-sided cross-spectral densities per rad/s, shaped (bin, channel, channel).

    A bin at `omega` in rad/s is `widths` wide, and averages `counts` independent ordinates. Bins
    that are left out, or only pad the arrays, have none. `edges` are the bins' among all the
    ordinates, and `ordinates` is the transform between the first and the last. `is_used` marks
    each channel's own band. One that `is_sharp` allows less for the model's faults.
    """

    sampling: EvenSampling
    omega: np.ndarray
    widths: np.ndarray
    counts: np.ndarray
    band: tuple[float, float]
    edges: np.ndarray
    ordinates: Any = None
    matrices: Any = None
    is_used: Any = None
    is_sharp: bool = False

    def of_transform(self, transform: Any) -> "Periodogram":
        """With the ordinates and matrices of these channels, which may be traced."""
        xp, sizes = namespace_of(transform), np.diff(self.edges)
        inside = transform[:, self.edges[0] : self.edges[-1]]
        running = xp.cumsum((inside[:, None] * inside.conj())[..., ::-1], axis=2)[..., ::-1]
        sums = -xp.diff(running[..., self.edges[:-1] - self.edges[0]], append=0)
        matrices = xp.moveaxis(sums / sizes, 2, 0)[np.minimum(np.arange(BINS), len(sizes) - 1)]
        matrices = matrices * np.where(np.eye(len(inside)), 1, self.coherent)
        return replace(self, ordinates=inside, matrices=matrices)

    @property
    def _allowances(self) -> tuple[float, float]:
        return _SHARP if self.is_sharp else _USUAL

    @property
    def coherent(self) -> float:
        """The factor on its cross-spectra, and so on the model's."""
        return self._allowances[0]

    @property
    def peaks(self) -> np.ndarray:
        """Each channel's highest density within its band."""
        return (self.densities * self.has_a_say).max(axis=0)

    @property
    def densities(self) -> np.ndarray:
        return densities_of(self.matrices)

    @property
    def floor(self) -> np.ndarray:
        return self._allowances[1] * self.peaks

    @property
    def has_a_say(self) -> np.ndarray:
        """By bin and channel."""
        return (self.counts > 0)[:, None] & self.is_used

    @property
    def floors(self) -> np.ndarray:
        """By bin too. Outside a channel's band, its floor drowns it."""
        drowning = 1e8 * self.densities.max(axis=0)
        return self.floor + drowning * ~self.is_used


def densities_of(matrices: Any) -> Any:
    """Each channel's own, shaped (bin, channel)."""
    return matrices.diagonal(axis1=1, axis2=2).real


def _even_sampling(record: Measurement, shortest: float, longest: float) -> EvenSampling:
    ts = record.ts[~np.isnan(record.values).any(axis=1)]
    steps = np.diff(ts) if len(ts) > 1 else np.array([np.inf])
    is_gap = steps > max(2.5 * np.percentile(steps, 75), shortest / 5)
    # The mean of whole steps, which a logger's jitter does not bias.
    slots = np.rint(steps[~is_gap] / np.median(steps)).sum()
    step = float(steps[~is_gap].sum() / max(slots, 1))
    stretches, tapers, grids, last = [], [], [], None
    for times in np.split(ts, np.flatnonzero(is_gap) + 1):
        if len(times) < 8 or np.ptp(times) < _LEAST_STRETCH * longest:
            continue
        grid = np.arange(round(np.ptp(times) / step) + 1) * step
        grid += times[0] + np.angle(np.exp(2j * np.pi * (times - times[0]) / step).sum()) * step / 7
        rows = slice(
            np.searchsorted(record.ts, times[0]), np.searchsorted(record.ts, times[-1]) + 1
        )
        pause = 0 if last is None else max(round(min(grid[0] - last, 50 * longest) / step) - 1, 0)
        # Tukey's window. Importing `scipy.signal` for it would add a tenth to the command's time.
        s, slope = np.linspace(-1, 1, len(grid)), min(0.5, 12 * longest / np.ptp(times))
        taper = np.sin(np.pi / 2 * np.minimum((1 - np.abs(s)) / slope, 1)) ** 2
        first = sum(map(len, tapers)) + pause
        stretches.append((rows, slice(first, first + len(grid))))
        tapers.append(np.pad(taper, (pause, 0)))
        grids.append(np.pad(grid, (pause, 0), mode="edge"))
        last = grid[-1]
    if sum(map(np.count_nonzero, tapers)) * step < _LEAST_RECORD * longest or not tapers:
        raise InputError(
            f"the record is too short, or too broken, for a spectrum: it needs {_LEAST_RECORD} "
            f"natural periods of {longest:.3g} s with all channels present, and 100 to be of use."
        )
    return EvenSampling(record, stretches, np.concatenate(grids), np.concatenate(tapers), step)


def _band(omega: np.ndarray, power: np.ndarray, natural: np.ndarray) -> tuple[float, float]:
    """From well below to well above the channels' peaks and natural frequencies."""
    edges = np.geomspace(natural.min() / 6, natural.max() * 3, 60)
    energy = np.array([np.histogram(omega, edges, weights=row)[0] for row in power])
    peaks = edges[ndimage.gaussian_filter1d(energy, 2, axis=1).argmax(axis=1)]
    low = max(0.4 * min(*peaks, natural.min()), natural.min() / 7)
    return low, max(2 * peaks.max(), 2.5 * natural.min(), 1.3 * natural.max())


def periodogram(record: Measurement, periods: np.ndarray, is_sharp: bool = False) -> Periodogram:
    """Of a record whose heave, roll and pitch have roughly these natural periods in s."""
    sampling = _even_sampling(record, periods.min(), periods.max())
    transform, spacing = sampling.transform(record.values.T), sampling.spacing
    taper, step = sampling.taper, sampling.step
    omega = spacing * np.arange(transform.shape[1])
    motion = np.abs(transform) ** 2 / (omega + spacing) ** (2 * np.array(record.orders)[:, None])
    low, high = record.options.band or _band(omega, motion[record.is_vertical], 2 * np.pi / periods)
    low, high = max(low, 3 * spacing), min(high, omega[-2])
    if high < 2 * low or high < 2 * np.pi / periods.max() * (record.options.band is None):
        raise InputError(
            f"samples {step:.3g} s apart, from {low:.3g} to {high:.3g} rad/s, cannot show a "
            f"period of {periods.max():.3g} s. Log faster, widen `band`, or check the time's unit."
        )
    edges = np.unique(np.rint(np.geomspace(low, high, BINS + 1) / spacing).astype(int))
    sizes = np.diff(edges)
    independent = (taper @ taper) ** 2 / (len(taper) * np.sum(taper**4))
    rows = np.minimum(np.arange(BINS), len(sizes) - 1)
    middles, widths = spacing * (edges[:-1] + (sizes - 1) / 2), spacing * sizes
    counts, band = np.pad(independent * sizes, (0, BINS - len(sizes))), (float(low), float(high))
    for start, end in record.notches:
        counts[(start < middles[rows]) & (middles[rows] < end)] = 0
    if np.count_nonzero(counts) < len(sizes) / 2:
        raise InputError("too few frequencies are left for a spectrum.")
    bins = Periodogram(
        sampling, middles[rows], widths[rows], counts, band, edges, is_sharp=is_sharp
    )
    bins = bins.of_transform(transform)
    return replace(bins, is_used=channel_bands(record, bins.omega, counts, bins.matrices))
