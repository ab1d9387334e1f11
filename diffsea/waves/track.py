"""Where the vessel is and where it heads."""

import abc
from dataclasses import dataclass
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from diffsea.base._jax.interpolation import hermite
from diffsea.base._jax.namespace import namespace_of
from diffsea.base._jax.tracing import as_float, require, require_finite
from diffsea.base.errors import InputError


class Track(eqx.Module):
    """The horizontal path of the CG in m, and the heading in rad from north towards east."""

    @staticmethod
    def at_rest(north: ArrayLike = 0.0, east: ArrayLike = 0.0, heading: ArrayLike = 0.0) -> "Track":
        """Lying still at a position in m, with a heading in rad."""
        return Track.straight(north, east, heading)

    @staticmethod
    def straight(
        north: ArrayLike = 0.0,
        east: ArrayLike = 0.0,
        heading: ArrayLike = 0.0,
        speed: ArrayLike = 0.0,
    ) -> "Track":
        """A steady `speed` in m/s along `heading` in rad, through a position in m at t = 0."""
        require_finite(north=north, east=east, heading=heading, speed=speed)
        return StraightTrack(as_float(north), as_float(east), as_float(heading), as_float(speed))

    @staticmethod
    def from_samples(ts: Any, north: Any, east: Any, heading: Any) -> "Track":
        """A smooth path through samples: times in s, positions in m, headings in rad.

        Headings may wrap at north: between samples the vessel turns the short way round.
        """
        ts, north, east, heading = (as_float(x) for x in (ts, north, east, heading))
        if ts.ndim != 1 or len(ts) < 2 or {north.shape, east.shape, heading.shape} != {ts.shape}:
            raise InputError("a track needs north, east and heading at each of two or more times.")
        require_finite(north=north, east=east, heading=heading)
        require(ts, lambda t: np.diff(t) > 0, "the times of a track must increase.")
        return SampledTrack(ts, *_poses_and_rates(ts, north, east, heading))

    @abc.abstractmethod
    def pose(self, t: ArrayLike) -> Float[Array, "... 3"]:
        """North and east in m and heading in rad, at times in s."""

    @abc.abstractmethod
    def covers(self, start: ArrayLike, end: ArrayLike) -> Bool[Array, ""]:
        """Whether the track is known between two times in s."""

    @abc.abstractmethod
    def telling_times(self, start: Array, end: Array) -> Float[Array, " n"]:
        """A few times in s that between them show the track's headings, speeds and turns."""

    def velocity(self, t: ArrayLike) -> Float[Array, "... 3"]:
        """The rates of `pose`, in m/s and rad/s."""
        t = jnp.asarray(t, dtype=float)
        return jax.jvp(self.pose, (t,), (jnp.ones_like(t),))[1]


class StraightTrack(Track):
    """See `Track.straight`."""

    north: Float[Array, ""]
    east: Float[Array, ""]
    heading: Float[Array, ""]
    speed: Float[Array, ""]

    def pose(self, t: ArrayLike) -> Float[Array, "... 3"]:
        run, xp = self.speed * t, namespace_of(self.speed, t)
        north = self.north + run * xp.cos(self.heading)
        east = self.east + run * xp.sin(self.heading)
        return xp.stack([north, east, xp.broadcast_to(self.heading, run.shape)], axis=-1)

    def covers(self, start: ArrayLike, end: ArrayLike) -> Bool[Array, ""]:
        return jnp.array(True)

    def telling_times(self, start: Array, end: Array) -> Float[Array, " n"]:
        return start[None]


class SampledTrack(Track):
    """See `Track.from_samples`. Cubic between samples, and straight beyond the ends."""

    ts: Float[Array, " n"]
    poses: Float[Array, "n 3"]
    rates: Float[Array, "n 3"]

    def pose(self, t: ArrayLike) -> Float[Array, "... 3"]:
        xp = namespace_of(self.ts, t)
        t = xp.asarray(t)
        i = xp.clip(xp.searchsorted(self.ts, t) - 1, 0, len(self.ts) - 2)
        inside = xp.clip(t, self.ts[0], self.ts[-1])
        pose = hermite(self.ts, self.poses, self.rates, i, inside)
        end_rate = xp.where((t < self.ts[1])[..., None], self.rates[0], self.rates[-1])
        return pose + (t - inside)[..., None] * end_rate

    def covers(self, start: ArrayLike, end: ArrayLike) -> Bool[Array, ""]:
        slack = 1e-6 * (self.ts[-1] - self.ts[0])
        return (self.ts[0] - slack <= start) & (end <= self.ts[-1] + slack)

    def telling_times(self, start: Array, end: Array) -> Float[Array, " n"]:
        if len(self.ts) == 2:
            return start[None]
        during = (start <= self.ts) & (self.ts <= end)
        fastest = jnp.argmax(during * jnp.hypot(self.rates[:, 0], self.rates[:, 1]))
        sharpest = jnp.argmax(during * jnp.abs(self.rates[:, 2]))
        extremes = jnp.clip(self.ts[jnp.stack([fastest, sharpest])], start, end)
        return jnp.concatenate([jnp.linspace(start, end, 30), extremes])


@jax.jit
def _poses_and_rates(ts: Array, north: Array, east: Array, heading: Array) -> tuple[Array, Array]:
    """Rates are those of the parabola through each sample and its neighbours."""
    poses = jnp.stack([north, east, jnp.unwrap(heading)], axis=-1)
    dt = jnp.diff(ts)[:, None]
    chords = jnp.diff(poses, axis=0) / dt
    if len(ts) == 2:
        return poses, jnp.concatenate([chords, chords])
    inner = (chords[:-1] * dt[1:] + chords[1:] * dt[:-1]) / (dt[1:] + dt[:-1])
    first, last = 2 * chords[:1] - inner[:1], 2 * chords[-1:] - inner[-1:]
    return poses, jnp.concatenate([first, inner, last])


def poses_at(track: Track, ts: np.ndarray) -> np.ndarray:
    """`pose`, of a track that is not traced. Nothing is compiled for the number of times."""
    is_stock = type(track) in (StraightTrack, SampledTrack)
    return np.asarray((jax.device_get(track) if is_stock else track).pose(ts))


def usual_speed(track: Track) -> float:
    """The median speed in m/s."""
    if isinstance(track, SampledTrack):
        return float(np.median(np.hypot(*np.asarray(track.rates)[:, :2].T)))
    if isinstance(track, StraightTrack):
        return float(track.speed)
    return float(np.hypot(*np.asarray(track.velocity(0.0))[:2]))


@dataclass(frozen=True)
class Passage:
    """The mean heading in rad and speed ahead in m/s, and the range of each over twelve legs."""

    heading: float
    speed: float
    turn: float
    speed_change: float


def passage(track: Track, start: float, end: float) -> Passage:
    """How the vessel went between two times. Means over legs leave out its yawing in waves."""
    north, east, heading = poses_at(track, np.linspace(start, end, 12 * 37 + 1)).T
    headings = np.unwrap(heading)[:-1].reshape(12, -1).mean(axis=1)
    runs = np.diff((north + 1j * east)[::37]) * np.exp(-1j * headings)
    speeds = runs.real * 12 / (end - start)
    return Passage(
        float(headings.mean()), float(speeds.mean()), float(np.ptp(headings)), float(np.ptp(speeds))
    )
