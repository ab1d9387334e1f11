"""The incident wave's own load, and that of its diffraction. Here y is to port and z is up."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Complex, Float

from diffsea.base.conventions import GRAVITY
from diffsea.hydro.axes import MIRROR
from diffsea.hydro.hull import Panels

# Barycentric points that integrate a quadratic over a triangle exactly.
_POINTS = np.full((3, 3), 1 / 6) + np.eye(3) / 2


def wave_loads(
    half: Panels,
    centre: np.ndarray,
    wave: tuple[float, float, float],
    direction: Float[np.ndarray, " direction"],
    speed: float,
    operator: Callable[[np.ndarray], Complex[np.ndarray, "direction 6 panel"]],
) -> Complex[np.ndarray, "direction 6"]:
    """Over the density, per metre of elevation above `centre`.

    `wave` is the frequency, the wavenumber and the water's depth. `operator` gives the load per
    unit normal velocity on each panel, at signed encounter frequencies.
    """
    omega, k, depth = wave
    points = _POINTS @ half.triangles
    x, y, z = np.moveaxis(points - centre * [1, 1, 0], -1, 0)
    reflected = np.exp(-k * (z + 2 * depth))
    even, odd = ((np.exp(k * z) + s * reflected) / (1 + np.exp(-2 * k * depth)) for s in (1, -1))
    areas = np.broadcast_to(half.triangle_areas[:, :, None] / 3, points.shape)
    normals = np.concatenate([areas, np.cross(points - centre, areas)], axis=-1).reshape(-1, 6)

    loads, diffracting = 0, operator(omega - k * speed * np.cos(direction))
    for side in (1, -1):
        cos, sin = (f(side * direction)[:, None, None, None] for f in (np.cos, np.sin))
        phasor = np.exp(1j * k * (x * cos + y * sin))
        incident = -GRAVITY * (phasor * even).reshape(len(direction), -1) @ normals
        flow = 1j * even * (cos * areas[..., 0] + sin * areas[..., 1]) + odd * areas[..., 2]
        blocked = 1j * GRAVITY * k / omega * (phasor * flow).sum(axis=(2, 3)) / half.areas
        # The starboard side in these waves is the port side in their mirror image.
        both = incident + np.einsum("dmp,dp->dm", diffracting, blocked) / 2
        loads = loads + both * (MIRROR if side < 0 else 1)
    return np.asarray(loads)
