"""The seam between a sensor and everything that simulates or fits its channels."""

import abc
import dataclasses
import functools
from collections.abc import Callable, Collection
from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Complex, Float

from diffsea.base._jax.tracing import abstract
from diffsea.base.attachment import Attachment
from diffsea.base.conventions import ENDINGS, QUANTITIES, SIX_MODES
from diffsea.base.errors import InputError, suggestion
from diffsea.base.fields import description_of, descriptions_in, number
from diffsea.base.now import Now
from diffsea.base.parameter import Parameter
from diffsea.sensors.electronics import low_pass, passed_through

Vector = Callable[[int], Any]


def _optional(meaning: str, unit: str, sign: Any = "any") -> Any:
    return number(meaning, unit, sign, default=None, kw_only=True)


class AbstractSensor(Attachment):
    """An instrument on board. Subclass it, and say what it reads of the motion where it is:

        class Pendulum(diffsea.AbstractSensor):
            quantities = ("roll",)

            def read(self, quantity, now):
                return now["roll"] - now["sway_acceleration"] / 9.81

    `quantities` are those of its channels, such as `roll_rate`; each gives a channel its unit. Its
    place, its mounting, its delay and its filter are dealt with here. Those and its own fields are
    parameters, named as `bow.delay` is. Angles are taken as small, but for the mounting.

    Args:
        forward, starboard, down: Its place in m, from the CG or from a database's reference point.
        above_keel: In place of `down`, its height in m over the keel, for a record in a fit.
        mount_yaw, mount_pitch, mount_roll: The turns in rad, in that order, from the hull's axes to
            its own.
        delay: How late its readings are, in s.
        cutoff_hz: Where its low-pass filter passes half the power.
        filter_order: That Butterworth filter's.
    """

    quantities: ClassVar[tuple[str, ...]]

    forward: float | None = _optional("Sensor's place, forward", "m")
    starboard: float | None = _optional("Sensor's place, to starboard", "m")
    down: float | None = _optional("Sensor's place, down", "m")
    above_keel: float | None = _optional("Sensor's height over the keel", "m")
    mount_roll: float | None = _optional("Sensor's mounting in roll", "rad")
    mount_pitch: float | None = _optional("Sensor's mounting in pitch", "rad")
    mount_yaw: float | None = _optional("Sensor's mounting in yaw", "rad")
    delay: float | None = _optional("Sensor's delay", "s")
    cutoff_hz: float | None = _optional("Sensor's cutoff frequency", "Hz", "positive")
    filter_order: int = eqx.field(default=2, static=True, kw_only=True)

    def __check_init__(self) -> None:
        if type(self.filter_order) is not int or not 1 <= self.filter_order <= 8:
            raise InputError(f"filter_order is {self.filter_order!r}. Use a whole number, 1 to 8.")
        if self.down is not None and self.above_keel is not None:
            raise InputError("both down and above_keel are given. Keep one.")
        if not hasattr(self, "quantities") or not set(self.quantities) <= QUANTITIES.keys():
            raise InputError(
                f'{type(self).__name__} must list its channels, as in quantities = ("roll",). '
                f"Choose from: {', '.join(QUANTITIES)}."
            )

    @abc.abstractmethod
    def read(self, quantity: str, now: Now) -> ArrayLike:
        """One channel in SI. `now` holds the motion of the sensor's place, in the sensor's axes."""

    @property
    def has_place(self) -> bool:
        """Whether anything is said of where it is. If not, it is at the CG."""
        return any(
            x is not None for x in (self.forward, self.starboard, self.down, self.above_keel)
        )

    @property
    def has_lag(self) -> bool:
        """Whether a reading depends on the motion at other times."""
        return self.delay is not None or self.cutoff_hz is not None

    def in_own_axes(self, vector: Vector) -> Vector:
        """A vector's parts by axis, from those in the hull's axes. Each is worked out on demand."""
        turns = (self.mount_yaw, 0, 1), (self.mount_pitch, 2, 0), (self.mount_roll, 1, 2)
        for angle, first, second in turns:
            if angle is not None:
                vector = _turned(vector, angle, first, second)
        return vector

    def _reading(self, quantity: str, hull: Callable[[str], ArrayLike]) -> ArrayLike:
        """`read`, given the hull's motion by name."""
        if quantity not in self.quantities:
            raise InputError(
                f"it has no channel {quantity}. {suggestion(quantity, self.quantities)}"
            )
        # Until a vessel has said where its keel is, only what the sensor feels may be asked.
        arms = self.forward, self.starboard, self.down if self.above_keel is None else np.nan

        def at_its_place(name: str) -> Any:
            if name not in QUANTITIES:
                raise InputError(f"a sensor cannot read '{name}'. {suggestion(name, QUANTITIES)}")
            index, ending = SIX_MODES.index(QUANTITIES[name][0]), ENDINGS[QUANTITIES[name][1]]

            def rotation(axis: int) -> Any:
                return hull(SIX_MODES[3 + axis] + ending)

            def translation(axis: int) -> Any:
                """The hull's, plus the rotation crossed with the arm."""
                total, after, last = hull(SIX_MODES[axis] + ending), (axis + 1) % 3, (axis + 2) % 3
                for sign, about, arm in ((1, after, arms[last]), (-1, last, arms[after])):
                    if arm is not None:
                        total = total + sign * rotation(about) * arm
                return total

            return self.in_own_axes(translation if index < 3 else rotation)(index % 3)

        return self.read(quantity, Now(at_its_place))

    def feels(self, quantity: str) -> set[str]:
        """The hull's modes on which a channel depends."""
        return set(_felt(*abstract(self), quantity))

    def main_mode(self, quantity: str) -> str:
        """The hull's mode that a channel mostly shows, as the sensor is mounted."""
        first, axis = divmod(SIX_MODES.index(QUANTITIES[quantity][0]), 3)
        parts = [self.in_own_axes(unit.__getitem__)(axis) for unit in np.eye(3)]
        return SIX_MODES[3 * first + int(np.argmax(np.abs(parts)))]

    @property
    def described(self) -> dict[str, Parameter]:
        """The description of each of its parameters, given or not."""
        optional = [f for f in dataclasses.fields(self) if getattr(self, f.name) is None]
        return descriptions_in(self) | {field.name: description_of(field) for field in optional}

    def in_time(self, quantity: str, result: Any) -> Float[Array, " time"]:
        """A channel at the times of a `Result`. A mode that the vessel lacks counts as still.

        With a delay or a filter, those times must be even, and fine enough to draw the motion.
        """
        if self.above_keel is not None:
            raise InputError("a run does not know where the keel is. Give `down` for above_keel.")
        known = {
            name: result[name] for name, (mode, _) in QUANTITIES.items() if mode in result.modes
        }

        def reading(values: dict[str, Array]) -> Array:
            return jnp.asarray(self._reading(quantity, lambda name: values.get(name, 0.0)), float)

        series = jax.vmap(reading)(known)
        return passed_through(self._electronics, result.ts, series) if self.has_lag else series

    def in_frequency(
        self, quantity: str, modes: Collection[str], omega: Float[Array, " n"]
    ) -> Complex[Array, "n mode"]:
        """A channel's complex amplitude per unit of each mode's, for small motions that multiply
        `exp(-i omega t)`."""
        names = [mode + ending for ending in ENDINGS for mode in modes]

        def reading(values: Array) -> Array:
            hull = dict(zip(names, values, strict=True))
            return jnp.asarray(self._reading(quantity, lambda name: hull.get(name, 0.0)), float)

        gains = jax.jacfwd(reading)(np.zeros(len(names))).reshape(len(ENDINGS), -1)
        s = -1j * omega[:, None]
        transfer = gains[0] + s * (gains[1] + s * gains[2])
        return transfer * self._electronics(omega)[:, None] if self.has_lag else transfer

    def _electronics(self, omega: Array) -> Complex[Array, " n"]:
        gain = jnp.exp(1j * omega * (0.0 if self.delay is None else self.delay))
        if self.cutoff_hz is None:
            return gain
        return gain * low_pass(omega / (2 * np.pi * self.cutoff_hz), self.filter_order)


def _turned(vector: Vector, angle: ArrayLike, first: int, second: int) -> Vector:
    """The same vector, in axes that have turned from `first` towards `second`."""

    def part(axis: int) -> Any:
        if axis == first:
            return jnp.cos(angle) * vector(first) + jnp.sin(angle) * vector(second)
        if axis == second:
            return jnp.cos(angle) * vector(second) - jnp.sin(angle) * vector(first)
        return vector(axis)

    return part


@functools.lru_cache(maxsize=256)
def _felt(structure: Any, shapes: tuple, quantity: str) -> frozenset[str]:
    """Found by tracing the sensor once."""
    felt = set()

    def trace(sensor: AbstractSensor, value: Array) -> ArrayLike:
        def hull(name: str) -> Array:
            felt.add(QUANTITIES[name][0])
            return value

        return sensor._reading(quantity, hull)

    jax.eval_shape(trace, jax.tree.unflatten(structure, shapes), 0.0)
    return frozenset(felt)
