"""The load of each force whose arrays were fitted."""

import itertools

import numpy as np

from diffsea.base import LOAD_UNITS, MOTION_UNITS, QUANTITIES
from diffsea.view import PREDICTED, Chart, Panel, axis, band, curve, for_display, in_panels
from identification.summary import LearnedLoad, Summary


def _panel(load: LearnedLoad) -> Panel:
    mode, order = QUANTITIES[load.against]
    factor, unit = for_display(MOTION_UNITS[mode] + "/s" * order)
    values = factor * np.array(load.values)
    traces = [
        band(values, load.low, load.high, PREDICTED, name="95% band"),
        curve(values, load.load),
    ]
    across = axis(f"{load.against.replace('_', ' ')} [{unit}]")
    return Panel(traces, across, axis(f"{load.mode} load [{LOAD_UNITS[load.mode]}]"))


def learned_charts(summary: Summary) -> list[Chart]:
    """One for each force, with a panel for each motion and rate that it reads."""
    return [
        in_panels(
            [[_panel(load)] for load in loads],
            f"The learned load of {force}, as far as the records reach, with all else at rest. Its "
            "band includes whatever the hull's free parameters could take over.",
            220,
        )
        for force, loads in itertools.groupby(summary.learned_loads, lambda x: x.force)
    ]
