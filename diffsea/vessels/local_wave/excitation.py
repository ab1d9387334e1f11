"""The load that one wave component puts on the local-wave vessel."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Complex, Float

from diffsea.base._jax.derivatives import stored
from diffsea.base.conventions import GRAVITY
from diffsea.vessels.local_wave import waterplane
from diffsea.vessels.local_wave.hull import Hull
from diffsea.vessels.local_wave.parameters import ROLL_MOMENT, moving_with
from diffsea.waves.dispersion import pressure_decay
from diffsea.waves.field import Waves
from diffsea.waves.phasor import phasor


def _surface(vessel: Hull, waves: Waves, heading: ArrayLike) -> tuple[Array, ...]:
    """Height and slopes at the centre of flotation, per metre of elevation at the CG."""
    kx, ky = stored(jnp.stack(waves.wavenumber_along(heading)))
    plane = waterplane.mean_and_slopes(
        vessel.sample_level, kx, ky, vessel.value("length"), vessel.value("breadth")
    )
    mean, along, across = stored(jnp.stack(plane))
    shift = 1.0 if vessel.lcf is None else phasor(kx * vessel.lcf)
    return (mean + 0j) * shift, 1j * along * shift, 1j * across * shift


def _felt_slope(vessel: Hull, waves: Waves, heading: ArrayLike) -> Array:
    """The slope to starboard, over the part of the hull that takes the roll moment, and late."""
    kx, ky = waves.wavenumber_along(heading)
    centre, span, lag = map(vessel.value, ROLL_MOMENT)
    length, breadth = span * vessel.value("length"), vessel.value("breadth")
    across = waterplane.mean_and_slopes(vessel.sample_level, kx, ky, length, breadth)[2]
    phase = kx * (vessel.value("lcf") + centre) + lag * waves.wavenumber * breadth
    return 1j * across * phasor(phase)


def buoyancy(vessel: Hull, waves: Waves, heading: ArrayLike) -> Complex[Array, "component mode"]:
    """The hydrostatic load of the elevation over the waterplane."""
    mean, along, across = _surface(vessel, waves, heading)
    length, breadth, lcf = (vessel.value(name) for name in ("length", "breadth", "lcf"))
    loads = {
        "heave": -mean,
        "roll": -across * breadth**2 / 12,
        "pitch": along * length**2 / 12 + lcf * mean,
    }
    return vessel.heave_stiffness * jnp.stack([loads[mode] for mode in vessel.modes], axis=-1)


def relative_motion(
    vessel: Hull, waves: Waves, heading: ArrayLike
) -> Complex[Array, "component mode"]:
    """The load that would make the hull follow a raft on the surface, decayed with depth."""
    mean, along, across = _surface(vessel, waves, heading)
    if vessel.given().keys() & set(ROLL_MOMENT):
        across = _felt_slope(vessel, waves, heading)
    raft = {"heave": vessel.value("lcf") * along - mean, "roll": -across, "pitch": along}
    k, omega = waves.wavenumber, waves.omega
    a, b, c = vessel.added_mass_matrix, vessel.damping_matrix, vessel.stiffness_matrix

    def load(i: int, mode: str) -> Array:
        if mode == "roll":
            kb = k * vessel.value("breadth")
            bend = vessel.value("roll_slope_linear") + kb * vessel.value("roll_slope_quadratic")
            return vessel.value("roll_slope_factor") * (1 + kb * bend) * c[i, i] * raft[mode]
        terms = [
            (c[i, j] - omega**2 * a[i, j] - 1j * omega * b[i, j]) * raft[other]
            for j, other in enumerate(vessel.modes)
            if other in moving_with([mode], vessel.given())
        ]
        return sum(terms[1:], terms[0])

    decay = pressure_decay(k, vessel.value("excitation_depth"), waves.depth)
    return jnp.stack([decay * load(i, mode) for i, mode in enumerate(vessel.modes)], axis=-1)


def sampled_buoyancy(
    vessel: Hull,
    level: int,
    waves: Waves,
    t: ArrayLike,
    place: tuple[ArrayLike, ArrayLike, ArrayLike],
) -> Float[Array, " mode"]:
    """`buoyancy` in the time domain, summed point by point at a north, east and heading."""
    north, east, heading = place
    points = waterplane.sample_points(level)
    x = vessel.value("lcf") + vessel.value("length") * points[:, 0]
    y = vessel.value("breadth") * points[:, 1]
    cos, sin = jnp.cos(heading), jnp.sin(heading)
    eta = waves.elevation(north + x * cos - y * sin, east + x * sin + y * cos, t)
    lift = vessel.value("rho") * GRAVITY * vessel.value("waterplane_area") / len(points) * eta
    loads = {"heave": -jnp.sum(lift), "roll": -jnp.sum(lift * y), "pitch": jnp.sum(lift * x)}
    return jnp.stack([loads[mode] for mode in vessel.modes])
