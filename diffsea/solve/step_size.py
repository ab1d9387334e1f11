"""The longest step at which the fast path keeps its accuracy.

Each motion's RMS error over its standard deviation is modelled as the sum of three parts, for a
step h: the phase drift of free oscillation, the error in following the waves, and the kink of
quadratic damping at zero rate. `docs/model.md` gives the formulas.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from diffsea.kept import kept
from diffsea.solve.equations import Voyage, initial_vector
from diffsea.solve.result import State
from diffsea.track import Track
from diffsea.vessel import AbstractVessel
from diffsea.waves.field import Waves

# The error that no result may exceed, and the one aimed at before the motions are known.
TOLERANCE = 1e-4
AIM = 3e-5


def _bounds(matrix: Float[Array, "mode mode"]) -> tuple[Array, Array]:
    """Lower and upper estimates of each mode's eigenvalue, free of the modes' units."""
    own = jnp.diag(matrix)
    coupling = jnp.sum(jnp.sqrt(jnp.abs(matrix * matrix.T)), axis=1) - jnp.abs(own)
    return own - coupling, own + coupling


class ErrorModel:
    """What sets the step of one run from `start` to `end`, for each mode."""

    def __init__(self, voyage: Voyage, y0: Array, start: Array, end: Array) -> None:
        voyage, y0, start, end = jax.lax.stop_gradient((voyage, y0, start, end))
        self.dynamics = dynamics = voyage.vessel.dynamics()
        self.duration = end - start
        # Surge, sway and yaw may have no stiffness.
        squares = _bounds(dynamics.stiffness)[1]
        self.frequency = jnp.sqrt(jnp.maximum(squares, 1e-6 * squares.max()))
        least_damping, self.damping = _bounds(dynamics.damping)
        # A free oscillation lasts until damping ends it, or else the run does.
        decay = dynamics.memory.decay if dynamics.memory else least_damping / 2
        self.decay = jnp.maximum(decay, 1 / self.duration)

        n = len(voyage.vessel.modes)
        self.forcing_frequency = forced_motion = forced_rate = push = jnp.zeros(n)
        if voyage.waves.count:
            times = voyage.track.telling_times(start, end)
            forcing = jax.vmap(lambda t: jnp.stack(self._forcing(voyage, t)))(times)
            self.forcing_frequency, forced_motion, forced_rate, push = forcing.max(axis=0)
        kick = jnp.zeros(n)
        if (tau := voyage.vessel.load_time_constant) is not None:
            kick = jnp.abs(dynamics.inverse_mass @ y0[-n:]) / jnp.hypot(1 / tau, self.frequency)
        motion, rate = y0[:n], jnp.abs(y0[n : 2 * n]) + kick
        swing = jnp.hypot(self.frequency * motion, rate)
        swing_rate = swing * jnp.sqrt(1 + jnp.abs(dynamics.hardening) * motion**2)
        # Quadratic damping caps the rate where it balances all that drives the mode.
        capped = jnp.sqrt((push + self.frequency * swing_rate) / (dynamics.drag + 1e-300))
        self.expected_peaks = jnp.concatenate(
            [
                swing / self.frequency + forced_motion,
                jnp.maximum(rate, jnp.minimum(swing_rate + forced_rate, capped)),
            ]
        )

    def _forcing(self, voyage: Voyage, t: Array) -> tuple[Array, Array, Array, Array]:
        """The frequency that weighs in the error, and the likely peak motion, rate and push."""
        vessel, waves = voyage.vessel, voyage.waves
        heading, velocity = voyage.track.pose(t)[2], voyage.track.velocity(t)
        encounter = waves.encounter_frequency(velocity[:2])
        load = jnp.abs(vessel.filtered_load(waves, heading, encounter))
        push = jnp.sum(jnp.abs(self.dynamics.inverse_mass) * load[:, None, :], axis=-1)
        push = jnp.abs(waves.amplitude)[:, None] * push
        # Turning sweeps the hull's ends through the waves, which widens each line.
        omega = jnp.abs(encounter)[:, None] + 4 * jnp.abs(velocity[2])
        motion = push / jnp.hypot(self.frequency**2 - omega**2, 2 * self.decay * omega)
        weight = motion**2 * (omega**2 + self.frequency**2)
        frequency = (jnp.sum(weight * omega**8, axis=0) / (weight.sum(axis=0) + 1e-300)) ** (1 / 8)

        def peak(amplitudes: Array) -> Array:
            return jnp.minimum(amplitudes.sum(axis=0), 2.5 * jnp.linalg.norm(amplitudes, axis=0))

        return frequency, peak(motion), peak(motion * omega), peak(push)

    def longest_step(self, peaks: Float[Array, " state"], tolerance: float) -> Float[Array, ""]:
        """The step in s for an error of `tolerance`, given the largest motions and rates."""
        motion, rate = jnp.split(peaks, 2)
        frequency = self.frequency * jnp.sqrt(1 + 3 * jnp.abs(self.dynamics.hardening) * motion**2)
        drag = 2 * self.dynamics.drag * rate
        fastest = jnp.maximum(frequency, self.damping + drag)
        drift = fastest**4 / 120 * (1 + frequency / (2**0.5 * self.decay))
        smooth = (drift + self.forcing_frequency**4 / 200) / tolerance
        kink = drag * jnp.maximum(frequency, self.forcing_frequency) ** 2 / 100 / tolerance
        step = jnp.min((smooth + kink ** (4 / 3)) ** -0.25)
        if self.dynamics.memory is None:
            return step
        # The memory's fastest states hold little. They need only stay within the stable region,
        # which reaches to 2.6.
        reach = 1.8 * (tolerance / AIM) ** 0.1
        return jnp.minimum(step, reach / jnp.hypot(*self.dynamics.memory.poles).max())

    def steps(self) -> Float[Array, ""]:
        """How many steps the run should take."""
        return self.duration / self.longest_step(self.expected_peaks, AIM)


@kept
def steps_of(voyage: Voyage, initial: State | None, start: Array, end: Array) -> Array:
    """`steps_needed`, not rounded, for values that may be traced."""
    return ErrorModel(voyage, initial_vector(voyage, initial, start), start, end).steps()


def steps_needed(
    vessel: AbstractVessel,
    waves: Waves,
    ts: Any,
    track: Track | None = None,
    initial: State | None = None,
) -> int:
    """A value for `simulate`'s `steps` that keeps its accuracy. Takes no traced values."""
    voyage = Voyage(vessel, waves, track or Track.straight(speed=vessel.own_speed))
    return math.ceil(steps_of(voyage, initial, float(ts[0]), float(ts[-1])))
