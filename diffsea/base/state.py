"""What a simulation starts from, and where it ends."""

from collections.abc import Mapping
from typing import Any

import equinox as eqx
from jaxtyping import Array, Float

from diffsea.base._jax.tracing import as_float, require_finite
from diffsea.base.errors import InputError


class State(eqx.Module):
    """Heave, roll and pitch (m, rad), their rates, and the filtered loads (N, N m).

    A six-mode vessel also has surge, sway and yaw as `horizontal`, their rates, and the states of
    its `memory`, which is blank if empty. Entries that a vessel lacks are ignored.
    `forces` holds the forces' own states, by names such as `tank.angle`; one left out is zero.
    """

    motion: Float[Array, " 3"]
    motion_rate: Float[Array, " 3"]
    excitation: Float[Array, " 3"]
    horizontal: Float[Array, " 3"]
    horizontal_rate: Float[Array, " 3"]
    memory: Float[Array, " memory"]
    forces: dict[str, Float[Array, ""]]

    def __init__(
        self,
        motion: Any = (0, 0, 0),
        motion_rate: Any = (0, 0, 0),
        excitation: Any = (0, 0, 0),
        horizontal: Any = (0, 0, 0),
        horizontal_rate: Any = (0, 0, 0),
        memory: Any = (),
        forces: Mapping[str, Any] | None = None,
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
        self.forces = {name: as_float(value) for name, value in (forces or {}).items()}

    @staticmethod
    def from_array(values: Any) -> "State":
        """From the 3 motions, or those and the 3 rates, or all 9 states."""
        values = as_float(values)
        if values.size not in (3, 6, 9):
            raise InputError("an initial state has 3 motions, then 3 rates, then 3 loads.")
        require_finite(initial=values)
        return State(*values.reshape(-1, 3))
