"""A sweep's heat maps and polars, against its limits."""

import math
from typing import Any

import matplotlib
import numpy as np
import xarray
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from diffsea.studies.case import in_si
from diffsea.studies.design import is_seed
from diffsea.view import drawing
from diffsea.view.look import ALARM, FAINT, MEASURED, for_display, labelled

_SHADES = matplotlib.colormaps["YlGnBu"](np.linspace(0, 0.62, 128))
_COLOURS = ListedColormap(_SHADES).with_extremes(bad=FAINT)
_VERDICTS = ListedColormap(["#e9a19b", "#f5dc8c", "#a9d8b8"]).with_extremes(bad=FAINT)
_CAPSIZES = ListedColormap(matplotlib.colormaps["Reds"](np.linspace(1, 0.35, 128)))
_MOST_PANELS, _MOST_DOTS = 12, 5000


def sweep_plots(sweep: xarray.Dataset) -> dict[str, Figure]:
    """By name, those of `heat_map`, `polar` and `samples` that the sweep's axes allow."""
    axes = [str(d) for d in sweep["status"].dims if sweep.sizes[d] > 1]
    plain = [d for d in axes if d != "sample" and not is_seed(d)]
    angles = [d for d in plain if in_si(d)[0] in ("heading", "direction")]
    figures = {}
    with drawing.style():
        if shown := plain[:2] or [d for d in axes if is_seed(d)][:1]:
            figures["heat_map"] = _heat_map(sweep, shown)
        radii = [d for d in plain if d not in angles and sweep[d].min() >= 0]
        if angles and radii:
            figures["polar"] = _polar(sweep, angles[0], "speed" if "speed" in radii else radii[0])
        if "sample" in axes:
            figures["samples"] = _samples(sweep)
    return figures


def _statistics(sweep: xarray.Dataset) -> list[str]:
    has_capsized = "capsize_time" in sweep and sweep["capsize_time"].notnull().any()
    hidden = ("status", "operable", *["capsize_time"] * (not has_capsized))
    shown = [n for n, x in sweep.data_vars.items() if "error_of" not in x.attrs and x.dtype != bool]
    return [str(name) for name in shown if name not in hidden][:_MOST_PANELS]


def _shown(values: xarray.DataArray) -> tuple[xarray.DataArray, str, float | None]:
    """The values as drawn, their label and their limit."""
    factor, unit = for_display(values.attrs.get("units", ""))
    label, limit = labelled(str(values.name), unit), values.attrs.get("limit")
    return factor * values, label.replace("$", r"\$"), limit and factor * limit


def _worst(values: xarray.DataArray, kept: list[str]) -> xarray.DataArray:
    """The mean over seeds, and the largest over the other axes that are not kept. Of capsizes, it
    is the earliest."""
    others = [str(d) for d in values.dims if d not in kept]
    if values.name == "capsize_time":
        return values.min(others).sortby(kept).transpose(*kept)
    values = values.mean([d for d in others if is_seed(d)], skipna=False)
    values = values.max([d for d in others if not is_seed(d)], skipna=False)
    return values.sortby(kept).transpose(*kept)


def _frame(
    sweep: xarray.Dataset, count: int, kept: list[str], height: float, **options: Any
) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(4.3 * columns, 6), 0.6 + height * rows), layout="constrained")
    others = [str(d) for d in sweep["status"].dims if d not in kept and sweep.sizes[d] > 1]
    notes = [f"mean over {d}" if is_seed(d) else f"worst over {d}" for d in others]
    notes += ["red marks what is over its limit"] * ("operable" in sweep)
    is_lost = "capsize_time" in _statistics(sweep)
    grey = "grey where a case has no value" + ", as after a capsize" * is_lost
    notes += [grey] * bool(sweep["status"].any())
    figure.supxlabel("; ".join(notes), fontsize=9, color=MEASURED)
    return figure, [figure.add_subplot(rows, columns, i + 1, **options) for i in range(count)]


def _map(
    panel: Axes, x: np.ndarray, y: np.ndarray, values: xarray.DataArray, limit: float | None
) -> Any:
    """A mesh of `values` by x and y, with a cross on each case, or a line, past the limit."""
    z, colours = values.to_numpy(), _CAPSIZES if values.name == "capsize_time" else _COLOURS
    mesh = panel.pcolormesh(x, y, z.T, cmap=colours, shading="nearest", rasterized=True)
    if limit and (z > limit).any():
        if z.size <= 1000:
            over = np.nonzero(z > limit)
            panel.plot(x[over[0]], y[over[1]], "x", color=ALARM, ms=3.5, scalex=False, scaley=False)
        elif (z <= limit).any():
            panel.contour(x, y, z.T, [limit], colors=ALARM)
    return mesh


def _bar(figure: Figure, panel: Axes, mesh: Any, limit: float | None) -> None:
    bar = figure.colorbar(mesh, ax=panel, shrink=0.8)
    if limit and mesh.norm.vmin <= limit <= mesh.norm.vmax:
        bar.ax.axhline(limit, color=ALARM, lw=2.5)


def _title(label: str, limit: float | None) -> str:
    return f"{label}, limit {limit:.3g}" if limit else label


