"""Hulls from formulas, tables of offsets and mesh files. `panels` counts both sides, roughly."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from diffsea.base import limits
from diffsea.base.errors import InputError
from diffsea.hull import sections
from diffsea.hull.form import HullForm, immersed_points
from diffsea.hull.hydrostatics import Hydrostatics, hydrostatics
from diffsea.hull.lines import faired, quadrilaterals, wigley_half_breadth
from diffsea.hull.mesh_files import capytaine_mesh
from diffsea.hydro.hull import Hull, Panels


def _strips(edge: Float[np.ndarray, "n 3"], count: int) -> np.ndarray:
    """A grid from the centreplane out to a line on the hull."""
    return np.stack([edge * [1, share, 1] for share in np.linspace(0, 1, count + 1)], axis=1)


def _from_sections(stations: Float[np.ndarray, "along around 3"]) -> Hull:
    """From stern to bow, each from the keel up to the waterline. Blunt ends are closed flat."""
    step = np.linalg.norm(np.diff(stations, axis=1), axis=-1).max()
    grids = [stations]
    for end in (stations[0, ::-1], stations[-1]):
        grids.append(_strips(end, max(round(end[:, 1].max() / step), 1)))
    corners = np.vstack([quadrilaterals(grid) for grid in grids])
    is_hull = np.abs(corners[..., 1:]).max(axis=1).min(axis=1) > 1e-9 * step
    half = Panels.through(corners[is_hull])

    rim = stations[:, -1]
    across = max(round(rim[:, 1].max() / np.diff(rim[:, 0]).max()), 1)
    return Hull(half, Panels.through(quadrilaterals(_strips(rim, across))))


def _divisions(panels: int, length: float, girth: float) -> tuple[int, int]:
    """Along the hull and round half its girth, for panels about twice as long as wide."""
    limits.refuse_past(limits.PANELS, panels, "panels", "Use fewer.")
    around = max(round(math.sqrt(panels * girth / length * 1.15)), 3)
    return max(2 * round(panels / 4 / around), 4), around


def _smooth_hull(
    half_breadth: Callable[[np.ndarray, np.ndarray], np.ndarray],
    length: float,
    draught: float,
    panels: int,
) -> Hull:
    """`half_breadth` takes stations from -1 aft to 1 forward and depths from 0 to 1, as a grid."""
    depths = np.cos(np.linspace(0, np.pi / 2, 201))

    def outlines(x: np.ndarray) -> np.ndarray:
        y = np.pad(half_breadth(x, depths), ((0, 0), (1, 0)))
        return y - 1j * draught * np.append(1, depths)

    def girths(lines: np.ndarray) -> np.ndarray:
        return np.abs(np.diff(lines, prepend=lines[:, :1])).cumsum(axis=1)

    along, around = _divisions(panels, length, girths(outlines(np.zeros(1)))[0, -1])
    stations, shares = np.linspace(-1, 1, along + 1), np.linspace(0, 1, around + 1)
    lines = outlines(stations)
    points = np.array(
        [np.interp(shares * s[-1], s, p) for s, p in zip(girths(lines), lines, strict=True)]
    )
    x = np.broadcast_to(length / 2 * stations[:, None], points.shape)
    return _from_sections(np.stack([x, np.real(points), np.imag(points).round(12)], axis=-1))


def wigley(number: int, panels: int = 640, length: float = 3.0) -> Hull:
    """Wigley I to IV of Journée's tests at Delft, which were 3 m long."""
    hull = _smooth_hull(wigley_half_breadth(number, length), length, length / 16, panels)
    return replace(hull, form=HullForm.wigley(number, length))


def box(length: float, breadth: float, draught: float, panels: int = 640) -> Hull:
    """A rectangular barge, in m."""
    girth = breadth / 2 + draught
    along, around = _divisions(
        round(panels / (1 + breadth * draught / length / girth)), length, girth
    )
    down = int(np.clip(round(around * draught / girth), 2, around - 1))
    y = np.append(np.linspace(0, breadth / 2, around - down + 1), np.full(down, breadth / 2))
    z = np.append(np.full(around - down, -draught), np.linspace(-draught, 0, down + 1))
    x = np.linspace(-length / 2, length / 2, along + 1)[:, None]
    hull = _from_sections(np.stack(np.broadcast_arrays(x, y, z), axis=-1))
    return replace(hull, form=HullForm.box(length, breadth, draught))


