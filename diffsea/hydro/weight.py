"""The weight's part of a restoring matrix, which WAMIT's `.hst` may have for another CG."""

import warnings
from typing import Any

import numpy as np

from diffsea.base.conventions import GRAVITY
from diffsea.base.errors import CoefficientWarning
from diffsea.hydro.long_waves import excess_gm


def own_restoring(data: Any, stated: list[float]) -> np.ndarray:
    """The restoring of a `Database` with z up, for its mass matrix's CG.

    `stated` is the CG for which the run wrote it, or is empty. With none, the wave loads may show
    that it has no weight at all, as OpenFAST wants it.
    """
    centre, restoring = data.centre_of_gravity, data.restoring.copy()
    if len(stated) >= 3:
        shift, finding = centre - stated[:3], f"is for a CG at z = {stated[2]:g} m"
    else:
        excess = excess_gm(data.turned_over())
        is_absent = excess is not None and abs(excess - centre[2]) < abs(centre[2]) / 4
        shift, finding = centre * [0, 0, is_absent], "leaves out the weight"
    if abs(shift[2]) < 1e-3 * abs(data.metacentric_height(3)):
        return restoring
    weight = data.mass[0, 0] * GRAVITY
    restoring[[3, 4], [3, 4]] -= weight * shift[2]
    restoring[[3, 4], 5] += weight * shift[:2]
    warnings.warn(
        f"the .hst file {finding}, and the .frc file has the CG at z = {centre[2]:.4g} m. GM is "
        f"changed by {-shift[2]:+.4g} m to suit it.",
        CoefficientWarning,
        stacklevel=2,
    )
    return restoring