def _heat_map(sweep: xarray.Dataset, kept: list[str]) -> Figure:
    names = _statistics(sweep)
    figure, panels = _frame(sweep, len(names), kept, 3.3)
    coordinates, labels, _ = zip(*(_shown(sweep[d].sortby(d)) for d in kept), strict=True)
    for name, panel in zip(names, panels, strict=True):
        values, label, limit = _shown(sweep[name])
        z = _worst(values, kept)
        panel.set(title=_title(label, limit), xlabel=labels[0])
        if len(kept) == 1:
            panel.plot(coordinates[0], z, ".-", color=MEASURED)
            if limit:
                panel.axhline(limit, color=ALARM)
        else:
            mesh = _map(panel, coordinates[0].to_numpy(), coordinates[1].to_numpy(), z, limit)
            _bar(figure, panel, mesh, limit)
            panel.set_ylabel(labels[1])
    return figure


def _polar(sweep: xarray.Dataset, angle: str, radius: str) -> Figure:
    """The angle is the compass heading, or the waves' bearing from the bow."""
    (parameter, factor, offset), kept = in_si(angle), [angle, radius]
    theta, rings = factor * np.sort(sweep[angle]) + offset, np.sort(sweep[radius])
    about = "Heading, with north up"
    if parameter == "direction":
        theta = theta + np.pi - math.radians(sweep.attrs.get("heading_deg", 0))
        about = "Where the waves come from, with the bow up"
    names = _statistics(sweep)
    figure, panels = _frame(sweep, len(names) + ("operable" in sweep), kept, 3.9, polar=True)
    figure.suptitle(f"{about}. The radius is {labelled(radius, sweep[radius].units)}")
    for name, panel in zip(names, panels, strict=False):
        values, label, limit = _shown(sweep[name])
        mesh = _map(panel, theta, rings, _worst(values, kept), limit)
        _bar(figure, panel, mesh, limit)
        panel.set_title(_title(label, limit))
    if "operable" in sweep:
        _operability(figure, panels[-1], sweep, kept, theta, rings)
    gaps = np.diff(rings)
    for panel in panels:
        polar: Any = panel
        polar.set(theta_zero_location="N", theta_direction=-1, rlabel_position=170, axisbelow=False)
        polar.grid(color=MEASURED, alpha=0.15)
        polar.set_rlim(rings[0] - gaps[0] / 2, rings[-1] + gaps[-1] / 2)
        polar.set_rticks(rings[:: math.ceil(len(rings) / 5)])
    return figure


def _operability(
    figure: Figure,
    panel: Axes,
    sweep: xarray.Dataset,
    kept: list[str],
    theta: np.ndarray,
    rings: np.ndarray,
) -> None:
    """Whether all limits are met; with an `hs` axis, the highest sea up to which they are."""
    by_height = sweep.sizes.get("hs", 1) > 1 and "hs" not in kept
    kept = kept + ["hs"] * by_height
    limited = [values for values in sweep.data_vars.values() if "limit" in values.attrs]
    use = np.max([_worst(values, kept) / values.attrs["limit"] for values in limited], axis=0)
    if by_height:
        count = np.cumprod(use <= 1, axis=-1).sum(axis=-1)
        highest = np.append(0, np.sort(sweep["hs"]))[count]
        colours = {"cmap": "RdYlGn", "vmin": 0, "vmax": float(sweep["hs"].max())}
        _bar(figure, panel, panel.pcolormesh(theta, rings, highest.T, **colours), None)
        panel.set_title("highest swept hs [m] within all limits")
        return
    # Where the worst case's mean over seeds is within two of its sampling errors of a limit.
    seeds = math.prod(size for name, size in sweep.sizes.items() if is_seed(str(name)))
    errors = [sweep.get(f"{x.name}_error", 0 * x) * 2 / seeds**0.5 for x in limited]
    least, most = (
        np.max(
            [
                _worst(x + side * e, kept) / x.attrs["limit"]
                for x, e in zip(limited, errors, strict=True)
            ],
            axis=0,
        )
        for side in (-1, 1)
    )
    verdict = np.where(np.isnan(use), np.nan, np.select([most <= 1, least > 1], [1, 0], 0.5))
    panel.pcolormesh(theta, rings, verdict.T, cmap=_VERDICTS, vmin=0, vmax=1)
    keys = [
        Patch(color=_VERDICTS(i), label=word)
        for i, word in enumerate(("no", "too near to tell", "yes"))
    ]
    panel.legend(handles=keys, loc="lower left", bbox_to_anchor=(1, 0))
    panel.set_title("within all limits")


def _samples(sweep: xarray.Dataset) -> Figure:
    sweep = sweep.isel(sample=slice(_MOST_DOTS))
    parameters = [str(n) for n, c in sweep.coords.items() if c.dims == ("sample",)][:_MOST_PANELS]
    names = _statistics(sweep)
    size = (max(2.4 * len(parameters), 6), 0.6 + 2.2 * len(names))
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots(len(names), len(parameters), sharex="col", sharey="row", squeeze=False)
    for name, row in zip(names, axes, strict=True):
        values, label, limit = _shown(sweep[name])
        row[0].set_ylabel(label)
        worst = _worst(values.assign_coords(sample=range(sweep.sizes["sample"])), ["sample"])
        for parameter, panel in zip(parameters, row, strict=True):
            x, x_label, _ = _shown(sweep[parameter])
            panel.plot(x, worst, ".", color=MEASURED, ms=2.5, alpha=0.6)
            if limit:
                panel.axhline(limit, color=ALARM)
            if name == names[-1]:
                panel.set_xlabel(x_label)
    return figure
