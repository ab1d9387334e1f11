"""A hull's profile, plan and sections, with its bow marked."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from diffsea.hull import sections
from diffsea.hull.form import HullForm
from diffsea.hull.hydrostatics import hydrostatics
from diffsea.view import drawing
from diffsea.view.look import ALARM, FAINT, MEASURED, PREDICTED

_HULL, _WATER = "#dfe4e9", "#3d84b8"


def _mark_ends(axes: Axes) -> None:
    axes.set_title("stern", loc="left", color=FAINT)
    axes.set_title("BOW \N{RIGHTWARDS ARROW}", loc="right", color=ALARM, weight="bold")


def lines_picture(hull: HullForm, kg: float) -> drawing.Picture:
    """For a page."""
    with drawing.style():
        return drawing.picture(lines_plan(hull, kg), "The hull that was solved. Check its bow.")


def lines_plan(hull: HullForm, kg: float) -> Figure:
    """In the hull's own axes, with its waterline and its CG."""
    first, last = hull.skin[..., 0].min(), hull.skin[..., 0].max()
    stations = first + (last - first) * np.clip(np.linspace(0, 1, 81), 1e-4, 1 - 1e-4)
    cuts = {x: line for x in stations if len(line := sections.outline(hull.skin, x))}
    x, lines = np.array(list(cuts)), list(cuts.values())
    widest = np.array([line[:, 0].max() for line in lines])
    afloat = np.array([sections.parted(line, hull.draught)[0][-1, 0] for line in lines])
    with drawing.style():
        figure = Figure(figsize=(9, 4.2), layout="constrained")
        panels = figure.subplot_mosaic([["profile", "body"], ["plan", "body"]], width_ratios=[5, 2])
        profile, plan, body = panels["profile"], panels["plan"], panels["body"]
        keel, deck = np.array([(line[:, 1].min(), line[:, 1].max()) for line in lines]).T
        profile.fill_between(x, keel, deck, fc=_HULL, ec=MEASURED)
        profile.plot(hydrostatics(hull).lcb, kg, "o", color=PREDICTED, label="CG")
        plan.fill_between(x, -widest, widest, fc=_HULL, ec=MEASURED)
        plan.plot(x, afloat, x, -afloat, color=_WATER)
        for station, line in list(cuts.items())[::4]:
            side = 1 if station > (first + last) / 2 else -1
            body.plot(side * line[:, 0], line[:, 1], color=MEASURED, lw=0.6)
        for axes in (profile, body):
            axes.axhline(hull.draught, color=_WATER, label="waterline")
        profile.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)
        _mark_ends(profile)
        _mark_ends(plan)
        profile.set(ylabel="z [m]")
        plan.set(xlabel="x [m]", ylabel="y [m]")
        body.set(xlabel="y [m]", title="aft | forward")
        for axes in panels.values():
            axes.set_aspect("equal", "datalim")
    return figure
