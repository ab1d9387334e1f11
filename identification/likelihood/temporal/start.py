"""What a record in time shows before any descent: its periods, first state and delay."""

from typing import Any

import numpy as np
import scipy

from diffsea.base import inverted, namespace_of

_RATIOS = np.array([0.01, 0.03, 0.08, 0.18, 0.35, 0.7])
_STRONGEST = 100


def best_oscillator(motion: Any, load: Any, step: Any) -> tuple[Any, Any, Any]:
    """The period, damping ratio and explained share of the best oscillator on a grid.

    Over a finite record, an oscillator's Fourier transform is `(g F + a + i b w)` over
    `(w0^2 - w^2 + 2 i zeta w0 w)`, where a and b carry the states at the two ends. That is linear
    in g, a and b, so only the frequency and damping need to be searched. The samples are `step` s
    apart, and a decay has None for its `load`.
    """
    xp = namespace_of(motion)
    response = xp.fft.rfft(motion)[1:]
    bins = xp.argsort(abs(response))[-_STRONGEST:]
    response, omega = response[bins], 2 * np.pi * (bins + 1) / (len(motion) * step)
    power = abs(response) ** 2
    # The square of the power keeps a noise floor from pulling the centre.
    centre = xp.exp(xp.average(xp.log(omega), weights=(power / power.max()) ** 2))
    w = omega / centre
    terms = [xp.ones_like(w), 1j * w]
    if load is not None:
        forcing = xp.fft.rfft(load)[1:][bins]
        terms.append(forcing / (abs(forcing).max() + 1e-300))
    terms = xp.stack(terms)
    pairs, products = (terms[:, None] * terms.conj()).real, terms * response.conj()

    def best(naturals: Any) -> tuple[Any, Any, Any]:
        w0, zeta = (grid.ravel() for grid in xp.meshgrid(naturals, _RATIOS))
        real, imaginary = w0**2 - w[:, None] ** 2, 2 * zeta * w0 * w[:, None]
        gain = 1 / (real**2 + imaginary**2)
        gram = pairs @ gain
        projection = products.real @ (real * gain) + products.imag @ (imaginary * gain)
        least, explained = 1e-10 * xp.trace(gram), 0
        for k in range(len(terms)):
            pivot = gram[k, k] + least
            explained += projection[k] ** 2 / pivot
            projection = projection - gram[k] * projection[k] / pivot
            gram = gram - gram[k] * gram[k][:, None] / pivot
        i = xp.argmax(explained)
        return w0[i], zeta[i], explained[i] / power.sum()  # pyright: ignore[reportIndexIssue]

    reach = 2 if load is None else 8
    coarse = best(np.geomspace(1 / reach, reach, 101))[0]
    natural, ratio, explained = best(coarse * np.geomspace(0.95, 1.05, 21))
    return 2 * np.pi / (natural * centre), ratio, explained


def first_state(ts: Any, swing: Any, period: Any, order: int) -> Any:
    """The motion and rate that a channel's first quarter cycle shows."""
    xp, omega = namespace_of(swing, period), 2 * np.pi / period
    is_early = (ts < ts[0] + period / 4) | (np.arange(len(ts)) < 5)
    wave = is_early * xp.exp(1j * omega * (ts - ts[0])) * (1j * omega) ** order
    terms = xp.stack([wave.real, wave.imag / omega])
    return inverted(terms @ terms.T) @ (terms @ swing)


def best_delay(predicted: np.ndarray, measured: np.ndarray, step: float) -> float:
    """The delay in s at which a prediction is most like the channels. Both are `step` s apart."""
    likeness = 0
    for pair in zip(measured, predicted, strict=True):
        likeness += scipy.signal.correlate(*((x - x.mean()) / (x.std() + 1e-300) for x in pair))
    return float((np.argmax(likeness) - measured.shape[1] + 1) * step)
