"""The roll decays' peaks, decrement and equivalent damping, with the conditions overlaid."""

import numpy as np

from diffsea.view import Chart, Traces, axis, band, colour, plain
from identification.estimates.campaign import peaks_of
from identification.records.peaks import TERMS
from identification.summary import Condition, Peaks, Summary


def _runs(summary: Summary, condition: Condition) -> list[Peaks]:
    return peaks_of([summary.records[r] for r in condition.records])


def _peaks(summary: Summary, condition: Condition, colour: str) -> Traces:
    look = dict(mode="markers", marker=dict(color=colour, size=5))
    runs = [run for run in _runs(summary, condition) if run.time]
    return [look | dict(x=np.subtract(x.time, x.time[0]), y=np.degrees(x.roll)) for x in runs]


def _decrement(summary: Summary, condition: Condition, colour: str) -> Traces:
    if "p" not in condition.estimates:
        return []
    runs, known = _runs(summary, condition), condition.estimates
    amplitude = np.degrees([a for run in runs for a in run.amplitude])
    loss, along = [x for run in runs for x in run.loss], np.linspace(0, amplitude.max(), 20)

    def curve(prefix: str, **look: object) -> dict[str, object]:
        terms = [known[prefix + name].value for name in TERMS if prefix + name in known]
        y = np.polynomial.polynomial.polyval(along, terms)
        return dict(x=along, y=y, mode="lines", line=dict(color=colour, width=2) | look)

    return [
        curve(""),
        *[curve("fitted_", dash="5px,3px")] * bool(known["roll_period"].interval),
        dict(x=amplitude, y=loss, mode="markers", marker=dict(color=colour, size=5, opacity=0.6)),
    ]


def _equivalent(summary: Summary, condition: Condition, colour: str) -> Traces:
    curves = [summary.records[r].equivalent_damping.get("roll") for r in condition.records]
    if not (curve := max(filter(None, curves), key=lambda x: x.amplitude[-1], default=None)):
        return []
    amplitude, look = np.degrees(curve.amplitude), dict(color=colour, width=2)
    line = dict(x=amplitude, y=curve.ratio, mode="lines", line=look)
    return [line] if None in curve.low else [line, band(amplitude, curve.low, curve.high, colour)]


_KINDS = (
    (_peaks, "time from the first peak [s]", "roll [deg]", "The crests and troughs."),
    (
        _decrement,
        "mean roll amplitude [deg]",
        "roll lost in a cycle / amplitude",
        "The decrement. Each point is a cycle of the record, and the solid line is through "
        "them. The dashed line is the fit's.",
    ),
    (
        _equivalent,
        "roll amplitude [deg]",
        "equivalent damping ratio",
        "The fitted damping, as the linear ratio that takes out as much energy, and its 95% band.",
    ),
)


def damping_charts(summary: Summary) -> list[Chart]:
    """Those that have anything to show."""
    charts = []
    for draw, across, up, caption in _KINDS:
        traces = []
        for n, condition in enumerate(summary.conditions):
            key = dict(name=plain(condition.name), legendgroup=str(n))
            own = draw(summary, condition, colour(n))
            traces += [trace | key | dict(showlegend=i == 0) for i, trace in enumerate(own)]
        layout = dict(xaxis=axis(across, rangemode="tozero"), yaxis=axis(up, rangemode="tozero"))
        if traces:
            charts.append(
                Chart(traces, layout | {"showlegend": len(summary.conditions) > 1}, caption, 320)
            )
    return charts
