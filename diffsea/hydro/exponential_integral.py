"""`exp(z) E1(z)` as one function: exactly, and in a form without branches for the panel kernel."""

from functools import cache

import numpy as np
from jaxtyping import Complex
from scipy import special

# Past this size, twenty terms of the asymptotic series are exact.
_FAR = 50
_SERIES = np.cumprod(-np.arange(1.0, 21))

Polynomials = tuple[tuple[complex, ...], tuple[complex, ...], tuple[complex, ...]]


def remainder(z: Complex[np.ndarray, "..."]) -> Complex[np.ndarray, "..."]:
    """`z exp(z) E1(z) - 1`, which keeps its digits however large z is."""
    is_near = np.abs(z) < _FAR
    near, far = np.where(is_near, z, 1), np.where(is_near, _FAR, z)
    series = np.polyval(_SERIES[::-1], 1 / far) / far
    return np.where(is_near, near * np.exp(near) * special.exp1(near) - 1, series)


@cache
def polynomials(degree: int = 6) -> Polynomials:
    """M, N and D, constant first, for which `exp(z) E1(z) = (M(z) - N(z) log z) / D(z)` in the
    upper half plane. They are fitted by reweighted least squares.

    The error is 3e-7. It is smooth, and falls as z^2 near zero, so divided differences bear it.
    To the right of the imaginary axis D has two roots, which the numerator cancels to that error.
    """
    logs = (np.linspace(-6, 8, 200) + 1j * np.linspace(0, np.pi, 3)[:, None]).ravel()
    z = np.exp(logs)
    target, powers = (1 + remainder(z)) / z, z[:, None] ** np.arange(1, degree + 1)
    rows = np.hstack([powers[:, :-1], -logs[:, None] * powers[:, :-1], -target[:, None] * powers])
    wanted = target + np.euler_gamma + logs
    room = np.minimum(np.abs(z), 1) ** 2 * np.minimum(10 / np.abs(z), 1) ** 0.5
    weights, emphasis, found = (1 + np.abs(z) / 3) ** -degree / room, 1.0, np.zeros(0)
    for step in range(16):
        weighted = rows * (weights * emphasis)[:, None]
        scale = np.linalg.norm(weighted, axis=0)
        found = np.linalg.lstsq(weighted / scale, wanted * weights * emphasis)[0] / scale
        weights = 1 / np.abs(1 + powers @ found[-degree:]) / room
        misfit = np.abs(rows @ found - wanted) * weights
        emphasis *= np.sqrt(misfit / misfit.max() + 0.05) ** (step > 4)
    m, n, d = (part.tolist() for part in np.split(found, [degree - 1, 2 * degree - 2]))
    return (complex(-np.euler_gamma), *m), (1 + 0j, *n), (1 + 0j, *d)
