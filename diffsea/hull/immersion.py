"""Exact integrals over what lies under a plane water surface."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from diffsea.base._jax.namespace import namespace_of
from diffsea.hull.mesh_files import Triangles
from diffsea.hull.skin import area_vectors


class Immersed(NamedTuple):
    """In the water's axes. `moments` are the volume's in x, y and z. `waterplane` holds the
    integrals of the products of 1, x and y."""

    volume: Any
    moments: Any
    waterplane: Any

    @property
    def centre(self) -> Any:
        """Of buoyancy."""
        return self.moments / self.volume

    @property
    def lcf(self) -> Any:
        """The centre of flotation's x."""
        return self.waterplane[0, 1] / self.waterplane[0, 0]

    @property
    def bmt(self) -> Any:
        return self.waterplane[2, 2] / self.volume

    @property
    def bml(self) -> Any:
        return (self.waterplane[1, 1] - self.waterplane[0, 0] * self.lcf**2) / self.volume


def _products(corners: Any) -> Any:
    """Each triangle's means of the products of 1, x, y and z."""
    xp = namespace_of(corners)
    points = xp.concatenate([xp.ones_like(corners[..., :1]), corners], axis=-1)
    points = xp.concatenate([points, points.sum(axis=1, keepdims=True)], axis=1)
    return (points.mT @ points).reshape(-1, 16) / 12


def tips(corners: Any, heights: Any) -> tuple[Any, Any]:
    """What the water cuts off each triangle at its odd corner: that tip's corners, and its share
    of the area. The share is negative for a dry tip, and zero for a triangle that is not cut."""
    xp, is_wet = namespace_of(heights), heights < 0
    count = is_wet.sum(axis=1, keepdims=True)
    odd = xp.argmax(is_wet == (count == 1), axis=1)
    rows, order = np.arange(len(corners))[:, None], (odd[:, None] + np.arange(3)) % 3
    corners, heights = xp.asarray(corners)[rows, order], heights[rows, order]
    is_cut = count % 3 > 0
    shares = heights[:, :1] / xp.where(is_cut, heights[:, :1] - heights[:, 1:], 1) * is_cut
    ends = corners[:, :1] + shares[..., None] * (corners[:, 1:] - corners[:, :1])
    signs = xp.where(count[:, 0] == 1, 1, -1)
    return xp.concatenate([corners[:, :1], ends], axis=1), signs * shares[:, 0] * shares[:, 1]


def wet_shares(triangles: Triangles, level: Any) -> Any:
    """Of each triangle's area, under a level surface at this height."""
    heights = triangles[..., 2] - level
    return ((heights < 0).sum(axis=1) >= 2) + tips(triangles, heights)[1]


class Solid:
    """A closed surface, with its normals outwards."""

    def __init__(self, triangles: Triangles) -> None:
        self.triangles, self.areas = triangles, area_vectors(triangles)
        self._corners = np.ascontiguousarray(triangles.swapaxes(0, 1))

    @cached_property
    def _products(self) -> np.ndarray:
        return _products(self.triangles)

    def immersed(self, axes: Any, origin: Any) -> Immersed:
        """The rows of `axes` are the water's x, y and z, and `origin` is a point on its surface.

        By Gauss's theorem, all follow from the wetted triangles' areas as seen from above.
        """
        xp, up = namespace_of(axes, origin), axes[2]
        heights = self._corners @ up - origin @ up
        count, seen = (heights < 0).sum(axis=0), self.areas @ up
        # A traced array has a fixed length, so JAX looks at every triangle.
        cut = np.flatnonzero(count % 3) if xp is np else slice(None)
        corners, shares = tips(self.triangles[cut], heights.T[cut])
        total = (seen * (count >= 2)) @ self._products + (seen[cut] * shares) @ _products(corners)
        move = xp.vstack([np.eye(4)[0], xp.column_stack([-axes @ origin, axes])])
        total = move @ total.reshape(4, 4) @ move.T
        return Immersed(total[0, 3], total[1:, 3] * np.array([1, 1, 0.5]), -total[:3, :3])

    def upright(self, draught: Any) -> Immersed:
        """On an even keel, about the point where the water's surface meets the z axis."""
        return self.immersed(np.eye(3), draught * np.eye(3)[2])
