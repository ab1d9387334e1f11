"""A vessel, its sea and its track, with every number known by name."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from diffsea.base._jax.tracing import as_float, known, optional_float
from diffsea.base.errors import InputError, suggestion
from diffsea.base.state import State
from diffsea.solve.result import Result
from diffsea.solve.simulate import check_times, simulate
from diffsea.solve.voyage import Voyage
from diffsea.vessels.base import AbstractVessel
from diffsea.waves import sea as seas
from diffsea.waves.field import Waves
from diffsea.waves.sea import JonswapSea, RandomSea, Sea
from diffsea.waves.track import StraightTrack, Track

_TRACK_UNITS = {"north": "m", "east": "m", "heading": "rad", "speed": "m/s"}
_UNITS = seas.UNITS | _TRACK_UNITS | {"depth": "m"}
# The names that files use: the parameter in rad that each stands for, and its value at 0 degrees.
_IN_DEGREES = {
    "towards_deg": ("direction", 0.0),
    "from_deg": ("direction", math.pi),
    "phase_deg": ("phase", 0.0),
    "heading_deg": ("heading", 0.0),
}


def _split(name: str) -> tuple[str, str]:
    """A name, and the ending such as `_2` that numbers a later wave train."""
    stem, _, number = name.rpartition("_")
    return (stem, f"_{number}") if number.isdecimal() else (name, "")


def in_si(name: str) -> tuple[str, float, float]:
    """The parameter that a name stands for, and the factor and offset that lead to its value."""
    stem, ending = _split(name)
    if stem not in _IN_DEGREES:
        return name, 1.0, 0.0
    return _IN_DEGREES[stem][0] + ending, math.pi / 180, _IN_DEGREES[stem][1]


class Case(eqx.Module):
    """All that a simulation needs. `diffsea.load_case` reads one from a file.

    Args:
        vessel: The vessel.
        sea: A `Sea`, `Waves`, or a list of them. Only a `Sea` has a period that can be varied.
        ts: Output times in s, shape (time,).
        track: By default north from the origin, at rest or at its database's speed.
        initial: The state at the start. By default, rest.
        depth: In m. By default that of the `Waves`, or else deep water.
        start: When the run starts, in s, if that is before `ts[0]`.

    Its parameters are the vessel's and its forces'; the first wave train's, such as `hs`, `tp`,
    `direction` and `seed`; later trains', as `hs_2`; `depth`; and a straight track's `north`,
    `east`, `heading` and `speed`.
    `towards_deg`, `from_deg`, `phase_deg` and `heading_deg` take degrees.
    """

    vessel: AbstractVessel
    sea: tuple[Sea, ...]
    ts: Float[Array, " time"] | None
    track: Track
    initial: State | None
    depth: Float[Array, ""]
    start: Float[Array, ""] | None

    def __init__(
        self,
        vessel: AbstractVessel,
        sea: Sea | Waves | Sequence[Sea | Waves] | None = None,
        ts: Any = None,
        track: Track | None = None,
        initial: State | None = None,
        depth: ArrayLike | None = None,
        start: ArrayLike | None = None,
    ) -> None:
        trains = [sea] if isinstance(sea, Sea | Waves) else list(sea or ())
        depths = [train.depth for train in trains if isinstance(train, Waves)]
        self.vessel, self.ts, self.start = vessel, optional_float(ts), optional_float(start)
        self.sea = tuple(
            x if isinstance(x, Sea) else Sea.of(x) for x in trains if isinstance(x, Sea) or x.count
        )
        self.track, self.initial = track or Track.straight(speed=vessel.own_speed), initial
        self.depth = as_float((*depths, np.inf)[0] if depth is None else depth)

    @property
    def waves(self) -> Waves:
        """The components of all its wave trains."""
        return seas.sum_of(self.sea, self.depth)

    @property
    def run_times(self) -> Float[Array, " time"]:
        """The times in s to solve at: `ts`, after `start` if there is one."""
        if self.ts is None:
            raise InputError("a simulation needs a [time] table, with end and step in s.")
        return self.ts if self.start is None else jnp.append(self.start, self.ts)

    @property
    def duration(self) -> float:
        """The time in s that the outputs span."""
        return float(np.ptp(np.asarray(self.run_times)[self.start is not None :]))

    @property
    def voyage(self) -> Voyage:
        """What the equations of motion depend on."""
        return Voyage(self.vessel, self.waves, self.track)

    def check(self) -> None:
        """Raise `InputError` unless the case can be run."""
        check_times(self.run_times)
        if not self.track.covers(self.run_times[0], self.run_times[-1]):
            raise InputError("the output times must lie within the track's samples.")
        self.vessel.check_sea(self.waves)
        self.vessel.check_voyage(self.waves, self.track)

    def refined(self, components: int) -> Self:
        """The same case, with each spectrum drawn in at least this many components."""
        return eqx.tree_at(lambda c: c.sea, self, tuple(x.refined(components) for x in self.sea))

    def simulate(self, **options: Any) -> Result:
        """Run the case. The options are those of `diffsea.simulate`."""
        inputs = (self.vessel, self.waves, self.run_times, self.track, self.initial)
        return self.at_outputs(simulate(*inputs, **options))

    def at_outputs(self, result: Result) -> Result:
        """A result at `run_times`, cut to `ts`."""
        return result if self.start is None else result.rows(slice(1, None))

    def _trains(self) -> dict[str, Sea]:
        return {f"_{n}" * (n > 1): train for n, train in enumerate(self.sea, 1)}

    def parameters(self) -> dict[str, Array]:
        """Every number that the motions depend on, by name, in SI and radians."""
        values = {name: self.vessel.value(name) for name in self.vessel.independent()}
        for ending, train in self._trains().items():
            values |= {name + ending: value for name, value in train.parameters().items()}
        if self.sea and np.isfinite(depth if (depth := known(self.depth)) is not None else 1):
            values["depth"] = self.depth
        if isinstance(self.track, StraightTrack):
            values |= {name: getattr(self.track, name) for name in _TRACK_UNITS}
        return values

    def value(self, name: str) -> Array:
        """A parameter, in its `unit`: as given, or as it follows from the others."""
        self.check_name(name)
        name, factor, offset = in_si(name)
        if name in self.vessel.described:
            return self.vessel.value(name)
        (stem, ending), values = _split(name), self.parameters() | {"depth": self.depth}
        if name in values:
            return (values[name] - offset) / factor
        if isinstance(train := self._trains()[ending], JonswapSea) and stem != "spreading":
            return train.other_period()[stem]
        raise InputError(f"the case has no {name}. Give it.")

    def unit(self, name: str) -> str:
        """A parameter's unit."""
        if description := self.vessel.described.get(name):
            return description.unit
        return "deg" if _split(name)[0] in _IN_DEGREES else _UNITS[_split(name)[0]]

    def check_name(self, name: str) -> None:
        """Raise `InputError` unless `replace` takes this parameter."""
        names = [*self.vessel.described, "depth"]
        names += list(_TRACK_UNITS) * isinstance(self.track, StraightTrack)
        for ending, train in self._trains().items():
            names += [f.name + ending for f in dataclasses.fields(train) if f.name in seas.UNITS]
        if in_si(name)[0] in names:
            return
        if in_si(name)[0] in _TRACK_UNITS:
            raise InputError(f"{name} cannot be varied on a sampled track. Use a straight one.")
        raise InputError(f"the case has no parameter '{name}'. {suggestion(name, names)}")

    def replace(self, **changes: ArrayLike) -> Self:
        """A copy with other values, which may be traced.

        `seed` moves the seeds of later wave trains with it, unless they are given too.
        """
        values: dict[str, Any] = {}
        of_vessel = self.vessel.described
        for given, value in changes.items():
            if given not in of_vessel:
                self.check_name(given)
            name, factor, offset = in_si(given)
            if name in values:
                raise InputError(f"{given} and another stand for one thing, {name}. Keep one.")
            values[name] = value if name == given else factor * value + offset
        trains = []
        for ending, train in self._trains().items():
            own = {n: values[n + ending] for n in seas.UNITS if n + ending in values}
            if ending and "seed" in values and isinstance(train, RandomSea):
                moved = jnp.asarray(values["seed"] - self.parameters()["seed"]).astype(int)
                # A long stride keeps these seeds apart from the first train's.
                own.setdefault("seed", (train.seed + 1_000_003 * moved) % 2**62)
            trains.append(train.replace(**own) if own else train)
        vessel, track = self.vessel, self.track
        if own := {n: v for n, v in values.items() if n in of_vessel}:
            vessel = vessel.replace(**own)
        if values.keys() & _TRACK_UNITS.keys():
            track = Track.straight(**{n: values.get(n, getattr(track, n)) for n in _TRACK_UNITS})
        depth = values.get("depth", self.depth)
        return type(self)(vessel, trains, self.ts, track, self.initial, depth, self.start)
