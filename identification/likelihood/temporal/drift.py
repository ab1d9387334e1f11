"""A sensor's slow drift, which the residuals lose."""

from functools import lru_cache

import numpy as np

_MOST_DRIFT_TERMS = 40
# Drift below this share of a channel's standard deviation is left to the noise model.
_NOTABLE_DRIFT = 0.06


@lru_cache(maxsize=1)
def _slow_shapes(shares: bytes, count: int) -> np.ndarray:
    """At these shares of the record's length, which its channels mostly have in common."""
    s = np.frombuffer(shares)
    shapes = np.vstack([np.cos(np.pi * np.arange(count - 1)[:, None] * s), s, s**2])
    return np.linalg.qr(shapes.T)[0].T[1:]


def drift_basis(ts: np.ndarray, values: np.ndarray, longest_period: float) -> np.ndarray:
    """Orthonormal rows of zero mean that span a channel's drift, or none if it has none.

    Drift is what is at least five times slower than the vessel and its waves.
    """
    count = int(min(2 * np.ptp(ts) / (5 * longest_period), _MOST_DRIFT_TERMS, len(ts) / 20))
    if count < 2:
        return np.zeros((0, len(ts)))
    s = (ts - ts[0]) / np.ptp(ts)
    basis = _slow_shapes(s.tobytes(), count)
    # Without a taper, the sudden start of a decay would leak into the slow shapes.
    taper = np.sin(np.pi * s) ** 2
    slow = np.linalg.norm(basis @ (taper * (values - np.average(values, weights=taper))))
    return basis if slow > _NOTABLE_DRIFT * np.std(values) * np.linalg.norm(taper) else basis[:0]