def from_offsets(
    stations: Float[np.ndarray, " station"],
    waterlines: Float[np.ndarray, " waterline"],
    half_breadths: Float[np.ndarray, "station waterline"],
    panels: int = 640,
) -> Hull:
    """From a table in m: stations rising towards the bow, and waterlines rising from the keel to
    at least 0, the water's surface."""
    middle, length, draught = np.mean(stations[[0, -1]]), float(np.ptp(stations)), -waterlines[0]

    table = faired(stations, waterlines, half_breadths)
    hull = _smooth_hull(
        lambda x, z: table(middle + length / 2 * x, -draught * z), length, draught, panels
    )
    offsets = stations - middle, waterlines + draught, half_breadths
    return replace(hull, form=HullForm.from_offsets(*offsets, draught=draught))


def from_form(form: HullForm, panels: int = 1000) -> Hull:
    """Fresh panels, on sections of any hull. They have its own volume, KB and BM."""
    wet = immersed_points(form.skin, form.draught)[:, 0]
    midship = sections.parted(form.midship_section, form.draught)[0]
    girth = float(np.linalg.norm(np.diff(midship, axis=0), axis=1).sum())
    along, around = _divisions(panels, float(np.ptp(wet)), girth)
    even = np.linspace(0, 1, along + 1)
    # Closer at the ends, where the shape changes fastest. The very ends would cut nothing.
    shares = np.clip(even - 0.4 * np.sin(2 * np.pi * even) / (2 * np.pi), 1e-5, 1 - 1e-5)
    grid = np.zeros((along + 1, around + 1, 3))
    for row, x in zip(grid, wet.min() + np.ptp(wet) * shares, strict=True):
        line = sections.parted(sections.outline(form.skin, x), form.draught)[0]
        row[:, 0], row[:, 1:] = x, sections.divided(line, around) - [0, form.draught]
    # A sliver that is left of a sharp stem would only spoil the equations.
    grid[..., 1] *= grid[..., 1] > 1e-3 * grid[..., 1].max()
    grid[..., 2] *= grid[..., 2] < -1e-3 * form.draught
    return replace(_matched(grid, hydrostatics(form)), form=form)


def _matched(grid: np.ndarray, wanted: Hydrostatics) -> Hull:
    """Flat panels cut the curves short. The half-breadths are eased out to make up for that."""
    from scipy.optimize import least_squares

    def eased(terms: np.ndarray) -> Hull:
        gain = np.polynomial.polynomial.polyval(grid[..., 2] / grid[..., 2].min(), terms)
        return _from_sections(grid + gain[..., None] * grid * [0, 1, 0])

    def misses(terms: np.ndarray) -> np.ndarray:
        hull = eased(terms)
        kb = wanted.draught + hull.buoyancy_centre[2]
        found = np.array([hull.volume / wanted.volume, hull.bm / wanted.bmt, kb / wanted.kb])
        return np.append(found - 1, 1e-3 * terms)

    if np.abs(misses(np.zeros(3))).max() > 0.15:
        raise InputError(
            "panels on this hull's sections would miss its volume or its BM by over 15%. Use more "
            "panels. It must be a monohull, with nothing inside it."
        )
    return eased(least_squares(misses, np.zeros(3), ftol=1e-6, max_nfev=8).x)


def from_mesh(path: Path, form: HullForm | None = None) -> Hull:
    """From a mesh in m, with x forward, y to port and z up from the water. `form` is that mesh's.

    A whole, closed mesh of up to `limits.PANELS` panels under water keeps them. Any other gets
    fresh ones.
    """
    form = form or HullForm.from_mesh(path)
    wet_triangles = 2 * np.sum(form.skin[..., 2].min(axis=1) < form.draught)
    if wet_triangles > 2 * limits.PANELS:
        return from_form(form)
    whole = capytaine_mesh(Path(path)).immersed_part()

    def panels(mesh: Any, is_lid: bool = False) -> Panels:
        mesh = mesh.clipped(origin=(0, 0, 0), normal=(0, -1, 0))
        corners = np.reshape(mesh.vertices[mesh.faces.astype(int)], (-1, 4, 3))
        extent = np.abs(corners[..., 1:]).max(axis=1) > 1e-7 * np.ptp(whole.vertices)
        return Panels.through(corners[extent[:, 0] & (extent[:, 1] | is_lid)])

    # Each of y and z gives the volume only if the panels are all there, and face the water.
    volumes = (whole.faces_areas @ (whole.faces_normals * whole.faces_centers))[1:]
    if whole.nb_faces > limits.PANELS or not np.allclose(volumes, form.volume, rtol=0.02):
        return from_form(form)
    lid = whole.generate_lid(z=0.0)
    if not lid.nb_faces:
        return Hull(panels(whole), Panels.through(np.zeros((0, 4, 3))), form)
    return Hull(panels(whole), panels(lid.with_normal_vector_going_down(inplace=False), True), form)
