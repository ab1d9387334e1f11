"""The signals of a vessel's motion: each mode, and what happens at a point on board."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex, Float

from diffsea.base.conventions import ENDINGS, GRAVITY, MOTION_UNITS
from diffsea.base.errors import InputError
from diffsea.solve.result import Result
from diffsea.waves.field import Waves

Point = Sequence[float]
Term = tuple[str, int, float]
# A three-mode vessel has neither, and its point accelerations do without them.
_OPTIONAL = ("sway", "yaw")


class Signal(NamedTuple):
    """A sum of `terms`: a mode, how often it is differentiated, and a weight. With a `place`,
    forward and to starboard in m, the waves' elevation there is added."""

    terms: tuple[Term, ...]
    unit: str
    place: tuple[float, float] | None = None

    def of(self, modes: Sequence[str], name: str) -> list[Term]:
        """The terms that a vessel of these modes has. `name` is for the error if it lacks one."""
        terms = [t for t in self.terms if t[0] in modes or t[0] not in _OPTIONAL] or self.terms
        if missing := [mode for mode, *_ in terms if mode not in modes]:
            raise InputError(f"{name} needs {missing[0]}, which the vessel lacks.")
        return list(terms)

    def gains(self, omega: Float[Array, " n"], modes: Sequence[str]) -> Complex[Array, "n mode"]:
        """Per unit of each mode's motion, at encounter frequencies in rad/s."""
        gains = jnp.zeros((len(omega), len(modes)), complex)
        for mode, order, weight in self.of(modes, "a signal"):
            gains = gains.at[:, modes.index(mode)].add(weight * (-1j * omega) ** order)
        return gains

    def of_the_waves(self, waves: Waves, heading: Array | float) -> Complex[Array, " n"]:
        """Their own part, per metre of each component's elevation at the CG."""
        if self.place is None:
            return jnp.zeros(waves.count, complex)
        ahead, abeam = waves.wavenumber_along(heading)
        return jnp.exp(1j * (ahead * self.place[0] + abeam * self.place[1]))

    def in_time(self, result: Result, waves: Waves | None) -> Float[Array, " time"]:
        """At a run's times."""
        terms = self.of(result.modes, "a signal")
        parts = [weight * result[mode + ENDINGS[order]] for mode, order, weight in terms]
        if self.place is not None and waves is not None:
            parts.append(_elevation(result, waves, *self.place))
        return sum(parts[1:], parts[0])


def _elevation(result: Result, waves: Waves, forward: float, starboard: float) -> Array:
    """Over the point's place on the track: linear theory leaves out its surge and sway."""
    on_track = result.position[:, 0], result.position[:, 1], result.rotation[:, 2]
    north, east, heading = result.horizontal.track.T if result.horizontal else on_track
    place = north + 1j * east + (forward + 1j * starboard) * jnp.exp(1j * heading)
    where = place.real, place.imag, result.ts
    return jax.lax.map(lambda row: waves.elevation(*row), where, batch_size=512)


def _signal(terms: Sequence[Term], unit: str, place: Point | None = None) -> Signal:
    kept = tuple((mode, order, float(weight)) for mode, order, weight in terms if weight)
    return Signal(kept, unit, None if place is None else (float(place[0]), float(place[1])))


def at_point(point: Point) -> dict[str, Signal]:
    """Of a point x forward, y to starboard and z down from the CG, in m."""
    x, y, z = np.asarray(point, float)
    sinking = ("heave", 0, 1.0), ("roll", 0, y), ("pitch", 0, -x)
    lateral = ("sway", 2, 1.0), ("yaw", 2, x), ("roll", 2, -z), ("roll", 0, -GRAVITY)
    return {
        "heave": _signal(sinking, "m"),
        "relative": _signal(sinking, "m", (x, y)),
        "vertical": _signal([(mode, 2, weight) for mode, _, weight in sinking], "m/s²"),
        "lateral": _signal(lateral, "m/s²"),
    }


def signals_of(points: Mapping[str, Point]) -> dict[str, Signal]:
    """Every one, by name."""
    found = {
        mode + ending: Signal(((mode, order, 1.0),), unit + ("", "/s", "/s²")[order])
        for mode, unit in MOTION_UNITS.items()
        for order, ending in enumerate(ENDINGS)
    }
    for point, place in points.items():
        found |= {f"{point}_{name}": signal for name, signal in at_point(place).items()}
    return found
