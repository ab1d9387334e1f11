"""A vessel with its sensors: from the sea to what each channel reads."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex, Float

from diffsea.base import fields
from diffsea.base._jax.interpolation import lagrange
from diffsea.base.conventions import GRAVITY
from diffsea.base.errors import InputError
from diffsea.base.parameter import Parameter
from diffsea.base.state import State
from diffsea.sensors.base import AbstractSensor
from diffsea.solve.methods import Adaptive, Blocks
from diffsea.solve.simulate import Outcome, solve_voyage
from diffsea.solve.voyage import Voyage
from diffsea.vessels.base import AbstractVessel
from diffsea.waves.field import Waves
from diffsea.waves.track import Track


class Reading(NamedTuple):
    """A channel: its sensor's name, what that reads, and the hull's mode that it mostly shows."""

    sensor: str
    quantity: str
    mode: str


def sensor_descriptions(sensors: Mapping[str, AbstractSensor]) -> dict[str, Parameter]:
    """Those of every parameter that these sensors have or may be given, as `bow.delay`."""
    return {
        f"{name}.{n}": x for name, sensor in sensors.items() for n, x in sensor.described.items()
    }


class Instrumented(eqx.Module):
    """A vessel, its sensors by name, and the channels that were recorded."""

    vessel: AbstractVessel
    sensors: dict[str, AbstractSensor]
    readings: tuple[Reading, ...] = eqx.field(static=True)

    def __check_init__(self) -> None:
        for name in self.sensors.keys() & self.vessel.forces.keys():
            raise InputError(f"a sensor and a force are both named {name}. Rename one.")

    def check_heights(self) -> None:
        """Raise `InputError` if a channel needs a height over a keel that the vessel lacks."""
        for name, quantity, _ in self.readings:
            sensor = self.sensors[name]
            if sensor.above_keel is None or self.vessel.height_over_keel is not None:
                continue
            is_tilted = sensor.mount_roll is not None or sensor.mount_pitch is not None
            if is_tilted or quantity.startswith(("surge", "sway")):
                raise InputError(
                    f"{name} has above_keel, but this vessel has no KG. Give `down`, from the CG."
                )

    @property
    def described(self) -> dict[str, Parameter]:
        return self.vessel.described | sensor_descriptions(self.sensors)

    def given(self) -> dict[str, Array]:
        """The numbers of the vessel and of the sensors."""
        return self.vessel.given() | fields.numbers_in(self.sensors)

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some of those."""
        sensors = self.sensors
        for name in changes.keys() & sensor_descriptions(sensors).keys():
            sensors = fields.with_number(sensors, name, changes.pop(name))
        return type(self)(self.vessel.replace(**changes), sensors, self.readings)

    def small_change(self, name: str) -> float:
        """As a vessel's. For a sensor: a tenth of a radian of phase, in its time or its wave."""
        if name in self.vessel.described:
            return float(self.vessel.small_change(name))
        period = min(float(self.vessel.natural_period(m)) for m in self.vessel.oscillating_modes)
        omega = 2 * np.pi / period
        sizes = {"s": 0.1 / omega, "m": 0.1 * GRAVITY / omega**2, "rad": 0.1}
        return sizes.get(self.described[name].unit, abs(float(self.given()[name])) or 1.0)

    def _aboard(self, name: str) -> AbstractSensor:
        """A sensor that has a place stays there as the CG rises. One that has none is at the CG."""
        sensor, rise = self.sensors[name], self.vessel.rise
        if sensor.above_keel is not None:
            height = self.vessel.height_over_keel
            down = 0.0 if height is None else height - sensor.above_keel
            return fields.with_fields(sensor, down=down, above_keel=None)
        if rise is None or not sensor.has_place:
            return sensor
        return fields.with_fields(sensor, down=rise if sensor.down is None else sensor.down + rise)

    def in_time(
        self,
        waves: Waves,
        ts: Array,
        track: Track,
        initial: State,
        count: int,
        method: Blocks | Adaptive,
    ) -> tuple[Float[Array, "channel time"], Float[Array, "mode time"], Outcome]:
        """The channels and the wave loads at `ts`, and the run.

        A delay or a filter needs the motion between the samples, so the run is then at `count` even
        steps.
        """
        has_lag = any(sensor.has_lag for sensor in self.sensors.values())
        times = jnp.linspace(ts[0], ts[-1], count + 1) if has_lag else ts
        run = solve_voyage(Voyage(self.vessel, waves, track), times, initial, method)
        result = run.result
        channels = [self._aboard(x.sensor).in_time(x.quantity, result) for x in self.readings]
        series = jnp.array(channels + [result[f"{mode}_excitation"] for mode in result.modes])
        if has_lag:
            series = lagrange(series.T, (ts - ts[0]) / (ts[-1] - ts[0]) * count).T
        return series[: len(channels)], series[len(channels) :], run

    def in_frequency(self, omega: Float[Array, " n"]) -> Complex[Array, "n channel mode"]:
        """The channels per unit motion of each of the vessel's `spectral_modes`."""
        modes = self.vessel.spectral_modes
        rows = [
            self._aboard(x.sensor).in_frequency(x.quantity, modes, omega) for x in self.readings
        ]
        return jnp.stack(rows, axis=1)
