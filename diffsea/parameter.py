"""The description of a vessel's parameter."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Parameter:
    """One number of a vessel.

    `froude` is the power of the length scale in its unit under Froude scaling, and `by_density`
    says that it also scales with the water's density. `modes` are those that it belongs to; a
    parameter of the whole hull has none. `is_damping` marks one that only takes energy out.
    """

    meaning: str
    unit: str
    sign: Literal["positive", "non-negative", "any"]
    froude: float = 0
    by_density: bool = False
    modes: tuple[str, ...] = ()
    default: float | None = None
    is_damping: bool = False
