"""What a simulation starts from, and what it returns."""

from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import equinox as eqx
import jax
from jaxtyping import Array, Bool, Float

from diffsea.conventions import HORIZONTAL_MODES, MODES
from diffsea.errors import InputError
from diffsea.tracing import as_float, require_finite

if TYPE_CHECKING:
    import pandas as pd

_PORTS = {
    "": "motion",
    "rate": "motion_rate",
    "acceleration": "motion_acceleration",
    "excitation": "excitation",
}


class State(eqx.Module):
    """Heave, roll and pitch (m, rad), their rates, and the filtered loads (N, N m).

    A six-mode vessel also has surge, sway and yaw as `horizontal`, their rates, and the states of
    its `memory`, which is blank if empty. Entries that a vessel lacks are ignored.
    """

    motion: Float[Array, " 3"]
    motion_rate: Float[Array, " 3"]
    excitation: Float[Array, " 3"]
    horizontal: Float[Array, " 3"]
    horizontal_rate: Float[Array, " 3"]
    memory: Float[Array, " memory"]

    def __init__(
        self,
        motion: Any = (0, 0, 0),
        motion_rate: Any = (0, 0, 0),
        excitation: Any = (0, 0, 0),
        horizontal: Any = (0, 0, 0),
        horizontal_rate: Any = (0, 0, 0),
        memory: Any = (),
    ) -> None:
        parts = [
            as_float(x) for x in (motion, motion_rate, excitation, horizontal, horizontal_rate)
        ]
        if {part.shape for part in parts} != {(3,)}:
            raise InputError(
                "each part of a state has three entries, such as heave, roll and pitch."
            )
        self.motion, self.motion_rate, self.excitation, self.horizontal, self.horizontal_rate = (
            parts
        )
        self.memory = as_float(memory)

    @staticmethod
    def from_array(values: Any) -> "State":
        """From the 3 motions, or those and the 3 rates, or all 9 states."""
        values = as_float(values)
        if values.size not in (3, 6, 9):
            raise InputError("an initial state has 3 motions, then 3 rates, then 3 loads.")
        require_finite(initial=values)
        return State(*values.reshape(-1, 3))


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
    and yaw are in `horizontal`, and move its position and heading off the track.

    `trusted` is False if the solve diverged, outran its track or took too long a step; without
    `throw=False`, that is an error instead.
    """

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

    def rows(self, index: int | slice) -> "Result":
        """The same run at some of its times, or at one."""
        cut = [f.name for f in fields(self) if f.name not in ("final", "trusted", "modes")]
        parts = {name: getattr(self, name) for name in cut}
        return replace(self, **jax.tree.map(lambda series: series[index], parts))

    def to_frame(self) -> "pd.DataFrame":
        """The outputs of one run as a table, under headers such as `roll [rad]`."""
        from diffsea.files.series import to_frame

        return to_frame({"": self})

    def __getitem__(self, name: str) -> Float[Array, " time"]:
        """One series by name, as `roll`, `roll_rate`, `roll_acceleration` or `roll_excitation`."""
        mode, _, port = name.partition("_")
        if mode not in self.modes or port not in _PORTS:
            raise KeyError(f"the vessel has no {name!r}; its modes are {', '.join(self.modes)}")
        holder, columns = (self, MODES) if mode in MODES else (self.horizontal, HORIZONTAL_MODES)
        return getattr(holder, _PORTS[port])[..., columns.index(mode)]
