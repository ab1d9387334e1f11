"""Figures of a record that is fitted by its spectra."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from diffsea.view import (
    PREDICTED,
    Chart,
    Panel,
    axis,
    band,
    curve,
    dots,
    in_panels,
    logarithmic,
    plain,
    rule,
)
from identification.likelihood.channel_lines import series_chart, shown
from identification.summary import RecordSummary, Sea

_FREQUENCY = axis("encounter frequency [rad/s]")
_KIN = {"surge": "pitch", "sway": "roll", "yaw": "pitch"}


def _spectra(fit: Any, summary: RecordSummary) -> Chart:
    record, rows = fit.record, []
    across = _FREQUENCY | dict(range=fit.measured.omega[fit.measured.counts > 0][[0, -1]])
    for c, mode in enumerate(record.channels):
        used = fit.measured.has_a_say[:, c]
        omega, (low, high) = fit.measured.omega[used], fit.scatter[:, used]
        name, factor, unit = shown(record, c)
        scale = factor**2
        expected = scale * np.real(fit.expected[used, c, c])
        limits = expected.max() * np.array([1e-4, 8])
        traces = [
            band(omega, scale * low[:, c], scale * high[:, c], PREDICTED, name="95% scatter"),
            dots(omega, scale * fit.measured.densities[used, c]),
            curve(omega, expected),
        ]
        if period := summary.derived.get(f"{mode}_period"):
            traces.append(rule(2 * np.pi / period.value, limits, "natural"))
        density = logarithmic(f"{plain(name)}<br>[({unit})² s/rad]", range=np.log10(limits))
        rows.append([Panel(traces, across, density)])
    return in_panels(rows, "The measured and fitted spectra, and the undamped natural frequencies.")


def _pairs(record: Any) -> list[tuple[int, int]]:
    """The first few among heave, roll and pitch; and each other mode with its nearest kin."""
    modes = record.channels
    kin = [(modes.index(_KIN[m]), c) for c, m in enumerate(modes) if _KIN.get(m) in modes]
    return [*list(combinations(np.flatnonzero(record.is_vertical).tolist(), 2))[:4], *kin[:3]]


def _cross_spectra(fit: Any) -> Chart:
    channels, counts, rows = fit.record.labels, fit.measured.counts, []
    used = counts > 0
    omega, weights = fit.measured.omega[used], counts[used, None, None]
    both = np.array([fit.measured.matrices[used], fit.expected[used]])
    smooth = gaussian_filter1d(both * weights, 1.5, axis=1)
    for i, j in _pairs(fit.record):
        coherence = smooth[..., i, j] / np.sqrt(np.abs(smooth[..., i, i] * smooth[..., j, j]))
        coherence[:, ~fit.measured.has_a_say[used][:, [i, j]].all(axis=1)] = np.nan
        sizes, phases = np.abs(coherence) ** 2, np.degrees(np.angle(coherence))
        phases[1, 1:][np.abs(np.diff(phases[1])) > 180] = np.nan
        pair = axis(plain(f"{channels[i]} and {channels[j]}"), range=[0, 1])
        turn = axis(range=[-185, 185], dtick=90, ticksuffix="°", side="right")
        rows.append(
            [
                Panel([dots(omega, values[0]), curve(omega, values[1])], axis("rad/s"), up)
                for values, up in ((sizes, pair), (phases, turn))
            ]
        )
    return in_panels(
        rows,
        "Coherence (left) and phase (right) between the channels, against encounter frequency, and "
        "smoothed alike. Roll turns half a circle against heave at its resonance, and not at a "
        "peak of the waves.",
        140,
    )


def _sea(sea: Sea) -> Chart:
    traces = [band(sea.omega, sea.low, sea.high, PREDICTED), curve(sea.omega, sea.density, "")]
    density = axis("m² s/rad", range=[0, 2.5 * max(sea.density)])
    return in_panels(
        [[Panel(traces, axis("wave frequency [rad/s]"), density)]],
        "The estimated wave spectrum and its 95% band, where the hull responds to it.",
    )


def pictures(fit: Any, summary: RecordSummary) -> list[Chart]:
    """The record, the spectra, the cross-spectra and an estimated sea."""
    found = [series_chart(fit.record, "The record."), _spectra(fit, summary)]
    if _pairs(fit.record):
        found.append(_cross_spectra(fit))
    if summary.estimated_sea:
        found.append(_sea(summary.estimated_sea))
    return found
