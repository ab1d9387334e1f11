"""A vessel's equations of motion: its hull's, with its forces."""

from collections.abc import Callable, Mapping
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from diffsea.base import fields
from diffsea.base.now import Now
from diffsea.base.restoring import CAPSIZED
from diffsea.forces.base import AbstractForce, reach_of
from diffsea.vessels.dynamics import Dynamics, HullRates, Parts
from diffsea.waves.field import Waves
from diffsea.waves.phasor import cos_sin

# A capsized vessel is held a little further over, so that a run's outputs show when it passed.
HELD = 1.1 * CAPSIZED


def state_names(forces: Mapping[str, AbstractForce]) -> list[str]:
    """The forces' own states, as `tank.angle`, in the order of the state vector."""
    return [f"{name}.{state}" for name in sorted(forces) for state in forces[name].states]


class _Seaway(eqx.Module):
    """The waves as the forces feel them. `pose` gives north, east and heading at a time.

    `readers` are the forces' own, where the heading is steady and they can be made beforehand.
    """

    waves: Waves
    wavenumbers: tuple[Array, Array]
    pose: Callable[[Any], Any]
    readers: dict[str, Any] | None

    def felt_by(self, name: str, force: AbstractForce, t: ArrayLike) -> Any:
        (north, east, heading), waves = self.pose(t), self.waves
        reader = self.readers[name] if self.readers else force.sea_reader(waves, heading)
        cos, sin = cos_sin(
            self.wavenumbers[0] * north + self.wavenumbers[1] * east - waves.omega * t + waves.phase
        )
        return reader and reader(waves.amplitude * cos, waves.amplitude * sin)


class Equations(eqx.Module):
    """The rate of a vessel's state, given the time and the wave load.

    As a vector, the state is the motions, their rates, any memory, and the forces' own states.
    Until they are `feeling` a sea, its forces are in calm water.
    """

    hull: Dynamics
    hull_rates: HullRates
    forces: dict[str, AbstractForce]
    modes: tuple[str, ...] = eqx.field(static=True)
    can_capsize: bool = eqx.field(static=True)
    seaway: _Seaway | None

    def __init__(
        self,
        hull: Dynamics,
        forces: Mapping[str, AbstractForce],
        modes: tuple[str, ...],
        can_capsize: bool = False,
    ) -> None:
        self.can_capsize, self.seaway = can_capsize, None
        self.forces, self.modes = dict(forces), modes
        if inertias := [added for force in forces.values() if (added := force.added_inertia())]:
            hull = hull.with_inertia(self._summed(inertias))
        self.hull, self.hull_rates = hull, hull.rates()

    def feeling(self, waves: Waves, pose: Callable, heading: Array | None = None) -> "Equations":
        """In these waves, at the `pose` of each time. `heading` is given where it is steady."""
        if not (self.feels_waves and waves.count):
            return self
        readers = None
        if heading is not None:
            readers = {
                name: force.sea_reader(waves, heading) for name, force in self._feeling.items()
            }
        return fields.with_fields(
            self, seaway=_Seaway(waves, waves.wavenumber_along(0.0), pose, readers)
        )

    @property
    def size(self) -> int:
        """The number of states."""
        return self.hull.size + len(state_names(self.forces))

    @property
    def reads_time(self) -> bool:
        """Whether a force depends on the time itself."""
        return any("time" in reach_of(force).reads for force in self.forces.values())

    @property
    def feels_waves(self) -> bool:
        """Whether a force depends on the sea itself."""
        return bool(self._feeling)

    @property
    def _feeling(self) -> dict[str, AbstractForce]:
        return {name: x for name, x in self.forces.items() if "sea" in reach_of(x).reads}

    def split(self, state: Float[Array, " state"]) -> Parts:
        """The parts at the start of a state."""
        own = state[self.hull.size : self.size]
        return self.hull.split(state)._replace(own=own if len(own) else None)

    def _summed(self, by_mode: list[Mapping[str, ArrayLike]]) -> Float[Array, " mode"]:
        total = jnp.zeros(len(self.modes))
        for values in by_mode:
            for mode in self.modes:
                if mode in values:
                    total += jnp.where(jnp.array([m == mode for m in self.modes]), values[mode], 0)
        return total

    def sea_at(self, t: ArrayLike) -> dict[str, Any]:
        """What each force that feels the waves makes of them at this time."""
        if self.seaway is None:
            return {}
        return {n: self.seaway.felt_by(n, x, t) for n, x in self._feeling.items()}

    def applied(
        self, t: ArrayLike, y: Parts, sea: dict | None = None
    ) -> tuple[Array, Array | None]:
        """The load of the vessel's `forces`, and the rates of their states. `sea` is `sea_at(t)`,
        where that is already known."""
        sea = self.sea_at(t) if sea is None else sea
        seen: dict[str, Any] = {"time": jnp.asarray(t)}
        for i, mode in enumerate(self.modes):
            seen |= {mode: y.motion[i], f"{mode}_rate": y.rate[i]}
        loads, rates, own = [], [], iter(() if y.own is None else y.own)
        for name, force in sorted(self.forces.items()):
            seen["sea"] = sea.get(name)
            now = Now((seen | {state: next(own) for state in force.states}).__getitem__)
            loads.append(force.load(now))
            changes = force.state_rates(now)
            rates += [changes[state] for state in force.states]
        return self._summed(loads), jnp.array(rates, float) if rates else None

    def __call__(
        self, t: ArrayLike, y: Parts, wave_load: Float[Array, " mode"], sea: dict | None = None
    ) -> Parts:
        if not self.forces:
            return self.hull_rates(y, wave_load)
        load, own_rates = self.applied(t, y, sea)
        rates = self.hull_rates(y, wave_load + load)._replace(own=own_rates)
        if not self.can_capsize:
            return rates
        is_over = jnp.abs(y.motion[self.modes.index("roll")]) > HELD
        return jax.tree.map(lambda rate: jnp.where(is_over, 0, rate), rates)

    def system(self) -> Float[Array, "state state"]:
        """The matrix of the equations, linearised at rest."""

        def rates(state: Array) -> Array:
            return self(0.0, self.split(state), jnp.zeros(len(self.modes))).flat()

        return jnp.nan_to_num(jax.jacfwd(rates)(jnp.zeros(self.size)))

    @jax.jit
    def state_sizes(self, motion: Array, rate: Array) -> Float[Array, " own"]:
        """Roughly how far the forces' states swing as the modes do with these amplitudes; or 1."""
        count, omega = self.size - self.hull.size, jnp.mean(rate / motion)

        def driven(own: Array, _: None) -> tuple[Array, None]:
            own_rates = self.applied(0.0, Parts(motion, rate, own=own))[1]
            return jnp.where(own == 0, jnp.abs(own_rates) / omega, own), None  # pyright: ignore

        # Each pass reaches the states that the last pass's states drive.
        sizes = jax.lax.scan(driven, jnp.zeros(count), length=count)[0]
        return jnp.where(sizes > 0, sizes, 1)
