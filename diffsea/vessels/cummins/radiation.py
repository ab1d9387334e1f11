"""A database's radiation coefficients, made ready for the frequency and the time domain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diffsea.base.conventions import SIX_MODES
from diffsea.base.errors import InputError
from diffsea.hydro.axes import TURN, in_body_axes
from diffsea.hydro.checks import trusted_count
from diffsea.hydro.database import Database
from diffsea.vessels.cummins.retardation import Retardation, cubic, refined
from diffsea.vessels.cummins.state_space import StateSpace, fit_state_space

# The state-space model's largest error, over the damping that a mode resonating at that frequency
# would have: its radiation damping, and `_LEAST_RATIO` of critical.
TOLERANCE = 0.01
_LEAST_RATIO = 0.02
_FIT_POINTS = 240


@dataclass(frozen=True, eq=False)
class Radiation:
    """Coefficients on the hull's own velocities if `in_body`, and else on the motions' rates."""

    database: Database
    in_body: bool

    @cached_property
    def table(self) -> tuple[np.ndarray, np.ndarray]:
        """Added mass and damping at the database's frequencies."""
        data = self.database
        speed, omega = data.speed * self.in_body, data.encounter_omega[:, None, None]
        return in_body_axes(data.added_mass, data.radiation_damping, omega, speed)

    @property
    def has_memory(self) -> bool:
        """Whether the table is wide enough for retardation functions."""
        omega = self.database.encounter_omega
        return len(omega) >= 8 and omega[-1] >= 4 * omega[0]

    def require_memory(self) -> None:
        """Raise `InputError` unless it is."""
        if not self.has_memory:
            omega = self.database.encounter_omega
            raise InputError(
                f"the database has {len(omega)} frequencies from {omega[0]:.3g} to {omega[-1]:.3g} "
                "rad/s, which serve only the frequency domain. For a run in time, leave "
                "encounter_omega out of [hydro]."
            )

    def require_inertia(self) -> None:
        """Raise `InputError` unless every motion has a positive inertia with its added mass."""
        data = self.database
        scale = np.outer(*[np.diag(data.mass) ** -0.5] * 2)
        for added_mass in (np.median(self.table[0], axis=0), self.infinite_added_mass):
            total = (data.mass + added_mass) * scale
            eigenvalues, shapes = np.linalg.eigh(total + total.T)
            if eigenvalues[0] <= 0:
                raise InputError(
                    f"the database's total inertia in {SIX_MODES[np.abs(shapes[:, 0]).argmax()]} "
                    "is negative. Check the added mass's sign and unit, and that the mass matrix "
                    "is about the same point."
                )

    @cached_property
    def infinite_damping(self) -> np.ndarray:
        """B_inf, whose coupling terms are not zero at speed. It is as the database gives it, or
        else the Timman-Newman relations' part of the last frequency's."""
        data = self.database
        added_mass = (
            data.added_mass[-1] if data.infinite_added_mass is None else data.infinite_added_mass
        )
        damping = data.infinite_damping
        if damping is None:
            damping = (
                (data.radiation_damping[-1] - data.radiation_damping[-1].T) / 2 * (data.speed > 0)
            )
        return damping - data.speed * self.in_body * added_mass @ TURN

    @cached_property
    def retardation(self) -> Retardation:
        """The retardation functions, shaped (time, load, motion) when called."""
        self.require_memory()
        return Retardation.from_damping(
            self.database.encounter_omega, self.table[1], self.infinite_damping
        )

    @cached_property
    def resonances(self) -> np.ndarray:
        """Roughly, in rad/s, where heave, roll and pitch resonate; and heave's for the others."""
        data = self.database
        inertia = np.diag(data.mass) + np.abs(np.diag(np.median(self.table[0], axis=0)))
        natural = np.sqrt(np.abs(np.diag(data.restoring)) / inertia)
        natural[[0, 1, 5]] = natural[2]
        return np.clip(natural, 0.4 * natural[2], 1.5 * natural[2])

    @cached_property
    def infinite_added_mass(self) -> np.ndarray:
        """A_inf. A table's added mass and damping never quite obey the relation between them, so
        this is the value that meets it best in the trusted band, about each mode's resonance."""
        data = self.database
        if not self.has_memory:
            return (
                self.table[0][-1] if data.infinite_added_mass is None else data.infinite_added_mass
            )
        if not self.in_body and data.speed:
            return Radiation(data, True).infinite_added_mass
        omega = data.encounter_omega[: trusted_count(data)]
        gaps = self.table[0][: len(omega)] - self.retardation.added_mass(omega)
        distances = np.log(omega[:, None, None] / np.sqrt(np.outer(*[self.resonances] * 2)))
        weights = np.gradient(np.log(omega))[:, None, None] / (0.3**4 + distances**4)
        return np.sum(weights * gaps, axis=0) / weights.sum(axis=0)

    @cached_property
    def inconsistency(self) -> np.ndarray:
        """By mode, how far the added mass round the resonance is from what the damping gives by
        Ogilvie's relation, over the total inertia. A spike does not move this upper quartile."""
        data, count = self.database, trusted_count(self.database)
        omega, limit = data.encounter_omega[:count], self.infinite_added_mass
        gaps = self.table[0][:count] - self.retardation.added_mass(omega) - limit
        shares = np.abs(np.einsum("wii->iw", gaps)) / np.diag(data.mass + limit)[:, None]
        is_near = np.abs(np.log(omega / self.resonances[:, None])) < np.log(2)
        pairs = zip(shares, is_near, strict=True)
        return np.array([np.percentile(x[near], 75) if near.any() else 0.0 for x, near in pairs])

    @cached_property
    def state_space(self) -> StateSpace:
        """The retardation functions as a stable system, within `TOLERANCE` if it can be."""
        data, retardation = self.database, self.retardation
        grid, lowest = data.encounter_omega, self.resonances.min() / 2
        omega = np.unique(
            np.append(refined(grid, _FIT_POINTS // len(grid) + 1), grid[0] * np.array([0.2, 0.6]))
        )
        omega = np.append(
            omega[:: len(omega) // _FIT_POINTS // 2 + 1], grid[-1] * np.geomspace(1.05, 3, 8)
        )
        transfer = retardation.transfer(omega)
        inertia = np.diag(data.mass) + np.abs(np.diag(self.infinite_added_mass))
        critical = 2 * inertia * np.maximum(omega, lowest)[:, None]
        damping = np.abs(np.real(np.einsum("wii->wi", transfer))) + _LEAST_RATIO * critical
        # Far above every resonance, only the inertia counts.
        damping += critical * 0.1 * np.maximum(omega / (2 * self.resonances.max()) - 1, 0)[:, None]
        weights = (damping[:, :, None] * damping[:, None, :]) ** -0.5
        return fit_state_space(omega, transfer, weights, TOLERANCE)

    def fine_table(self) -> tuple[np.ndarray, ...]:
        """Frequencies close enough for linear interpolation, and the coefficients at them."""
        omega = self.database.encounter_omega
        if len(omega) == 1:
            return np.append(omega, 1.001 * omega), *(np.repeat(x, 2, axis=0) for x in self.table)
        fine = refined(omega, int(np.clip(600 // len(omega), 1, 12)))
        return fine, *(cubic(omega, values, fine) for values in self.table)
