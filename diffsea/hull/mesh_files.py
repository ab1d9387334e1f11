"""The triangles of a mesh file, as they stand in it."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from diffsea.base import limits
from diffsea.base.errors import InputError, import_extra
from diffsea.base.reading import read_bytes, read_text

Triangles = Float[np.ndarray, "triangle 3 3"]
_OF_CAD = (".stl", ".obj", ".ply", ".off")


def halved(quadrilaterals: Float[np.ndarray, "panel 4 3"]) -> Triangles:
    """Two triangles for each."""
    return quadrilaterals[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)


def capytaine_mesh(path: Path) -> Any:
    """As Capytaine reads it, with all its mirror images."""
    # Capytaine would take this ending for Tecplot's.
    kind = "nemoh" if path.suffix.lower() == ".dat" else None
    return import_extra("capytaine", "hydro").load_mesh(path, kind).merged()


def _gdf(path: Path) -> Triangles:
    """WAMIT's low-order file. Its flag for symmetry in y says only what the panels show."""
    _, _, symmetry, count, *rest = read_text(path, limits.MESH_BYTES).split("\n")
    numbers = " ".join(rest).replace(",", " ").upper().replace("D", "E").split()
    triangles = halved(np.array(numbers[: 12 * int(count.split()[0])], float).reshape(-1, 4, 3))
    if int(symmetry.split()[0]):
        return np.vstack([triangles, triangles[:, ::-1] * [-1, 1, 1]])
    return triangles


def _triangles(path: Path, data: bytes) -> Triangles:
    ending = path.suffix.lower()
    if ending in _OF_CAD:
        import trimesh

        return np.array(trimesh.load_mesh(io.BytesIO(data), ending[1:], process=False).triangles)
    if ending == ".gdf":
        return _gdf(path)
    mesh = capytaine_mesh(path)
    return halved(mesh.vertices[mesh.faces.astype(int)])


def read_triangles(path: Path) -> Triangles:
    """From STL, OBJ, PLY, OFF or GDF; or with the `hydro` extra, any mesh that Capytaine reads."""
    data = read_bytes(path, limits.MESH_BYTES)
    advice = "Export the hull as STL."
    try:
        triangles = _triangles(path, data)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"this cannot be read as a mesh ({error!s:.120}). {advice}") from None
    limits.refuse_past(limits.TRIANGLES, len(triangles), "triangles", "Export a coarser mesh.")
    if (
        not len(triangles)
        or not np.isfinite(triangles).all()
        or not np.ptp(triangles, (0, 1)).all()
    ):
        raise InputError(f"it holds no surface, or is cut short. {advice}")
    return triangles
