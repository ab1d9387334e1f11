"""What the report's figures have in common. No figure holds any of the user's text."""

import base64
import io
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from identification.records.measurement import Measurement

MEASURED, PREDICTED, FAINT, ALARM = "#22303c", "#e0691f", "#8c99a5", "#b3261e"
_WIDTH = 9.0
_MOST_POINTS = 6000
_STYLE: Any = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6eaee",
    "legend.frameon": False,
    "lines.linewidth": 0.9,
    "svg.hashsalt": "diffsea",
}


@dataclass(frozen=True)
class Picture:
    """An SVG image as a data URL, and its caption."""

    url: str
    caption: str


def style() -> AbstractContextManager[None]:
    """Figures are drawn inside this."""
    return matplotlib.rc_context(_STYLE)


def picture(figure: Figure, caption: str) -> Picture:
    """The figure, ready for a page."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    data = base64.b64encode(buffer.getvalue()).decode()
    return Picture(f"data:image/svg+xml;base64,{data}", caption)


def panels(rows: int, ratios: list[float], height: float) -> tuple[Figure, np.ndarray]:
    """A figure of the page's width, and its axes by row and column."""
    figure = Figure(figsize=(_WIDTH, 0.6 + height * rows), layout="constrained")
    return figure, figure.subplots(rows, len(ratios), squeeze=False, width_ratios=ratios)


def legend_above(axes: Axes) -> None:
    """A legend of one row over these axes' right corner."""
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, borderaxespad=0)


def shown(record: Measurement, channel: int) -> tuple[str, float, str]:
    """A channel's name, the factor from SI to the unit in which it is drawn, and that unit."""
    name, unit = record.quantity(channel)
    return name.replace("_", " "), 180 / np.pi if "rad" in unit else 1.0, unit.replace("rad", "deg")


def line(axes: Axes, ts: np.ndarray, values: np.ndarray, colour: str, label: str = "") -> None:
    """A line that breaks at gaps, thinned to the extremes of short stretches if it is long."""
    gaps = np.flatnonzero(np.diff(ts) > 10 * np.median(np.diff(ts))) + 1
    kept = np.arange(len(ts))
    if (width := 2 * len(ts) // _MOST_POINTS) > 2:
        stretches = np.pad(values, (0, -len(ts) % width), mode="edge").reshape(-1, width)
        firsts = np.arange(len(stretches)) * width
        kept = np.union1d(firsts + stretches.argmin(axis=1), firsts + stretches.argmax(axis=1))
    breaks = np.searchsorted(kept, gaps)
    x, y = np.insert(ts[kept], breaks, np.nan), np.insert(values[kept], breaks, np.nan)
    # The measured line is the wider, so that it shows from under a good prediction.
    axes.plot(x, y, color=colour, label=label, linewidth=1.8 if label == "measured" else 0.8)


def mark_left_out(axes: Axes, record: Measurement, mode: str) -> None:
    """Shade the stretches of a channel that the fit does not use."""
    spans = [(x.start, x.end - x.start) for x in record.left_out if x.channel == mode]
    if spans:
        limits = axes.get_ylim()
        axes.broken_barh(spans[:2000], (limits[0], np.ptp(limits)), color=ALARM, alpha=0.2, lw=0.8)
        axes.set_ylim(limits)
