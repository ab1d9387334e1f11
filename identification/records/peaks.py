"""The crests and troughs of a free roll, and the decrement that tanks read from them."""

import numpy as np
from scipy import special

from identification.records.release import extremes
from identification.summary import Estimate, Peaks

# A peak is read from the samples within this share of a period on each side.
_NEAR = 0.25
# Two peaks that are not half a period apart, to within this share, have lost one between them.
_UNEVEN = 0.3
_LEAST_CYCLES = 5
# The decrement's terms, with their units.
TERMS = {"p": "", "q": "1/deg", "r": "1/deg²"}


def _peak(ts: np.ndarray, values: np.ndarray, at: float, period: float) -> tuple[float, float]:
    """The time and height of a sinusoid through the samples near `at`. NaN where some are missing.

    The highest sample would be too high by the noise.
    """
    omega, reach = 2 * np.pi / period, max(_NEAR * period, 2.6 * np.median(np.diff(ts[:200])))
    rows = slice(*np.searchsorted(ts, [at - reach, at + reach]))
    phase = omega * (ts[rows] - at)
    if len(phase) < 4 or np.diff([-omega * reach, *phase, omega * reach]).max() > omega * reach / 2:
        return np.nan, np.nan
    # Tapered, so that it does not matter where the samples happen to fall.
    taper = np.cos(np.pi / 2 * phase / (omega * reach))
    terms = np.column_stack([np.cos(phase), np.sin(phase), np.ones_like(phase)])
    cosine, sine, middle = np.linalg.lstsq(terms * taper[:, None], values[rows] * taper)[0]
    height = np.copysign(np.hypot(cosine, sine), cosine)
    return at + np.arctan(sine / cosine) / omega, middle + height


def find_peaks(ts: np.ndarray, values: np.ndarray, order: int) -> Peaks | None:
    """Of roll in rad, differentiated `order` times. None if it has too few."""
    rough = ts[extremes(values)]
    if len(rough) < 4:
        return None
    period = 2 * float(np.median(np.diff(rough)))
    closer = [_peak(ts, values, at, period)[0] for at in rough]
    times, heights = np.array([_peak(ts, values, at, period) for at in closer]).T
    # A rate peaks a quarter period before the roll does, and an acceleration half a period.
    times, heights = times + order * period / 4, heights * (period / (2 * np.pi)) ** order
    # Half of each swing from crest to trough, which a steady heel does not change.
    halves = np.abs(np.diff(heights)) / 2
    halves[np.abs(2 * np.diff(times) / period - 1) > _UNEVEN] = np.nan
    # Means over the cycle, by Simpson's rule. Quadratic damping acts on that of the square.
    mean, square = ((x[:-2] + 4 * x[1:-1] + x[2:]) / 6 for x in (halves, halves**2))
    amplitude, loss = square / mean, (halves[:-2] - halves[2:]) / mean
    is_peak, is_cycle = ~np.isnan(heights), ~np.isnan(loss)
    return Peaks(
        time=times[is_peak].tolist(),
        roll=heights[is_peak].tolist(),
        amplitude=amplitude[is_cycle].tolist(),
        loss=loss[is_cycle].tolist(),
    )


def decrement(runs: list[Peaks], is_curved: bool = False) -> dict[str, Estimate]:
    """The terms of `loss = p + q amplitude + r amplitude^2`, with the amplitude in degrees. Unless
    it `is_curved`, there is no r.

    A cycle counts by the square of its amplitude, as an error in a peak moves its loss inversely.
    """
    amplitude = np.degrees([a for run in runs for a in run.amplitude])
    loss, degree = np.array([x for run in runs for x in run.loss]), 1 + is_curved
    if len(loss) < _LEAST_CYCLES + is_curved:
        return {}
    terms, covariance = np.polyfit(amplitude, loss, degree, w=amplitude, cov=True)
    stds, quantile = np.sqrt(np.diag(covariance)), special.stdtrit(len(loss) - degree - 1, 0.975)
    return {
        name: Estimate(
            value=value,
            std=std,
            interval=(value - quantile * std, value + quantile * std),
            unit=unit,
            status="identified",
        )
        for (name, unit), value, std in zip(TERMS.items(), terms[::-1], stds[::-1], strict=False)
    }
