"""The wave load on an even grid of times. It does not depend on the state."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from diffsea.base._jax.derivatives import stored
from diffsea.base._jax.interpolation import LAGRANGE_COEFFICIENTS, STENCIL
from diffsea.solve.turning import raw_loads
from diffsea.solve.voyage import Voyage
from diffsea.waves.phasor import cos_sin
from diffsea.waves.track import StraightTrack

# Rows at the start of a table that may still hold the filter's own start-up.
SETTLING_ROWS = 8
# Lagrange's weights on twelve rows for the value at their middle, from there outwards. A wave that
# turns by 0.5 rad a row is then out by 1e-8, and one that turns by 1 rad by 4e-5.
_HALF_WAY = np.array([320166, -76230, 22869, -5445, 847, -63]) / 524288


class Table(NamedTuple):
    """Loads at even times, and half way from each to the next.

    `quick_middles` may be out in waves that are too short to move the hull. They serve the steps,
    so that `middles` are only summed if the load itself is wanted.
    """

    nodes: Float[Array, "rows mode"]
    middles: Float[Array, "rows mode"]
    quick_middles: Float[Array, "rows mode"]


def merged(nodes: Array, middles: Array) -> Float[Array, "2*rows mode"]:
    """Both, in the order of time."""
    return jnp.stack([nodes, middles], axis=1).reshape(-1, nodes.shape[1])


def load_table(voyage: Voyage, start: Array, step: Array, rows: int) -> Table:
    """A smooth solution of the load filter, with nodes at the times `start + step * arange(rows)`.

    Any other solution differs from it by one decaying exponential.
    """
    if not voyage.waves.count:
        return Table(*jnp.zeros((3, rows, len(voyage.vessel.modes))))
    if not isinstance(voyage.track, StraightTrack):
        loads = _on_any_track(voyage, start, step / 2, 2 * rows)
        return Table(loads[::2], loads[1::2], loads[1::2])
    reach = len(_HALF_WAY)
    nodes, middles = _on_straight_track(voyage, start - reach * step, step, rows + 2 * reach)

    def shifted(by: int) -> Array:
        return nodes[reach + by : reach + by + rows]

    quick = sum(weight * (shifted(-i) + shifted(1 + i)) for i, weight in enumerate(_HALF_WAY))
    return Table(shifted(0), middles[reach:-reach], jnp.asarray(quick))


def _on_straight_track(voyage: Voyage, start: Array, step: Array, rows: int) -> list[Array]:
    """The nodes and the middles. Each component has one gain, so each is a product of two small
    phasor matrices.

    The rows fall into stretches. About a stretch's centre the load is an even part plus an odd
    part, so one half of it gives the other.
    """
    vessel, waves, track = voyage.vessel, voyage.waves, voyage.track
    north, east, heading = track.pose(start)
    encounter = waves.encounter_frequency(track.velocity(start)[:2])
    load = (waves.amplitude[:, None] * vessel.filtered_load(waves, heading, encounter)).T
    turn, phase = stored(jnp.stack([-encounter * step, waves.phase_at(north, east, start)]))
    gains = stored(jnp.stack([load.real, load.imag]))

    half = math.isqrt(rows * len(load) // 2) + 1
    centres = 2 * half * np.arange(math.ceil(rows / (2 * half))) + half - 0.5
    within = cos_sin((jnp.arange(half) + 0.5) * turn[:, None])
    angles = (phase + (centres[:, None] + shift) * turn for shift in (0, 0.5))
    return [_summed(gains, angle, within)[:rows] for angle in angles]


@jax.jit
def _summed(gains: Array, angles: Float[Array, "stretch component"], within: tuple) -> Array:
    (cos, sin), columns = cos_sin(angles), []
    for re, im in zip(*gains, strict=True):
        even, odd = (re * cos - im * sin) @ within[0], (re * sin + im * cos) @ within[1]
        columns.append(jnp.hstack([(even + odd)[:, ::-1], even - odd]))
    return jnp.stack(columns, axis=-1).reshape(-1, len(columns))


def _on_any_track(voyage: Voyage, start: Array, spacing: Array, rows: int) -> Array:
    """Sum the components at each time, then integrate the filter exactly over quintics."""
    tau, before, after = voyage.vessel.load_time_constant, 1 - STENCIL[0], STENCIL[-1] - 1
    raw = raw_loads(voyage, start - before * spacing, spacing, before + rows + after)
    if tau is None:
        return raw[before : before + rows]

    weights = _exponential_moments(spacing / tau) @ LAGRANGE_COEFFICIENTS
    gains = sum(weights[i] * raw[i : i + rows] for i in range(len(STENCIL)))
    decay = jnp.exp(-spacing / tau)

    def advance(load: Array, gain: Array) -> tuple[Array, Array]:
        return decay * load + gain, decay * load + gain

    return jax.lax.scan(advance, raw[before - 1], jnp.asarray(gains))[1]


def _exponential_moments(z: Float[Array, ""]) -> Float[Array, " 6"]:
    """`int_0^1 z exp(-z (1 - s)) s^k ds`: by parts where that is stable, else by quadrature."""
    large = jnp.maximum(z, 2.0)
    by_parts = [-jnp.expm1(-large)]
    for k in range(1, len(STENCIL)):
        by_parts.append(1 - k * by_parts[-1] / large)
    nodes, weights = np.polynomial.legendre.leggauss(10)
    s = (nodes + 1) / 2
    powers = np.vander(s, len(STENCIL), increasing=True)
    return jnp.where(z > 2, jnp.stack(by_parts), (weights / 2 * z * jnp.exp(z * (s - 1))) @ powers)
