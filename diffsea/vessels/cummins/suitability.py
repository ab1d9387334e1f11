"""Whether a six-mode vessel's database suits a sea and a track, and whether it is stable."""

import warnings
from typing import Protocol

import jax
import jax.numpy as jnp
import numpy as np

from diffsea.base import fields, restoring
from diffsea.base._jax.tracing import known
from diffsea.base.conventions import GRAVITY, SIX_MODES
from diffsea.base.errors import CoefficientWarning, ContradictionWarning, InputError
from diffsea.hydro.database import Database
from diffsea.vessels.cummins.tables import Tables, contradictions_of, faults_of, radiation_of
from diffsea.vessels.equations import Equations
from diffsea.waves.field import Waves
from diffsea.waves.track import SampledTrack, Track

# The share of a sea's energy outside the table that is passed over, and that is refused.
_TOLERATED, _REFUSED = 0.02, 0.5
# The difference from the table's Froude number that is passed over, and that is refused.
_NEAR, _FAR = 0.005, 0.03
# RMS surge, sway and yaw, over the length and in rad, that is warned of. Five times it is refused.
_WANDERING = 0.1
# Roll over the waves' slope, from which the damping decides it. Short waves have much of the slope.
_RESONATING = 0.5


class SixModes(Protocol):
    """What these checks ask of a `CumminsVessel`."""

    @property
    def database(self) -> Database: ...
    @property
    def tables(self) -> Tables: ...
    @property
    def course_keeping(self) -> bool: ...
    @property
    def has_load_table(self) -> bool: ...
    @property
    def has_viscous_roll_damping(self) -> bool: ...
    def equations(self) -> Equations: ...
    def linear_response(self, waves: Waves, track: Track) -> jax.Array: ...


def _warn(message: str) -> None:
    warnings.warn(message, CoefficientWarning, stacklevel=5)


def require_memory(database: Database) -> None:
    """Raise `InputError` unless the database serves the time domain."""
    radiation_of(database, True).require_memory()


def _highest_met(database: Database, waves: Waves) -> float:
    """In rad/s and in head seas, of all but the last of the waves' energy."""
    amplitude, omega = known(waves.amplitude), known(waves.omega)
    if amplitude is None or omega is None or not np.any(amplitude):
        return 0.0
    top = np.quantile(omega, 1 - _TOLERATED, weights=amplitude**2, method="inverted_cdf")
    return float(top + top**2 / GRAVITY * database.speed)


def check_sea(database: Database, waves: Waves) -> None:
    """Warn of the database's faults, and of waves that feel another depth than its own."""
    for message in contradictions_of(database):
        warnings.warn(message, ContradictionWarning, stacklevel=4)
    depth, omega = known(waves.depth), known(waves.omega)
    for message in faults_of(database, _highest_met(database, waves)):
        _warn(message)
    if depth is None or omega is None or not waves.count:
        return
    shallower = min(float(depth), database.depth)
    if (
        not np.isclose(depth, database.depth, rtol=0.05)
        and omega.min() ** 2 / GRAVITY * shallower < 2
    ):
        raise InputError(
            f"the water is {float(depth):g} m deep, but the database is for {database.depth:g} m, "
            f"and waves of {omega.min():.3g} rad/s feel the difference. Give its depth under "
            "[water], or solve the hull again."
        )


