"""The arrays that a six-mode vessel takes from its database. None depends on its parameters."""

from functools import lru_cache

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from diffsea.base.conventions import SIX_MODES
from diffsea.hydro import checks
from diffsea.hydro.axes import TURN
from diffsea.hydro.contradictions import contradictions
from diffsea.hydro.database import Database
from diffsea.vessels.cummins.excitation import LoadTable
from diffsea.vessels.cummins.radiation import TOLERANCE, Radiation

Matrix = Float[Array, "6 6"]
# At this many times its highest resonance, a hull answers a load an eighth as much as at rest.
_ABOVE = 3.0
# This share of the inertia would move a natural period by 4%.
_INCONSISTENT = 0.08


class Tables(eqx.Module):
    """`added_mass` and `damping`, over `omega`, are in body axes. The rest are in the run's.

    `turn` leads from the motions to the velocities that drive the memory. `steady_stiffness` is
    that which speed gives at zero frequency, and `lost_stiffness` what a run adds by hand.
    """

    mass: Matrix
    restoring: Matrix
    external_damping: Matrix
    omega: Float[Array, " n"]
    added_mass: Float[Array, "n 6 6"]
    damping: Float[Array, "n 6 6"]
    body_infinite_damping: Matrix
    infinite_added_mass: Matrix
    infinite_damping: Matrix
    turn: Matrix
    steady_stiffness: Matrix
    lost_stiffness: Matrix
    poles: Float[Array, "2 order 6"]
    residues: Float[Array, "2 order 6 6"]
    loads: LoadTable


@lru_cache(maxsize=8)
def radiation_of(database: Database, in_body: bool) -> Radiation:
    """One for each database and axes, so that its fit is made once."""
    return Radiation(database, in_body or not database.speed)


@lru_cache(maxsize=8)
def tables_of(database: Database, axes: str) -> Tables:
    """For a run in these `axes`."""
    body = radiation_of(database, True)
    own = radiation_of(database, axes == "body" or not database.speed)
    body.require_inertia()
    omega, added_mass, damping = body.fine_table()
    poles, residues, steady = np.zeros((0, 6), complex), np.zeros((0, 6, 6), complex), damping[0]
    if own.has_memory:
        poles, residues = own.state_space.poles, own.state_space.residues
        fitted = body.state_space
        steady = (
            body.infinite_damping
            + np.real(np.sum(fitted.residues / -fitted.poles[..., None], axis=0)).T
        )
    steady = database.speed * steady @ TURN
    arrays = {
        "mass": database.mass,
        "restoring": database.restoring + database.external_stiffness,
        "external_damping": database.external_damping,
        "omega": omega,
        "added_mass": added_mass,
        "damping": damping,
        "body_infinite_damping": body.infinite_damping,
        "infinite_added_mass": own.infinite_added_mass,
        "infinite_damping": own.infinite_damping,
        "turn": database.speed * TURN * (axes == "body"),
        "steady_stiffness": steady * (axes != "equilibrium"),
        "lost_stiffness": steady * (axes == "equilibrium_restored"),
        "poles": [np.real(poles), np.imag(poles)],
        "residues": [np.real(residues), np.imag(residues)],
    }
    with jax.ensure_compile_time_eval():
        return Tables(
            **{n: jnp.asarray(np.array(x)) for n, x in arrays.items()}, loads=LoadTable(database)
        )


@lru_cache(maxsize=8)
def contradictions_of(database: Database) -> list[str]:
    """Found once for each database, which may be within a user's `jit`."""
    with jax.ensure_compile_time_eval():
        return contradictions(database)


def faults_of(database: Database, highest: float = np.inf) -> list[str]:
    """The database's own, where they touch the hull's resonances or waves that are met at up to
    `highest` rad/s; and a memory that does not follow it."""
    radiation = radiation_of(database, True)
    messages = checks.faults(database, max(highest, _ABOVE * radiation.resonances.max()))
    if not radiation.has_memory:
        return messages
    if (gaps := radiation.inconsistency).max() > _INCONSISTENT:
        messages.append(
            f"the added mass in {SIX_MODES[gaps.argmax()]} differs from what the damping gives by "
            f"{gaps.max():.0%} of the inertia, so runs in time will differ from `rao`. Check the "
            "units of both, and whether the damping was divided by the frequency."
        )
    if (error := radiation.state_space.error).max() > 5 * TOLERANCE:
        load, motion = (SIX_MODES[i] for i in np.unravel_index(error.argmax(), error.shape))
        messages.append(
            f"the memory's model misses the {load} load of {motion} by {error.max():.0%} of the "
            "damping, since the table is rough. Compare `rao` with `rao --time-domain`."
        )
    return messages
