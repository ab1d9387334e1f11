"""A hull's wetted surface in panels. Here y is to port and z is up."""

from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from diffsea.base.conventions import GRAVITY
from diffsea.base.errors import InputError
from diffsea.hull.form import HullForm
from diffsea.hull.immersion import Immersed, Solid


@dataclass(frozen=True)
class Panels:
    """Quadrilaterals that share their corners, in m. A triangle repeats its last corner."""

    vertices: Float[np.ndarray, "vertex 3"]
    faces: Int[np.ndarray, "panel 4"]

    @staticmethod
    def through(corners: Float[np.ndarray, "panel 4 3"]) -> "Panels":
        """With like corners joined, and without the panels that have no area."""
        size = np.ptp(corners) if corners.size else 1.0
        rounded = np.round(corners.reshape(-1, 3) / size, 7) + 0.0
        _, first, index = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
        distinct = [list(dict.fromkeys(face)) for face in index.reshape(-1, 4).tolist()]
        faces = np.array([(f + f[-1:])[:4] for f in distinct if len(f) > 2], int).reshape(-1, 4)
        every = Panels(corners.reshape(-1, 3)[first], faces)
        used, faces = np.unique(faces[every.areas > 1e-10 * size**2], return_inverse=True)
        return Panels(every.vertices[used], faces.reshape(-1, 4))

    def __add__(self, other: "Panels") -> "Panels":
        faces = np.vstack([self.faces, other.faces + len(self.vertices)])
        return Panels(np.vstack([self.vertices, other.vertices]), faces)

    def __len__(self) -> int:
        return len(self.faces)

    def mirrored(self) -> "Panels":
        """Across the centreplane, with their normals mirrored too."""
        is_triangle = self.faces[:, 2:3] == self.faces[:, 3:]
        faces = np.where(is_triangle, self.faces[:, [0, 2, 1, 1]], self.faces[:, [0, 3, 2, 1]])
        return Panels(self.vertices * [1, -1, 1], faces)

    @cached_property
    def both_sides(self) -> "Panels":
        """These, and then their mirror images."""
        return self + self.mirrored()

    @cached_property
    def mesh(self) -> Any:
        """What Capytaine's Green function reads of a mesh. Its own `Mesh` takes longer to work
        this out than the Green function does to use it."""
        areas = np.linalg.norm(self.triangle_areas, axis=-1).sum(axis=1)
        return SimpleNamespace(
            vertices=self.vertices,
            faces=self.faces,
            nb_faces=len(self),
            faces_centers=self.centres,
            faces_normals=self.normals,
            faces_areas=areas,
            faces_radiuses=np.linalg.norm(self.vertices[self.faces[:, 0]] - self.centres, axis=1),
            quadrature_points=(self.centres[:, None], areas[:, None]),
        )

    @cached_property
    def triangles(self) -> Float[np.ndarray, "panel 2 3 3"]:
        return self.vertices[self.faces[:, [[0, 1, 2], [0, 2, 3]]]]

    @cached_property
    def triangle_areas(self) -> Float[np.ndarray, "panel 2 3"]:
        """As vectors along the normals."""
        a, b, c = np.moveaxis(self.triangles, 2, 0)
        return np.cross(b - a, c - a) / 2

    @cached_property
    def areas(self) -> Float[np.ndarray, " panel"]:
        return np.linalg.norm(self.triangle_areas.sum(axis=1), axis=-1)

    @cached_property
    def normals(self) -> Float[np.ndarray, "panel 3"]:
        """Into the water."""
        return self.triangle_areas.sum(axis=1) / self.areas[:, None]

    @cached_property
    def centres(self) -> Float[np.ndarray, "panel 3"]:
        weights = np.linalg.norm(self.triangle_areas, axis=-1, keepdims=True)
        return np.sum(weights * self.triangles.mean(axis=2), axis=1) / weights.sum(axis=1)

    @cached_property
    def waterline(self) -> tuple[Int[np.ndarray, " edge"], Float[np.ndarray, "edge 2 3"]]:
        """The panel and the ends of each edge that lies on z = 0."""
        edges = np.stack([self.faces, np.roll(self.faces, -1, axis=1)], axis=-1)
        is_level = np.abs(self.vertices[edges, 2]).max(axis=-1) < 1e-6 * np.ptp(self.vertices)
        owners, sides = np.nonzero(is_level & (edges[..., 0] != edges[..., 1]))
        return owners, self.vertices[edges[owners, sides]]

    @cached_property
    def diagonals(self) -> Float[np.ndarray, " panel"]:
        corners = self.vertices[self.faces]
        return np.linalg.norm(corners[:, :, None] - corners[:, None], axis=-1).max(axis=(1, 2))


@dataclass(frozen=True)
class Hull:
    """The port half of a symmetric hull below z = 0, and a lid over its inside.

    `form` is the same hull up to its deck. Its baseline is the one that heights are over.
    """

    half: Panels
    lid: Panels
    form: HullForm | None = None

    def __post_init__(self) -> None:
        if not len(self.half) or not self.volume > 0:
            raise InputError(
                "the hull encloses no volume. It needs z up from the waterline, and its normals "
                "into the water."
            )

    @cached_property
    def immersed(self) -> Immersed:
        """The hydrostatics of both halves. Gauss's theorem needs no lid at z = 0."""
        return Solid(self.half.both_sides.triangles.reshape(-1, 3, 3)).upright(0.0)

    @property
    def volume(self) -> float:
        """In m^3."""
        return float(self.immersed.volume)

    @property
    def size(self) -> tuple[float, float, float]:
        """Length, breadth and draught in m."""
        x, y, z = self.half.vertices.T
        draught = self.form.draught if self.form else -float(z.min())
        return float(np.ptp(x)), 2 * float(y.max()), draught

    @property
    def buoyancy_centre(self) -> Float[np.ndarray, " 3"]:
        return self.immersed.centre * [1, 0, 1]

    @property
    def bm(self) -> float:
        """The transverse metacentre's height over the centre of buoyancy, in m."""
        return float(self.immersed.bmt)

    @property
    def km(self) -> float:
        """The transverse metacentre's height over the keel, in m."""
        return self.size[2] + self.buoyancy_centre[2] + self.bm

    def restoring(self, centre: np.ndarray, rho: float) -> Float[np.ndarray, "6 6"]:
        """About a CG that lies over the centre of buoyancy, in SI."""
        immersed, matrix = self.immersed, np.zeros((6, 6))
        area, lever = immersed.waterplane[0, 0], centre[0] - immersed.lcf
        bg = centre[2] - immersed.centre[2]
        matrix[2, 2] = area
        matrix[2, 4] = matrix[4, 2] = area * lever
        matrix[3, 3] = self.volume * (immersed.bmt - bg)
        matrix[4, 4] = self.volume * (immersed.bml - bg) + area * lever**2
        return rho * GRAVITY * matrix

    @property
    def shortest_wave(self) -> float:
        """The length in m of the shortest wave that the panels near the waterline resolve."""
        is_high = self.half.centres[:, 2] > -0.3 * self.size[2]
        return 4 * float(np.quantile(self.half.diagonals[is_high | ~is_high.any()], 0.8))
