"""The report's figures. None holds any of the user's text."""

import base64
import io
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from identification.records.release import extremes
from identification.result import FitResult
from identification.summary import Covariance

_MEASURED, _PREDICTED, _FAINT = "#22303c", "#e0691f", "#8c99a5"
_WIDTH = 9.0
_MOST_POINTS = 6000
_STYLE = {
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


def _picture(figure: Figure, caption: str) -> Picture:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    data = base64.b64encode(buffer.getvalue()).decode()
    return Picture(f"data:image/svg+xml;base64,{data}", caption)


def _panels(rows: int, ratios: list[float], height: float) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(_WIDTH, 0.6 + height * rows), layout="constrained")
    return figure, figure.subplots(rows, len(ratios), squeeze=False, width_ratios=ratios)


def _shown(mode: str) -> tuple[float, str]:
    """The factor from SI to the unit in which a mode is drawn, and that unit."""
    return (1.0, "m") if mode == "heave" else (180 / np.pi, "deg")


def _line(axes: Axes, ts: np.ndarray, values: np.ndarray, colour: str, label: str = "") -> None:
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


def _motions(result: FitResult, r: int) -> Picture:
    fit = result.linearisation
    record = fit.problem.models[r].measurement
    figure, axes = _panels(len(record.channels), [2.3, 1], 2.1)
    for c, (mode, (whole, detail)) in enumerate(zip(record.channels, axes, strict=True)):
        (factor, unit), (ts, measured) = _shown(mode), record.channel(c)
        predicted = measured - fit.misfits[r][c].residuals
        span = 4 * result.summary.records[r].derived[f"{mode}_period"].value
        start = ts[0] if record.is_decay else ts[np.argmax(np.abs(measured))] - span / 2
        first = min(int(np.searchsorted(ts, start)), len(ts) - 10)
        close = slice(first, max(int(np.searchsorted(ts, start + span)), first + 10))
        for panel, part in ((whole, slice(None)), (detail, close)):
            _line(panel, ts[part], factor * measured[part], _MEASURED, "measured")
            _line(panel, ts[part], factor * predicted[part], _PREDICTED, "predicted")
        whole.set_ylabel(f"{mode} [{unit}]")
    axes[0, 0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    for panel in axes[-1]:
        panel.set_xlabel("time [s]")
    return _picture(
        figure, "Measured against predicted: the whole window, and four natural periods."
    )


def _residuals(result: FitResult, r: int) -> Picture:
    fit = result.linearisation
    record, heard = fit.problem.models[r].measurement, fit.noises[r]
    figure, axes = _panels(len(record.channels), [1.4, 1], 1.9)
    hertz = heard.frequencies
    shown = np.unique(np.geomspace(1, len(hertz) - 1, 600).astype(int))
    for c, (mode, (series, spectrum)) in enumerate(zip(record.channels, axes, strict=True)):
        (factor, unit), misfit = _shown(mode), fit.misfits[r][c]
        _line(series, misfit.ts, factor * misfit.residuals, _MEASURED)
        series.set_ylabel(f"{mode} residual [{unit}]")
        to_density = factor**2 / (hertz[1] * len(hertz))
        spectrum.loglog(hertz[shown], heard.density[c, shown] * to_density, color=_MEASURED)
        white = np.mean(misfit.residuals**2) * to_density
        spectrum.axhline(white, color=_FAINT, linestyle="--", label="if white")
        period = result.summary.records[r].derived[f"{mode}_period"].value
        spectrum.axvline(1 / period, color=_PREDICTED, label="natural frequency")
        spectrum.set_ylabel(f"{unit}²/Hz")
        spectrum.minorticks_off()
    axes[0, 1].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    axes[-1, 0].set_xlabel("time [s]")
    axes[-1, 1].set_xlabel("frequency [Hz]")
    return _picture(
        figure,
        "Residuals (measured minus predicted) and their smoothed spectrum. The intervals use this "
        "spectrum, so a peak at the natural frequency widens them.",
    )


def _decrements(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cycle's mean amplitude and damping ratio, from crest-to-trough heights."""
    heights = np.abs(np.diff(values[extremes(values)])) / 2
    decrement = np.log(heights[:-2] / heights[2:])
    return np.sqrt(heights[:-2] * heights[2:]), decrement / np.hypot(2 * np.pi, decrement)


def _damping(result: FitResult, r: int) -> Picture:
    record = result.linearisation.problem.models[r].measurement
    curves = result.summary.records[r].equivalent_damping
    figure, axes = _panels(1, [1] * len(curves), 2.6)
    for (mode, curve), panel in zip(curves.items(), axes[0], strict=True):
        factor, unit = _shown(mode)
        amplitude = factor * np.array(curve.amplitude)
        low, high = (np.array(edge, dtype=float) for edge in (curve.low, curve.high))
        panel.fill_between(
            amplitude, low, high, color=_PREDICTED, alpha=0.18, lw=0, label="95% band"
        )
        panel.plot(amplitude, curve.ratio, color=_PREDICTED, linewidth=1.6, label="fitted")
        heights, ratios = _decrements(record.channel(record.channels.index(mode))[1])
        panel.plot(factor * heights, ratios, ".", color=_MEASURED, ms=4, label="cycle by cycle")
        panel.set(xlabel=f"{mode} amplitude [{unit}]", ylabel="equivalent damping ratio")
        panel.set(xlim=(0, None), ylim=(0, 1.8 * max(*curve.ratio, 1e-4)))
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return _picture(
        figure,
        "Equivalent linear damping against amplitude. The points are logarithmic decrements read "
        "straight from the record, independently of the fit.",
    )


def record_pictures(result: FitResult, r: int) -> list[Picture]:
    """One record's motions, its residuals and, for a decay, its damping against amplitude."""
    with matplotlib.rc_context(_STYLE):  # pyright: ignore[reportArgumentType]
        pictures = [_motions(result, r), _residuals(result, r)]
        if result.summary.records[r].equivalent_damping:
            pictures.append(_damping(result, r))
    return pictures


def correlations(covariance: Covariance) -> tuple[list[str], np.ndarray]:
    """The names of the parameters that have an interval, and their correlation matrix."""
    matrix = np.array(covariance.matrix, dtype=float).reshape((len(covariance.names),) * 2)
    known = np.flatnonzero(np.diag(matrix) > 0)
    stds = np.sqrt(np.diag(matrix)[known])
    return [covariance.names[i] for i in known], matrix[np.ix_(known, known)] / np.outer(stds, stds)
