"""Whether heave and pitch, coupled, come back to rest."""

import numpy as np

from diffsea.base.errors import InputError


def check_coupling(mass: np.ndarray, damping: np.ndarray, stiffness: np.ndarray) -> None:
    """Raise `InputError`, naming the parameter at fault, if the linear motion grows."""
    scale = np.outer(np.diag(mass), np.diag(mass)) ** -0.5
    mass, damping, stiffness = mass * scale, damping * scale, stiffness * scale
    if np.linalg.eigvalsh(mass)[0] <= 0:
        raise InputError(
            "the vessel is unstable: a35 squared must be less than (mass + a33) times "
            "(pitch_inertia + a55). Reduce a35."
        )
    if np.linalg.eigvalsh(stiffness)[0] <= 0:
        raise InputError(
            "the vessel is unstable: mass times gml must exceed rho times waterplane_area times "
            "lcf squared. Raise gml or reduce lcf."
        )
    n = len(mass)
    acceleration = -np.linalg.solve(mass, np.hstack([stiffness, damping]))
    poles = np.linalg.eigvals(np.vstack([np.eye(n, 2 * n, n), acceleration]))
    if poles.real.max() > 1e-9 * np.abs(poles).max():
        raise InputError(
            "the vessel is unstable: b35 feeds in more energy than heave and pitch damping take "
            "out. Reduce b35 or raise their damping ratios."
        )
