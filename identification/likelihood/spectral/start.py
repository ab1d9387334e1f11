"""Roll periods that a record's spectra suggest. The highest peak is often the swell's, so there
are several, and the fit decides between them."""

from typing import Any

import numpy as np

from diffsea.base import namespace_of, orthonormalised
from identification.likelihood.spectral.periodogram import densities_of

_RATIOS = np.array([0.02, 0.04, 0.08, 0.15, 0.3])


def _best(naturals: Any, scores: Any, count: int) -> Any:
    """The periods and damping ratios at the highest local maxima of scores by (ratio, natural)."""
    xp, profile = namespace_of(scores), scores.max(axis=0)
    is_peak = (profile[1:-1] > profile[:-2]) & (profile[1:-1] >= profile[2:])
    order = xp.argsort(xp.where(is_peak, -profile[1:-1], np.inf), stable=True)[:count]
    peaks = 1 + xp.where(is_peak[order], order, order[0])
    return xp.stack([2 * np.pi / naturals[peaks], xp.asarray(_RATIOS)[scores[:, peaks].argmax(0)]])


def roll_candidates(omega: Any, counts: Any, matrices: Any, channels: list[str]) -> Any:
    """Periods in s and their damping ratios, the likeliest first, from a periodogram."""
    xp, c, densities = namespace_of(matrices), channels.index("roll"), densities_of(matrices)
    naturals = omega[0] * (omega[-1] / omega[0]) ** np.linspace(0, 1, 120)
    damping = 2j * _RATIOS[:, None, None] * naturals[:, None] * omega
    impedance = naturals[:, None] ** 2 - omega**2 - damping
    weights = (
        counts
        * densities[:, c]
        / (densities[:, c] + 0.003 * (densities[:, c] * (counts > 0)).max())
    )

    def by_size(logs: Any, degree: int) -> Any:
        """How well a resonance times a smooth function fits these logarithms of a density."""
        root, x = xp.sqrt(weights), xp.log(omega / naturals[len(naturals) // 2])
        smooth = orthonormalised(xp.vander(x, degree + 1).T * root)[0]
        left = root * (logs + 2 * xp.log(abs(impedance)))
        return xp.sum((left @ smooth.T) ** 2, axis=-1) - xp.sum(left**2, axis=-1)

    logs = xp.log(densities + 1e-6 * densities.max(axis=0))
    if set(channels) == {"roll"}:
        # Each peak may be the waves' own, with the resonance below them all.
        peaks = _best(naturals, by_size(logs[:, c], 4), 3)
        return xp.hstack([peaks, xp.stack([2 * peaks[0, :1], 0 * peaks[1, :1] + 0.08])])
    # Heave shows where the waves' energy is; against it, roll turns half a circle at resonance.
    other = next(i for i, mode in enumerate(channels) if mode != "roll")
    coherence = matrices[:, c, other] / xp.sqrt(densities[:, c] * densities[:, other])
    turned = (coherence * impedance / abs(impedance)) ** 2
    scores = by_size(logs[:, c] - logs[:, other], 3), abs(turned @ weights), by_size(logs[:, c], 4)
    return xp.hstack([_best(naturals, x, 1) for x in scores])
