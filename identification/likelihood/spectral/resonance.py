"""Whether a record's own spectra show a resonance of roll where a fit has put one.

The fit's free sea and free factors can hide a resonance where there is none, so this uses no model.
Per unit of wave slope, roll does not fall on the way up to a resonance, and falls beyond it. Heave
or pitch stands for the slope. Where they are lost in their noise, roll's own spectrum must do.
"""

import numpy as np

from identification.likelihood.spectral.periodogram import Periodogram, densities_of
from identification.records.measurement import Measurement

# The middles and half-widths, in log frequency, of the lower flank, the peak and the upper flank.
_MIDDLES, _HALF_WIDTHS = np.array([[-0.25], [0.0], [0.25]]), np.array([[0.1], [0.05], [0.1]])
# Over such a step, the logarithm of the density of a hull far past its resonance falls by 1, and
# that of one far short of it does not change. This is halfway.
_FALL = 0.5
# The logarithms of the density over the sensor's floor at which roll is clear of it, and at which
# another motion can stand for the waves.
_CLEAR, _USABLE = np.log(10), np.log(4)
# A peak that is left over lowers the log likelihood by this, which chance does in no log.
_SURPRISING = 12.0
# The least damping ratio of a hull that rolls at sea.
SHARPEST = 0.005


def why_not_shown(
    record: Measurement, measured: Periodogram, floors: np.ndarray, channel: int, period: float
) -> str | None:
    """The cause in words, or None if it is shown. `floors` is shaped (bin, channel)."""
    distances = np.abs(np.log(measured.omega * period / (2 * np.pi)) - _MIDDLES)
    distances[:, measured.counts == 0] = np.inf
    nearest = distances.min(axis=1, keepdims=True)
    if (nearest > 0.1).any():
        return "that lies outside the frequencies that were fitted"
    weights = measured.counts * (distances <= np.maximum(_HALF_WIDTHS, nearest))
    weights /= weights.sum(axis=1, keepdims=True)
    densities = measured.densities + measured.floor
    heights = weights @ np.log(densities / (floors + measured.floor))
    if heights[1, channel] < _CLEAR:
        return "the roll at that period is hardly above the noise"

    # Each channel's motion; and heave times the wavenumber, which is a slope.
    powers = -2 * np.array(record.orders) + 4 * (np.array(record.channels) == "heave")
    levels = weights @ np.log(densities * measured.omega[:, None] ** powers)
    witnesses = [record.channels.index(m) for m in ("heave", "pitch") if m in record.channels]
    rises, is_witnessed = [], False
    for flank in (0, 2):
        usable = [c for c in witnesses if heights[[flank, 1], c].min() > _USABLE]
        response = levels[:, channel] - (levels[:, usable[0]] if usable else 0)
        rises.append(response[1] - response[flank])
        is_witnessed |= bool(usable)
    if not is_witnessed and heights[[0, 2], channel].max() < _CLEAR:
        return "the peak has no flanks, as when a swell forces the hull at its own period"
    is_sea_known = record.options.sea == "spectrum" and not is_witnessed
    if (rises[0] < -_FALL or rises[1] < _FALL) and not is_sea_known:
        return "the roll has no peak there, for the waves that it meets"
    return None


def foreign_peak(
    record: Measurement,
    measured: Periodogram,
    expected: np.ndarray,
    natural: float,
    damping: float,
    is_strained: bool,
) -> tuple[float, float] | None:
    """The band in rad/s of a narrow roll moment that the waves do not give, as a rudder's.

    A fit either leaves such a peak over, or takes it for the resonance and leaves that over. Of the
    two it is the one that heave and pitch explain less. Alone, it is too sharp for a hull's.
    """
    c, logs, counts = record.channels.index("roll"), np.log(measured.omega), measured.counts

    def near(centre: float, width: float) -> np.ndarray:
        return counts * np.exp(-0.5 * ((logs - centre) / width) ** 2)

    def unexplained(centre: float) -> float:
        matrix = np.tensordot(near(centre, 0.04) + 1e-12 * counts, measured.matrices, 1)
        # A rudder sways and yaws her too, so those would explain any roll.
        matrix = np.where(np.outer(*[record.is_vertical] * 2), matrix, np.diag(np.diag(matrix)))
        return float(1 / np.real(np.linalg.inv(matrix)[c, c] * matrix[c, c]))

    floor = measured.floor[c]
    ratios = (measured.densities[:, c] + floor) / (densities_of(expected)[:, c] + floor)
    weights = near(logs[:, None], 0.03)  # pyright: ignore[reportArgumentType]
    means = np.maximum(weights @ ratios / (weights.sum(axis=1) + 1e-300), 1)
    surprises = weights.sum(axis=1) * (means - 1 - np.log(means))
    centre = np.log(natural)
    if surprises.max() > _SURPRISING or is_strained:
        if surprises.max() > _SURPRISING:
            centre = max(centre, logs[surprises.argmax()], key=unexplained)
        if centre == np.log(natural) and unexplained(centre) < 0.5:
            return None
    elif damping > 2 * SHARPEST * natural:
        return None
    # Its top, and all round that which stands well above the flanks.
    densities, distances = measured.densities[:, c], np.abs(logs - centre)
    top = np.argmax(densities * counts.astype(bool) * (distances <= max(0.06, distances.min())))
    offsets, is_high = logs - logs[top], densities > densities[top] / 300
    own = offsets[is_high & (np.abs(offsets) < 0.13)]
    return float(np.exp(logs[top] + own.min() - 0.04)), float(np.exp(logs[top] + own.max() + 0.04))
