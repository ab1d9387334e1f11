"""What the waves do to the GM of a six-mode vessel whose hull is known. Takes no traced values."""

import warnings
from typing import Any

import jax
import numpy as np
from jaxtyping import Complex

from diffsea.base.errors import ParametricRollWarning
from diffsea.hull import parametric
from diffsea.hull.strips import strips_of
from diffsea.waves.dispersion import pressure_decay
from diffsea.waves.field import Waves
from diffsea.waves.track import Track


@jax.jit
def _linear_motion(vessel: Any, waves: Waves, track: Track, depths: Any) -> tuple:
    decay = jax.vmap(pressure_decay, (None, 0, None), 1)(waves.wavenumber, depths, waves.depth)
    wavenumbers = waves.wavenumber_along(track.pose(0.0)[2])
    met = waves.encounter_frequency(track.velocity(0.0)[:2])
    return vessel.linear_response(waves, track)[:, 2:5], met, (*wavenumbers, decay)


def gm_in_waves(vessel: Any, waves: Waves, track: Track) -> tuple[Complex[np.ndarray, " n"], Any]:
    """GM's swing per metre of each component as the hull heaves and pitches in it, and the
    encounter frequencies."""
    strips = strips_of(form := vessel.database.form)
    depths = np.minimum(strips.depths, np.asarray(waves.depth))
    motion, met, shapes = jax.tree.map(np.asarray, _linear_motion(vessel, waves, track, depths))
    origin = tuple(np.asarray(vessel.origin).tolist())
    return parametric.gm_per_amplitude(form, origin, strips.wave_shapes(*shapes), motion), met


def roll_decay(vessel: Any) -> tuple[float, float]:
    """The frequency of a small free roll in rad/s, and the rate at which it dies away in 1/s."""
    omega, decay = _resonance(vessel)
    return float(omega), float(decay)


@jax.jit
def _resonance(vessel: Any) -> tuple[jax.Array, jax.Array]:
    equations, omega = vessel.equations(), 2 * np.pi / vessel.natural_period("roll")
    rest = equations.split(jax.numpy.zeros(equations.size))
    of_forces = jax.jacfwd(lambda y: equations.applied(0.0, y)[0][3])(rest).rate[3]
    impedance = 1 / vessel.receptance(omega[None])[0, 3, 3]
    return omega, (-impedance.imag / omega - of_forces) / (2 * vessel.total_inertia("roll"))


def warn_of_parametric_roll(vessel: Any, waves: Waves, track: Track) -> None:
    """Where the hull's own pressure would make its roll grow, and this vessel's will not."""
    (swing, met), (omega, decay) = gm_in_waves(vessel, waves, track), roll_decay(vessel)
    swing, gmt = np.asarray(waves.amplitude) * swing, float(vessel.value("gmt"))
    if gmt > 0 and parametric.growth_index(swing / gmt, met, omega, decay).sum() > 1:
        warnings.warn(
            f"parametric roll may grow: waves are met near twice the roll frequency of {omega:.3g} "
            f"rad/s, and swing GM by {np.linalg.norm(swing) / gmt:.0%}. This run leaves that out. "
            'Set restoring = "hull".',
            ParametricRollWarning,
            stacklevel=5,
        )
