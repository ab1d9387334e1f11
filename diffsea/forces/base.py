"""The seam between a force and everything that solves, fits or sweeps it."""

import abc
import functools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import jax
from jaxtyping import ArrayLike

from diffsea.base._jax.tracing import abstract
from diffsea.base.attachment import Attachment
from diffsea.base.conventions import QUANTITIES, SIX_MODES
from diffsea.base.errors import InputError, located, suggestion
from diffsea.base.now import Now
from diffsea.waves.field import Waves

_VISIBLE = ("time", "sea", *(name for name, (_, order) in QUANTITIES.items() if order < 2))


class AbstractForce(Attachment):
    """A load on the hull, besides the hull's own. Subclass it, and write `load` in JAX:

        class Fin(diffsea.AbstractForce):
            gain: float

            def load(self, now):
                return {"roll": -self.gain * now["roll_rate"]}

    Either vessel takes any number, as in `forces={"fin": Fin(gain=3e5)}`. Each field that holds
    one number is then a parameter, named as `fin.gain` is; `diffsea.number` gives it a unit.

    A force with states of its own names them in `states`, and gives their `state_rates`.
    """

    states: ClassVar[tuple[str, ...]] = ()

    @abc.abstractmethod
    def load(self, now: Now) -> Mapping[str, ArrayLike]:
        """The load in N or N m, by mode. Other modes get none."""

    def state_rates(self, now: Now) -> Mapping[str, ArrayLike]:
        """The rate of each of `states`."""
        return {}

    def added_inertia(self) -> Mapping[str, ArrayLike]:
        """A constant mass or inertia in kg or kg m^2, by mode: a force sees no accelerations."""
        return {}

    def on(self, vessel: Any) -> "AbstractForce":
        """The force that acts for it, where that depends on the vessel's own values."""
        return self

    def check(self, vessel: Any, speed: float) -> None:
        """Warn if it does not suit this vessel at this speed in m/s. The values are not traced."""

    def sea_reader(self, waves: Waves, heading: ArrayLike) -> Callable[..., Any] | None:
        """For a force that feels the waves: a `jax.tree_util.Partial` of each component's `a cos`
        and `a sin` at the track's position. It gives `now["sea"]`, which is None in a calm."""
        return None


@dataclass(frozen=True)
class Reach:
    """The names that a force reads, and the modes on which it puts a load or an inertia."""

    reads: tuple[str, ...]
    loads: tuple[str, ...]

    @property
    def is_damper(self) -> bool:
        """Whether it reads rates alone."""
        return bool(self.reads) and all(name.endswith("_rate") for name in self.reads)

    @property
    def felt(self) -> set[str]:
        """The modes whose motion it reads."""
        return {QUANTITIES[name][0] for name in self.reads if name in QUANTITIES}


def reach_of(force: AbstractForce) -> Reach:
    """Found by tracing the force once. Raises `InputError` for a name that means nothing."""
    return _traced_reach(*abstract(force))


@functools.lru_cache(maxsize=256)
def _traced_reach(structure: Any, shapes: tuple[jax.ShapeDtypeStruct, ...]) -> Reach:
    reads: dict[str, None] = {}

    def outputs(force: AbstractForce, value: jax.Array) -> list[dict[str, ArrayLike]]:
        visible = (*_VISIBLE, *force.states)
        if len(set(visible)) < len(visible) or isinstance(force.states, str):
            raise InputError('give each state a name of its own, as in states = ("angle",).')

        def look_up(name: str) -> Any:
            if name not in visible:
                raise InputError(f"a force cannot read '{name}'. {suggestion(name, visible)}")
            reads[name] = None
            return None if name == "sea" else value

        found = force.load(Now(look_up)), force.state_rates(Now(look_up)), force.added_inertia()
        if not all(isinstance(part, Mapping) for part in found):
            raise InputError('a force returns its values by name, as in {"roll": moment}.')
        if set(found[1]) != set(force.states):
            raise InputError(f"state_rates gives {list(found[1])}, but states is {force.states}.")
        return [dict(part) for part in found]

    force = jax.tree.unflatten(structure, shapes)
    loads, rates, inertias = jax.eval_shape(outputs, force, jax.ShapeDtypeStruct((), float))
    for name, value in (*loads.items(), *rates.items(), *inertias.items()):
        if value.shape:
            raise InputError(f"its value for {name} has the shape {value.shape}. Give one number.")
    for mode in (loads | inertias).keys() - set(SIX_MODES):
        raise InputError(f"there is no mode '{mode}' to load. {suggestion(mode, SIX_MODES)}")
    return Reach(tuple(reads), tuple(mode for mode in SIX_MODES if mode in loads | inertias))


def checked_forces(forces: Any, modes: Collection[str]) -> dict[str, AbstractForce]:
    """A vessel's forces by name, from modules or from a case's tables."""
    if not isinstance(forces, Mapping):
        raise InputError('each force needs a name, as in forces={"fin": Fin(gain=3e5)}.')
    found = {name: AbstractForce.checked(name, forces[name]) for name in sorted(forces, key=str)}
    for name, force in found.items():
        with located(name):
            reach = reach_of(force)
            lacking = reach.felt - set(modes)
            if lacking or not set(reach.loads) & set(modes):
                needed = " and ".join(sorted(lacking) or reach.loads) or "a mode to load"
                raise InputError(f"it needs {needed}, which the vessel lacks.")
    return found


def forces_moving(
    modes: Collection[str], forces: Mapping[str, AbstractForce]
) -> tuple[set[str], dict[str, AbstractForce]]:
    """The forces that load any of `modes`; and those modes, with the ones that the forces read."""
    acting = {n: force for n, force in forces.items() if set(reach_of(force).loads) & set(modes)}
    return set(modes).union(*(reach_of(force).felt for force in acting.values())), acting