def check_voyage(vessel: SixModes, waves: Waves, track: Track, in_time: bool) -> None:
    """Raise `InputError`, or warn, where the database does not cover the voyage."""
    ts = (
        np.asarray(track.ts)[:: len(track.ts) // 8 + 1]
        if isinstance(track, SampledTrack)
        else np.zeros(1)
    )
    headings, velocity = np.asarray(track.pose(ts))[:, 2], np.asarray(track.velocity(ts))
    _check_speed(
        vessel.database, velocity[:, 0] * np.cos(headings) + velocity[:, 1] * np.sin(headings)
    )
    if in_time:
        require_memory(vessel.database)
    # Nothing is known beforehand of a right-hand side that the user wrote.
    is_known = in_time and vessel.has_load_table
    if is_known:
        _check_stability(vessel)
    energy = np.asarray(waves.amplitude) ** 2
    if not energy.any():
        return
    for heading in headings:
        _check_range(vessel, waves, heading, energy / energy.sum(), in_time)
    if is_known:
        _check_wandering(vessel, waves, track)
    if vessel.has_load_table and not vessel.has_viscous_roll_damping:
        _check_bare_roll(vessel, waves, track)


def suits_speed(database: Database, speed: float) -> bool:
    """Whether a run at this speed in m/s is allowed."""
    return bool(abs(speed - database.speed) <= _FAR * np.sqrt(GRAVITY * database.dimensions[0]))


def _check_speed(database: Database, speeds: np.ndarray) -> None:
    speed, unit = float(np.median(speeds)), np.sqrt(GRAVITY * database.dimensions[0])
    message = (
        f"the speed is {speed:.4g} m/s, but the database is for {database.speed:.4g} m/s. Give "
        "that speed under [track], or solve the hull again."
    )
    if not suits_speed(database, speed):
        raise InputError(message)
    if abs(speed - database.speed) > _NEAR * unit:
        _warn(message)
    elif np.ptp(speeds) > 2 * _FAR * unit:
        _warn(f"the speed varies by {np.ptp(speeds):.3g} m/s, but a database is for one speed.")


def _check_range(
    vessel: SixModes, waves: Waves, heading: float, share: np.ndarray, in_time: bool
) -> None:
    data = vessel.database
    omega = np.asarray(waves.omega)
    direction = np.asarray(waves.direction) - heading
    within, is_known = map(
        np.asarray, vessel.tables.loads.covers(waves.omega, jnp.asarray(direction))
    )
    # Each regular wave of a response operator stands alone.
    tolerated = _TOLERATED * in_time
    if share[~is_known].sum() > tolerated:
        i = np.argmax(share * ~is_known)
        raise InputError(
            f"the database has no loads for waves of {omega[i]:.3g} rad/s towards "
            f"{np.degrees(direction[i]) % 360:.4g} degrees from the bow. Solve the hull for more "
            "directions and frequencies."
        )
    if (outside := share[~within].sum()) > tolerated:
        message = (
            f"{outside:.0%} of the waves' energy lies outside the database's {data.omega[0]:.3g} "
            f"to {data.omega[-1]:.3g} rad/s, most at {omega[np.argmax(share * ~within)]:.3g} "
            "rad/s. Shorter waves put no load on any mode. Solve the hull for more frequencies, on "
            "a finer mesh."
        )
        if outside > _REFUSED or not (radiation_of(data, True).has_memory or in_time):
            raise InputError(message)
        _warn(message)


def _check_stability(vessel: SixModes) -> None:
    system = np.asarray(_system(vessel))
    poles, shapes = np.linalg.eig(system)
    worst, natural = np.argmax(np.real(poles)), np.sqrt(GRAVITY / vessel.database.dimensions[0])
    if np.real(poles[worst]) > 1e-5 * natural:
        mode = SIX_MODES[np.argmax(np.abs(shapes[:6, worst]) ** 2 * np.diag(vessel.database.mass))]
        remedy = "Add viscous damping in that mode, and check the database's damping there."
        if mode in ("surge", "sway", "yaw"):
            remedy = "Raise course_keeping_damping_ratio, or shorten course_keeping_period."
            remedy = remedy if vessel.course_keeping else "Switch course_keeping on, or moor it."
        raise InputError(
            f"the vessel is unstable in {mode}: a motion at {abs(np.imag(poles[worst])):.3g} rad/s "
            f"doubles every {np.log(2) / np.real(poles[worst]):.3g} s. {remedy}"
        )


@jax.jit
def _system(vessel: SixModes) -> jax.Array:
    """Without any GZ curve, on which a vessel that is unstable upright may loll."""
    equations = vessel.equations()
    forces = {name: force for name, force in equations.forces.items() if name != restoring.FORCE}
    return fields.with_fields(equations, forces=forces).system()


@jax.jit
def _variances(vessel: SixModes, waves: Waves, track: Track) -> jax.Array:
    return jnp.abs(waves.amplitude[:, None] * vessel.linear_response(waves, track)) ** 2 / 2


def _check_bare_roll(vessel: SixModes, waves: Waves, track: Track) -> None:
    """Radiation is a small part of a ship's roll damping, and all that a database holds."""
    variance = np.asarray(_variances(vessel, waves, track))[:, 3].sum()
    slopes = np.asarray(waves.amplitude * waves.omega**2 / GRAVITY)
    if variance > _RESONATING**2 * np.sum(slopes**2) / 2:
        _warn(
            "the vessel has no viscous roll damping, so its roll near resonance is far larger than "
            "a real hull's. Give roll_damping_ratio (0.02 to 0.1 is usual) or "
            "roll_quadratic_damping."
        )


def _check_wandering(vessel: SixModes, waves: Waves, track: Track) -> None:
    """Waves that keep pace with the hull push it one way for long, which is past linear theory."""
    length = vessel.database.dimensions[0]
    variances = np.asarray(_variances(vessel, waves, track))[:, [0, 1, 5]] / [
        length**2,
        length**2,
        1,
    ]
    worst = np.argmax(variances.sum(axis=0))
    if (size := np.sqrt(variances[:, worst].sum())) <= _WANDERING:
        return
    omega = np.asarray(waves.omega)[np.argmax(variances[:, worst])]
    amount = f"{np.degrees(size):.3g} degrees" if worst == 2 else f"{size * length:.3g} m"
    message = (
        f"{('surge', 'sway', 'yaw')[worst]} would wander by {amount} RMS, most in waves of "
        f"{omega:.3g} rad/s, which nearly keep pace with the hull or are very long. That is past "
        "linear theory. Shorten course_keeping_period, add damping in that mode, or take another "
        "heading."
    )
    if size > 5 * _WANDERING:
        raise InputError(message)
    _warn(message)
