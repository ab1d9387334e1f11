"""A database's retardation functions, and the added mass that they give back."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from diffsea.base.conventions import SIX_MODES
from diffsea.hydro.database import Database
from diffsea.vessels.cummins.tables import radiation_of
from diffsea.view import drawing
from diffsea.view.look import MEASURED, PREDICTED


def retardation_plot(
    database: Database, axes: str = "body", pairs: Sequence[tuple[str, str]] | None = None
) -> Figure:
    """Damping, kernel and added mass in SI, for pairs of a load's and a motion's mode.

    By default, each mode with itself. `axes` is "body" or "equilibrium".
    """
    radiation, pairs = radiation_of(database, axes == "body"), pairs or [(m, m) for m in SIX_MODES]
    omega, retardation = database.encounter_omega, radiation.retardation
    fine = np.linspace(omega[0], omega[-1], 400)
    ts = np.linspace(0, 8 * np.pi / radiation.resonances[2], 500)
    kernel, fitted = retardation(ts), radiation.state_space.kernel(ts)
    transfer = retardation.transfer(fine)
    damping = np.real(transfer) + radiation.infinite_damping
    rebuilt = np.imag(transfer) / fine[:, None, None] + radiation.infinite_added_mass
    dots = {"marker": ".", "ls": "", "color": MEASURED, "ms": 4, "label": "database"}
    with drawing.style():
        figure, panels = drawing.panels(len(pairs), [1, 1, 1], 1.65)
        for row, pair in zip(panels, pairs, strict=True):
            at = (slice(None), *map(SIX_MODES.index, pair))
            row[0].plot(fine, damping[at], color=PREDICTED, label="interpolated")
            row[0].plot(omega, radiation.table[1][at], **dots)
            row[1].plot(ts, kernel[at], color=MEASURED, lw=1.8, label="exact")
            row[1].plot(ts, fitted[at], color=PREDICTED, label="state space")
            row[2].plot(fine, rebuilt[at], color=PREDICTED, label="from K")
            row[2].plot(omega, radiation.table[0][at], **dots)
            row[0].set_ylabel(pair[0] if pair[0] == pair[1] else "{} by {}".format(*pair))
        for column, title in zip(
            panels.T, ("damping B", "retardation K", "added mass A"), strict=True
        ):
            column[0].set_title(title)
            column[0].legend(fontsize=8)
            column[-1].set_xlabel("time [s]" if "K" in title else "encounter frequency [rad/s]")
        figure.suptitle(f"In {axes} axes at {database.speed:.3g} m/s, in SI")
    return figure
