"""What a simulation returns."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import TYPE_CHECKING, ClassVar

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, Bool, Float

from diffsea.base.conventions import HORIZONTAL_MODES, LOAD_UNITS, MODES, MOTION_UNITS
from diffsea.base.state import State

if TYPE_CHECKING:
    import pandas as pd

_PORTS = {
    "": "motion",
    "rate": "motion_rate",
    "acceleration": "motion_acceleration",
    "excitation": "excitation",
}


Column = tuple[str, str, np.ndarray]


def header(name: str, unit: str) -> str:
    """A column's, as `roll [rad]`."""
    return f"{name} [{unit}]" if unit else name


class Horizontal(eqx.Module):
    """A six-mode vessel's surge, sway and yaw, and the north, east and heading of its track."""

    motion: Float[Array, "time 3"]
    motion_rate: Float[Array, "time 3"]
    motion_acceleration: Float[Array, "time 3"]
    excitation: Float[Array, "time 3"]
    track: Float[Array, "time 3"]


class Result(eqx.Module):
    """A simulation's outputs at the times `ts`, in SI and radians.

    `motion`, `motion_rate`, `motion_acceleration` and `excitation` (the load as it acts on the
    hull) have the columns heave, roll and pitch. `position` is north, east and down; `rotation` is
    roll, pitch and heading. The columns of a mode that is not in `modes` hold NaN. `final` is the
    state at the last time, from which another run can go on. A six-mode vessel's surge, sway
    and yaw are in `horizontal`, and move its position and heading off the track. `forces` holds
    the forces' own states, by names such as `tank.angle`.

    `trusted` is False if the solve diverged, outran its track or took too long a step; without
    `throw=False`, that is an error instead.

    A vessel with a GZ curve has a `capsize_time`: when its heel passed 90 degrees, or else NaN. Its
    outputs are NaN from then on.
    """

    OF_THE_WHOLE_RUN: ClassVar = ("final", "trusted", "modes", "capsize_time")

    ts: Float[Array, " time"]
    motion: Float[Array, "time 3"]
    motion_rate: Float[Array, "time 3"]
    excitation: Float[Array, "time 3"]
    position: Float[Array, "time 3"]
    rotation: Float[Array, "time 3"]
    motion_acceleration: Float[Array, "time 3"]
    final: State
    trusted: Bool[Array, ""]
    modes: tuple[str, ...] = eqx.field(static=True)
    horizontal: Horizontal | None = None
    forces: dict[str, Float[Array, " time"]] = eqx.field(default_factory=dict)
    capsize_time: Float[Array, ""] | None = None

    def rows(self, index: int | slice) -> "Result":
        """The same run at some of its times, or at one."""
        cut = [f.name for f in fields(self) if f.name not in self.OF_THE_WHOLE_RUN]
        parts = {name: getattr(self, name) for name in cut}
        return replace(self, **jax.tree.map(lambda series: series[index], parts))

    def to_frame(self) -> "pd.DataFrame":
        """The outputs of one run as a table, under headers such as `roll [rad]`."""
        import pandas as pd

        return pd.DataFrame({header(name, unit): x for name, unit, x in self.columns()})

    def columns(self) -> Iterator[Column]:
        """The name, unit and values of the time and of each output."""
        yield "time", "s", np.asarray(self.ts)
        for ending, suffix in (("", ""), ("_rate", "/s"), ("_excitation", "")):
            units = LOAD_UNITS if ending == "_excitation" else MOTION_UNITS
            for mode in self.modes:
                yield mode + ending, units[mode] + suffix, np.asarray(self[mode + ending])
        # The track itself, without surge, sway and yaw, so that a fit can read it back.
        track = np.column_stack([self.position[:, :2], self.rotation[:, 2]])
        if self.horizontal:
            track = np.asarray(self.horizontal.track)
        yield from zip(("north", "east", "heading"), ("m", "m", "rad"), track.T, strict=True)
        yield from ((name, "", np.asarray(values)) for name, values in self.forces.items())

    def __getitem__(self, name: str) -> Float[Array, " time"]:
        """One series by name, as `roll`, `roll_rate`, `roll_acceleration`, `roll_excitation` or a
        force's state."""
        if name in self.forces:
            return self.forces[name]
        mode, _, port = name.partition("_")
        if mode not in self.modes or port not in _PORTS:
            raise KeyError(f"the vessel has no {name!r}; its modes are {', '.join(self.modes)}")
        holder, columns = (self, MODES) if mode in MODES else (self.horizontal, HORIZONTAL_MODES)
        return getattr(holder, _PORTS[port])[..., columns.index(mode)]
