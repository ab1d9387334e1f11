"""The frequencies at which surge, sway and yaw count.

Nothing restores them, so they also drift, answer the helm and shake with the engine. The waves move
all six modes together. So a horizontal channel counts only where heave or pitch shows waves, and
where it keeps time with heave, roll and pitch.
"""

import numpy as np
from jaxtyping import Bool, Complex

from identification.records.measurement import Measurement

# The waves' band ends where their density has fallen to this share of its peak.
_EDGE = 0.01
# Coherence is taken over about so many ordinates, in which chance gives under a half of the least.
_ORDINATES, _LEAST_COHERENCE = 16, 0.4


def _local_means(counts: np.ndarray) -> np.ndarray:
    """The weights of the bins in each one's mean."""
    middles = np.cumsum(counts) - counts / 2
    weights = counts * np.exp(-np.pi * ((middles[:, None] - middles) / _ORDINATES) ** 2) + 1e-300
    return weights / weights.sum(axis=1, keepdims=True)


def _has_waves(record: Measurement, omega: np.ndarray, densities: np.ndarray) -> np.ndarray:
    """Drift has no acceleration and vibration no displacement, so those mark the two ends."""
    witness = next(mode for mode in ("heave", "pitch", "roll") if mode in record.channels)
    c = record.channels.index(witness)
    motion = densities[:, c] / omega ** (2 * record.orders[c])
    acceleration = motion * omega**4
    # Differentiated, a sensor's noise rises for ever. So the peak is taken to be the rate's.
    peak = np.argmax(np.where(np.arange(len(omega)) > 5, motion * omega**2, 0))
    low = omega[np.argmax(acceleration > _EDGE * acceleration[peak])]
    high = omega[motion * omega**2 > _EDGE**1.5 * (motion * omega**2)[peak]].max()
    return (low <= omega) & (omega <= high)


def channel_bands(
    record: Measurement,
    omega: np.ndarray,
    counts: np.ndarray,
    matrices: Complex[np.ndarray, "bin channel channel"],
) -> Bool[np.ndarray, "bin channel"]:
    """From a periodogram. Heave, roll and pitch count in every bin."""
    is_vertical = record.is_vertical
    if is_vertical.all():
        return np.ones(matrices.shape[:2], bool)
    smooth = np.tensordot(_local_means(counts), matrices, 1)
    densities, crossed = np.real(np.einsum("bcc->bc", smooth)), smooth[:, is_vertical]
    regression = np.linalg.solve(crossed[:, :, is_vertical], crossed)
    coherence = np.real(np.sum(crossed.conj() * regression, axis=1)) / densities
    return (
        is_vertical | (coherence > _LEAST_COHERENCE) & _has_waves(record, omega, densities)[:, None]
    )
