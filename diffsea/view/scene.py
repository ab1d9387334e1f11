"""The animated 3D scene, as one page that needs no network."""

import math
from collections.abc import Mapping
from typing import Any

import equinox as eqx
import numpy as np
from plotly.offline import get_plotlyjs

from diffsea.base import limits
from diffsea.base.errors import InputError
from diffsea.files.fleet import run_fleet
from diffsea.solve.result import Result
from diffsea.studies.case import Case
from diffsea.view.charts import colour
from diffsea.view.hull_shape import prism
from diffsea.view.pages import render_page
from diffsea.waves.field import Waves

# Poses are stored this often in the shortest natural period, and joined by cubics.
_FRAMES_A_PERIOD = 12
_MOST_FRAMES, _MOST_COMPONENTS = 400_000, 1000


def scene_page(cases: Case | Mapping[str, Case], title: str = "") -> str:
    """The HTML of a page that plays these cases, by name, which must share a sea and a run."""
    cases = {"": cases} if isinstance(cases, Case) else cases
    first = next(iter(cases.values()))
    start, end = float(first.run_times[0]), float(first.run_times[-1])
    if not end > start:
        raise InputError("a view needs more than one output time.")
    vessels = [case.vessel for case in cases.values()]
    period = min(float(v.natural_period(m)) for v in vessels for m in v.oscillating_modes)
    frames = max(math.ceil((end - start) / period * _FRAMES_A_PERIOD) + 1, 200)
    limits.refuse_past(_MOST_FRAMES, frames * len(cases), "frames to draw", "Use a shorter run.")
    ts = np.linspace(start, end, frames)
    framed = {
        name: Case(case.vessel, case.sea, ts, case.track, case.initial, case.depth)
        for name, case in cases.items()
    }
    shapes = [prism(*map(float, vessel.outline())) for vessel in vessels]
    results = run_fleet(framed)
    waves, share = _strongest(first.waves)
    scene = {
        "start": start,
        "step": ts[1] - ts[0],
        "frames": frames,
        "waves": waves,
        "vessels": [
            _vessel(name, result, *shapes[v]) | {"colour": colour(v)}
            for v, (name, result) in enumerate(results.items())
        ],
    }
    values = {"scene": scene, "title": title, "share": share, "plotly": get_plotlyjs()}
    return render_page("diffsea.view", "scene.html.jinja", **values)


def _strongest(waves: Waves) -> tuple[dict[str, list[float]], float]:
    """The components to draw, and their share of the energy."""
    energy = np.asarray(waves.amplitude) ** 2
    kept = np.argsort(-energy)[:_MOST_COMPONENTS]
    north, east = eqx.filter_jit(Waves.wavenumber_along)(waves, 0.0)
    columns = {"amplitude": waves.amplitude, "omega": waves.omega, "phase": waves.phase}
    columns |= {"north": north, "east": east}
    share = float(energy[kept].sum() / energy.sum()) if energy.any() else 1.0
    return {name: np.asarray(x)[kept].tolist() for name, x in columns.items()}, share


def _vessel(name: str, result: Result, corners: np.ndarray, faces: np.ndarray) -> dict[str, Any]:
    """A mode that the vessel lacks is drawn at rest. Positions keep 1e-5 of the hull's length.

    One that capsizes stays as it last was.
    """
    length = np.ptp(corners[:, 0])
    frames = np.minimum(np.arange(len(result.ts)), np.isfinite(result.position[:, 0]).sum() - 1)
    position = np.nan_to_num(result.position)[frames].round(5 - math.floor(math.log10(length)))
    return {
        "name": name or "vessel",
        "length": length,
        "corners": corners.tolist(),
        "faces": faces.T.tolist(),
        "position": position.T.tolist(),
        "rotation": np.nan_to_num(result.rotation)[frames].round(6).T.tolist(),
    }
