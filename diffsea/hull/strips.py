"""The pressure of still water and of the incident waves, over the hull as it is wetted now.

The hull is cut into strips. Round each strip's outline the pressure is taken as linear between
points, and is integrated exactly up to where it vanishes. With Wheeler's stretching, the head at a
depth d below the mean level, under an elevation eta, is

    d + sum eta_j exp(-k_j (d + eta))

which is zero on the wave's own surface. Within a strip that sum is a polynomial in the place
across and in `d + eta`, so its cost does not grow with the number of points.

Unlike the rest of this folder, this is in the vessel's axes: y to starboard, and z down.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from jaxtyping import Float

from diffsea.base._jax.namespace import namespace_of
from diffsea.hull import sections
from diffsea.hull.form import HullForm

_STRIPS = 24
# Steps round one side, under and over the waterline.
_WET, _DRY = 12, 12
# A flat deck needs fewer: only the waves' pressure curves across it.
_DECK_DENSITY = 0.5
# The polynomial's terms across, and downwards.
ACROSS, DOWNWARDS = 5, 4
# Across, it is a least-squares fit, which leaves short waves out and does not alias them.
_Y, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_FIT_ACROSS = np.polynomial.polynomial.polyfit(_Y, np.eye(len(_Y)), ACROSS - 1, w=_WEIGHTS**0.5).T
# Downwards it passes through Chebyshev's points, of which the first is the surface.
_DEPTHS = (1 - np.cos(np.linspace(0, np.pi, DOWNWARDS))) / 2
_FIT_DOWNWARDS = np.linalg.inv(np.vander(_DEPTHS, increasing=True)).T


def _polynomial(coefficients: list[Any], x: Any) -> Any:
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


@dataclass(frozen=True, eq=False, repr=False)
class Strips:
    """In m, with x from the centre of buoyancy and z from the waterline. Each outline is closed.

    `reach` is how far across and down the polynomials go. Beyond that they are held.
    """

    x: Float[np.ndarray, " strip"]
    y: Float[np.ndarray, "point strip"]
    z: Float[np.ndarray, "point strip"]
    width: float
    reach: tuple[float, float]

    def __repr__(self) -> str:
        return f"Strips({self.x.sum()!r}, {np.abs(self.y).sum()!r}, {self.z.sum()!r})"

    @property
    def depths(self) -> np.ndarray:
        """Where `wave_shapes` needs the pressure, in m."""
        return self.reach[1] * _DEPTHS

    def wave_shapes(self, ahead: Any, across: Any, decay: Any) -> tuple[Any, Any]:
        """Each component's complex factor by strip, and its polynomial's terms.

        The first two are the wavenumbers along x and y. `decay` is the pressure at `depths` over
        that at the surface, by component.
        """
        xp = namespace_of(ahead, across, decay)
        mean_over_strip = xp.sinc(ahead * self.width / (2 * np.pi))
        along = xp.exp(1j * ahead[:, None] * self.x) * mean_over_strip[:, None]
        sideways = xp.exp(1j * across[:, None] * self.reach[0] * _Y) @ _FIT_ACROSS
        terms = (decay @ _FIT_DOWNWARDS)[:, :, None] * sideways[:, None, :]
        return along, terms.reshape(len(ahead), DOWNWARDS * ACROSS)

    def _placed(self, motion: Any, origin: Any) -> tuple[Any, Any]:
        """Each point's place across, and its depth under the mean level."""
        xp = namespace_of(motion, origin)
        heave, roll, pitch = (motion[..., i, None, None] for i in range(3))
        x, z, cos, sin = self.x - origin[0], self.z - origin[1], xp.cos(roll), xp.sin(roll)
        depth = origin[1] + heave + (self.y * sin + z * cos) * xp.cos(pitch) - x * xp.sin(pitch)
        return self.y * cos - z * sin, depth

    def heads(self, motion: Any, origin: Any, sea: Any = None) -> Any:
        """The pressure over rho g at each point, which is negative over the water.

        `motion` is heave, roll and pitch, about an `origin` at this x and z. `sea` holds the
        polynomials' terms by strip. Both may have leading axes.
        """
        xp, (y, depth) = namespace_of(motion, origin, sea), self._placed(motion, origin)
        if sea is None:
            return depth
        across = xp.clip(y / self.reach[0], -1, 1)
        terms = [sea[..., i, None, :] for i in range(DOWNWARDS * ACROSS)]
        by_depth = [
            _polynomial(terms[i : i + ACROSS], across) for i in range(0, len(terms), ACROSS)
        ]
        under = (depth + by_depth[0]) / self.reach[1]
        return depth + _polynomial(by_depth, xp.where(under > 0, xp.minimum(under, 1), 0))

    def loads(self, motion: Any, origin: Any, sea: Any = None) -> Any:
        """The heave force and the roll and pitch moments, over rho g, along a last axis."""
        return self.integrated(self.heads(motion, origin, sea), motion, origin)

    def integrated(self, heads: Any, motion: Any, origin: Any) -> Any:
        """The `loads` of these `heads`."""
        xp = namespace_of(heads, motion, origin)
        x, y, z = self.x - origin[0], self.y, self.z - origin[1]
        before, after = heads[..., :-1, :], heads[..., 1:, :]
        first, last = xp.where(before > 0, before, 0), xp.where(after > 0, after, 0)
        spread = 2 * (first + last) - before - after
        wet = (first + last) / xp.where(spread > 0, spread, 1)
        mean = wet * (first + last) / 2
        moment = xp.where(before > 0, 0, 1 - wet) * mean + wet**2 * (first + 2 * last) / 6

        dy, dz = np.diff(self.y, axis=0), np.diff(self.z, axis=0)
        heeling = mean * (y[:-1] * dy + z[:-1] * dz) + moment * (dy**2 + dz**2)
        across, up, heeling = xp.stack([mean * dz, mean * dy, heeling]).sum(axis=-2)
        roll, pitch = motion[..., 1:2], motion[..., 2:]
        down = (up * xp.cos(roll) - across * xp.sin(roll)) / xp.cos(pitch)
        return self.width * xp.stack([down, heeling, -x * down], axis=-2).sum(axis=-1)


