"""What the model predicts for one record, and the derivatives of that, through the solve."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

import diffsea
from diffsea import AbstractVessel, State, Track, Waves, limits
from diffsea.conventions import MODES
from identification.records.record import Measurement

# A factor on the given wave amplitudes. It is never fitted, but estimates may rest on it.
WAVE_AMPLITUDE = "wave_amplitude"
STATE_PARTS = ("value", "rate", "load")


def state_name(part: str, mode: str) -> str:
    """The name of an unknown that belongs to a record: a part of its first state, or an offset."""
    return f"{mode} {part}"


def _rounded_up(count: float) -> int:
    """One of four sizes an octave, so that similar records share compiled code."""
    return math.ceil(2 ** (math.ceil(4 * math.log2(max(count, 256))) / 4))


def _initial_state(values: Mapping[str, Array | float]) -> State:
    return State(*([values.get(state_name(part, m), 0.0) for m in MODES] for part in STATE_PARTS))


@partial(jax.jit, static_argnames=("names", "channels", "steps"))
def _solve(
    x: Float[Array, " name"],
    vessel: AbstractVessel,
    waves: Waves,
    track: Track,
    ts: Float[Array, " time"],
    names: tuple[str, ...],
    channels: tuple[str, ...],
    steps: int,
) -> tuple[Array, tuple[Array, Array, Array]]:
    columns = np.array([MODES.index(channel) for channel in channels])

    def motions(x: Array) -> tuple[Array, tuple[Array, Array, Array]]:
        values = dict(zip(names, x, strict=True))
        changed = vessel.replace(**{n: v for n, v in values.items() if n in vessel.descriptions})
        amplitude = waves.amplitude * values.get(WAVE_AMPLITUDE, 1.0)
        sea = Waves(amplitude, waves.omega, waves.direction, waves.phase, waves.depth)
        initial = _initial_state(values)
        result = diffsea.simulate(changed, sea, ts, track, initial, steps=steps, throw=False)
        motion = result.motion[:, columns].T
        return motion, (motion, result.excitation[:, columns].T, result.trusted)

    slopes, outputs = jax.jacfwd(motions, has_aux=True)(x)
    return jnp.moveaxis(slopes, 2, 1), outputs


@dataclass(frozen=True)
class Prediction:
    """Motions and loads, shaped (channel, time), and slopes, shaped (channel, name, time)."""

    motion: np.ndarray
    load: np.ndarray
    slopes: np.ndarray
    names: tuple[str, ...]
    trusted: bool


class RecordModel:
    """One record with its vessel, and the places of its unknowns in the fit's vector."""

    def __init__(
        self, measurement: Measurement, vessel: AbstractVessel, places: Mapping[str, int]
    ) -> None:
        self.measurement, self.vessel, self.places = measurement, vessel, dict(places)
        self.offsets = [places[state_name("offset", mode)] for mode in measurement.channels]
        self.solved = tuple(name for name in places if places[name] not in self.offsets)
        self.fixed = {n: float(v) for n, v in vessel.given().items() if n not in places}
        if not measurement.is_decay:
            self.fixed[WAVE_AMPLITUDE] = 1.0
        self.steps = 0
        ts = measurement.ts
        self._ts = jax.device_put(np.pad(ts, (0, _rounded_up(len(ts)) - len(ts)), mode="edge"))

    def own_values(self, values: np.ndarray) -> dict[str, float]:
        """This record's unknowns by name, from the fit's vector."""
        return {name: float(values[place]) for name, place in self.places.items()}

    def vessel_at(self, values: np.ndarray) -> AbstractVessel:
        """The record's vessel with the fit's values."""
        own = self.own_values(values)
        return self.vessel.replace(**{n: own[n] for n in own if n in self.vessel.descriptions})

    def refine(self, values: np.ndarray) -> None:
        """Take enough steps for these values, with room for the fit to move."""
        record, initial = self.measurement, _initial_state(self.own_values(values))
        needed = diffsea.steps_needed(
            self.vessel_at(values), record.waves, record.ts, record.track, initial
        )
        limits.refuse_past(
            limits.STEPS // 20,
            needed,
            "time steps in a fit",
            "Narrow the window, or check that the time and the vessel are in SI.",
        )
        self.steps = _rounded_up(1.15 * max(needed, self.steps))

    def predict(self, values: np.ndarray, by_fixed_too: bool = False) -> Prediction:
        """The measured motions, offsets included, with slopes by the solved unknowns."""
        if not self.steps:
            self.refine(values)
        record, inputs = self.measurement, self.own_values(values) | self.fixed
        # In a decay, more slopes cost less than compiling a second time for them.
        names = (*self.solved, *self.fixed) if by_fixed_too or record.is_decay else self.solved
        x = np.array([inputs[name] for name in names])
        slopes, (motion, load, trusted) = _solve(
            x, self.vessel, record.waves, record.track, self._ts, names, record.channels, self.steps
        )
        motion, load, slopes = (
            np.asarray(a)[..., : len(record.ts)] for a in (motion, load, slopes)
        )
        return Prediction(motion + values[self.offsets, None], load, slopes, names, bool(trusted))
