"""A stable state-space model of retardation functions, by vector fitting.

Each mode's velocity drives its own complex states, `z' = p z + v`, and the memory's load is
`Re(r z)` summed over them, so that the kernel is `Re(r exp(p t))`.
"""

from dataclasses import dataclass

import numpy as np
import threadpoolctl
from jaxtyping import Complex, Float

_RELOCATIONS = 12


@dataclass(frozen=True)
class StateSpace:
    """`error` is the largest weighted misfit, by load and motion."""

    poles: Complex[np.ndarray, "order motion"]
    residues: Complex[np.ndarray, "order motion load"]
    error: Float[np.ndarray, "load motion"]

    def kernel(self, ts: np.ndarray) -> Float[np.ndarray, "time load motion"]:
        """At times in s."""
        return np.real(
            np.einsum("tpm,pml->tlm", np.exp(ts[:, None, None] * self.poles), self.residues)
        )


def _basis(omega: np.ndarray, poles: np.ndarray) -> Complex[np.ndarray, "frequency 2*order"]:
    """The transforms of the real and the imaginary part of `exp(p t)`."""
    own, other = 1 / (1j * omega[:, None] - poles), 1 / (1j * omega[:, None] - poles.conj())
    return np.hstack([(own + other) / 2, (own - other) / 2j])


def _stacked(rows: np.ndarray) -> np.ndarray:
    return np.concatenate([np.real(rows), np.imag(rows)])


def _least_squares(matrix: np.ndarray, target: np.ndarray) -> np.ndarray:
    scale = np.linalg.norm(matrix, axis=0) + 1e-300
    return np.linalg.lstsq(matrix / scale, target, rcond=1e-10)[0] / scale


def _relocated(
    omega: np.ndarray, values: np.ndarray, weights: np.ndarray, poles: np.ndarray
) -> np.ndarray:
    """Better poles: the zeros of the rational factor that lets the present ones fit."""
    basis, size, blocks = _basis(omega, poles), 2 * len(poles), []
    for value, weight in zip(values, weights, strict=True):
        rows = np.column_stack([basis, -value[:, None] * basis, value]) * weight[:, None]
        blocks.append(np.asarray(np.linalg.qr(_stacked(rows), mode="r"))[size : 2 * size, size:])
    block = np.vstack(blocks)
    factor = _least_squares(block[:, :-1], block[:, -1])
    real, imaginary = np.diag(np.real(poles)), np.diag(np.imag(poles))
    system = np.block([[real, -imaginary], [imaginary, real]])
    zeros = np.linalg.eigvals(system - np.outer(np.arange(size) < len(poles), factor))
    # Two real zeros become one pair that is nearly critically damped.
    reals = np.sort(np.abs(zeros[np.imag(zeros) == 0])).reshape(-1, 2)
    zeros = np.append(zeros[np.imag(zeros) > 0], np.sqrt(reals.prod(axis=1)) * (-0.95 + 0.3j))
    size = np.clip(np.abs(zeros), omega[0], omega[-1] / 1.5)
    damping = np.clip(np.abs(np.real(zeros)) / np.abs(zeros), 0.015, 0.99)
    return size * (-damping + 1j * np.sqrt(1 - damping**2))


def _column(
    omega: np.ndarray, values: np.ndarray, weights: np.ndarray, order: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Poles, residues and errors for one motion. The rows of `values` are its loads."""
    felt = np.flatnonzero(np.abs(values * weights).max(axis=1) > 1e-5)
    poles = np.quantile(omega, np.linspace(0.1, 0.8, order)) * (-0.4 + 0.9j)
    best, emphasis = None, np.ones_like(weights)
    for _ in range(_RELOCATIONS):
        if len(felt):
            poles = _relocated(omega, values[felt], (emphasis * weights)[felt], poles)
        basis, coefficients = _basis(omega, poles), np.zeros((len(values), 2 * order))
        for i in felt:
            weight = emphasis[i] * weights[i]
            coefficients[i] = _least_squares(
                _stacked(basis * weight[:, None]), _stacked(values[i] * weight)
            )
        misfit = np.abs(coefficients @ basis.T - values) * weights
        if best is None or misfit.max() < best[2].max():
            best = (
                poles,
                (coefficients[:, :order] - 1j * coefficients[:, order:]).T,
                misfit.max(axis=1),
            )
        # Leaning on the worst frequencies leads towards the least largest error.
        emphasis = np.sqrt(emphasis * (0.3 + misfit / (misfit.max() + 1e-300)))
    assert best is not None
    return best


# The matrices are small. On busy cores, BLAS's threads would wait for one another at each step.
@threadpoolctl.threadpool_limits.wrap(limits=1, user_api="blas")
def fit_state_space(
    omega: np.ndarray,
    transfer: Complex[np.ndarray, "frequency load motion"],
    weights: Float[np.ndarray, "frequency load motion"],
    tolerance: float,
    most: int = 16,
) -> StateSpace:
    """The lowest even order whose misfit to `transfer`, at `s = i omega`, times `weights` is
    within `tolerance`; or else the best up to `most` complex states a motion."""
    columns = []
    for values, weight in zip(transfer.T, weights.T, strict=True):
        tries = []
        for order in range(2, most + 1, 2):
            tries.append(_column(omega, values, weight, order))
            if tries[-1][2].max() <= tolerance:
                break
        columns.append(min(tries, key=lambda found: found[2].max()))
    order = max(len(poles) for poles, *_ in columns)
    return StateSpace(
        np.stack([np.pad(p, (0, order - len(p)), mode="edge") for p, *_ in columns], axis=1),
        np.stack([np.pad(r, ((0, order - len(r)), (0, 0))) for _, r, _ in columns], axis=1),
        np.stack([error for *_, error in columns], axis=1),
    )