def _graded(line: sections.Line, count: int, draught: float) -> sections.Line:
    """With the points closest at the waterline, where the flare sets GM's swing in waves."""
    heights = (line[1:, 1] + line[:-1, 1]) / 2
    density = 1 / (1 + np.abs(heights / draught - 1))
    outwards, upwards = np.diff(line, axis=0).T
    is_deck = -outwards > 3 * np.abs(upwards)
    return sections.divided(line, count, np.where(is_deck, _DECK_DENSITY, 1) * density)


@lru_cache(maxsize=8)
def strips_of(hull: HullForm) -> Strips:
    """Of equal width, over the whole length."""
    edges, width = np.linspace(
        hull.skin[..., 0].min(), hull.skin[..., 0].max(), _STRIPS + 1, retstep=True
    )
    stations, sides = edges[:-1] + width / 2, []
    for x in stations:
        wet, dry = sections.parted(sections.outline(hull.skin, x), hull.draught)
        wet, dry = _graded(wet, _WET, hull.draught), _graded(dry, _DRY, hull.draught)
        sides.append(np.vstack([wet, dry[1:]]))
    half_breadths, heights = np.transpose(sides)
    y = np.vstack([half_breadths[:0:-1], -half_breadths])
    z = hull.draught - np.vstack([heights[:0:-1], heights])
    volume, moments, _ = hull.solid.upright(hull.draught)
    reach = 1.15 * float(y.max()), 1.3 * float(max(z.max(), y.max()))
    return Strips(stations - moments[0] / volume, y, z, float(width), reach)
