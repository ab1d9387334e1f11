"""Finding the free decay within a record that also holds the push, or more than one."""

import numpy as np
from scipy.ndimage import median_filter


def _swing(values: np.ndarray) -> tuple[np.ndarray, float]:
    """The motion about its rest level with single spikes taken out, and its noise."""
    smooth = median_filter(values, 3, mode="nearest")
    noise = 0.6 * np.median(np.abs(np.diff(values, 2))) + 1e-9 * np.ptp(values)
    # The end is nearer to rest than the start, which may hold a long heel.
    return smooth - np.median(smooth[len(smooth) // 2 :]), noise


def half_cycles(swing: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The index at which each half cycle starts, and that of its extreme."""
    clear = np.flatnonzero(np.abs(swing) > 4 * noise)
    if not len(clear):
        return clear, clear
    starts = clear[np.flatnonzero(np.diff(np.sign(swing[clear]), prepend=0))]
    ends = [*starts[1:], len(swing)]
    return starts, np.array(
        [a + np.argmax(np.abs(swing[a:b])) for a, b in zip(starts, ends, strict=True)]
    )


def extremes(values: np.ndarray) -> np.ndarray:
    """The index of each crest and trough that stands well clear of the noise."""
    swing, noise = _swing(values)
    peaks = half_cycles(swing, noise)[1]
    peaks = peaks[(peaks > 1) & (peaks < len(swing) - 2)]
    return peaks[np.abs(swing[peaks]) > max(15 * noise, 0.02 * np.abs(swing).max())]


def _decay(ts: np.ndarray, values: np.ndarray) -> tuple[float, float, float]:
    """How clear one channel's decay is, and its start and end."""
    swing, noise = _swing(values)
    starts, peaks = half_cycles(swing, noise)
    if not len(peaks):
        return 0.0, ts[0], ts[-1]
    heights = np.abs(swing[peaks])
    first = int(np.argmax(heights))
    height = heights[first]
    # A hull may be held at its largest heel. It is surely free once it has left that behind.
    bounds = np.append(starts, len(ts))
    held = np.flatnonzero(np.abs(swing[: bounds[first + 1]]) >= 0.8 * height)[-1]
    start = 0 if held <= 1 and starts[first] == 0 else held

    later = heights[first:]
    regrown = later > 1.5 * np.minimum.accumulate(later) + 0.15 * height + 8 * noise
    if not regrown.any():
        return height / noise, ts[start], ts[-1]
    quietest = first + np.argmin(later[: np.argmax(regrown)])
    return height / noise, ts[start], float(ts[peaks[quietest]])


def find_decay(ts: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The times from the release to the record's end, or to a second push.

    `values` has a column for each channel, with NaN where one is missing. The channel that moves
    most, relative to its noise, decides.
    """
    present = [(ts[~np.isnan(column)], column[~np.isnan(column)]) for column in values.T]
    _, start, end = max(_decay(*channel) for channel in present)
    return float(start), float(end)
