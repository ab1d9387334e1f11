"""What is wrong with a database's coefficients, each with its mode, frequency and remedy."""

import numpy as np

from diffsea.base.conventions import SIX_MODES
from diffsea.hydro.database import Database

# A point's distance from its neighbours' curve, over the coefficient's peak, that makes a spike.
_SPIKE = 0.15
# Negative damping, and damping at the last frequency, over the peak.
_NEGATIVE, _UNDECAYED = 0.03, 0.5
# A damping that stays under this share of critical cannot matter, nor the tail of one that ends
# under the second.
_SLIGHT, _FELT = 0.002, 0.015


def _diagonals(data: Database) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each mode's damping, its peak, and where speed makes it singular."""
    omega, damping = data.encounter_omega, np.einsum("wii->wi", data.radiation_damping)
    is_critical = (data.method == "3dtp") & (np.abs(4 * omega * data.speed / 9.81 - 1) < 0.25)
    inertia = np.diag(data.mass) + np.abs(np.diag(data.added_mass[-1]))
    least = 2 * _SLIGHT * np.sqrt(data.restoring[2, 2] / inertia[2]) * inertia
    peak = np.maximum(np.abs(damping[~is_critical]).max(axis=0, initial=0), least / _NEGATIVE / 5)
    return damping, peak, is_critical


def _spikes(data: Database) -> np.ndarray:
    """By frequency and mode, whether the damping leaps away and straight back."""
    damping, peak, is_critical = _diagonals(data)
    spikes = np.zeros((len(data.encounter_omega), 6), bool)
    if len(damping) >= 8:
        rises = np.diff(damping, axis=0)
        leap = np.minimum(np.abs(rises[:-1]), np.abs(rises[1:])) * (rises[:-1] * rises[1:] < 0)
        # A coarse grid shows a true peak as a leap too, but with steep flanks beyond it.
        beyond = np.pad(np.abs(rises), ((1, 1), (0, 0)), mode="edge")
        spikes[1:-1] = (leap > _SPIKE * peak) & (leap > 2 * np.minimum(beyond[:-3], beyond[3:]))
    return spikes & ~is_critical[:, None]


def trusted_count(data: Database) -> int:
    """How many of the frequencies lie below the first spike; at least half of them."""
    found, count = np.flatnonzero(_spikes(data).any(axis=1)), len(data.encounter_omega)
    return max(int(found[0]) - 1, count // 2) if len(found) else count


def faults(data: Database, highest: float = np.inf) -> list[str]:
    """One message for each kind of fault, up to a frequency in rad/s."""
    omega, (damping, peak, is_critical) = data.encounter_omega, _diagonals(data)
    is_felt = (omega <= highest)[:, None]
    spikes = _spikes(data) & is_felt
    is_last = (np.arange(len(omega)) == len(omega) - 1)[:, None] & (omega[-1] >= 4 * omega[0])
    felt = 2 * _FELT * omega[-1] * np.diag(data.mass + data.added_mass[-1])
    kinds = (
        (
            spikes,
            "has a spike in {}, as at an irregular frequency. Solve with a lid, or leave that "
            "frequency out.",
        ),
        (
            (damping < -_NEGATIVE * peak) & ~spikes & ~is_critical[:, None] & is_felt,
            "is negative in {}, where it would feed the motion. Refine the mesh, and check the "
            "signs of the table.",
        ),
        (
            is_last & (damping > np.maximum(_UNDECAYED * peak, felt)),
            "has not decayed at the last frequency in {}, so the retardation functions rest on "
            "its extrapolation. Solve to higher frequencies, on a finer mesh.",
        ),
    )
    messages = []
    for is_faulty, message in kinds:
        findings = [
            f"{mode} at {omega[column.argmax()]:.3g} rad/s"
            for mode, column in zip(SIX_MODES, is_faulty.T, strict=True)
            if column.any()
        ]
        if findings:
            messages.append(f"the radiation damping {message.format(', '.join(findings))}")
    return messages
