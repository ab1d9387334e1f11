"""Figures of a record that is fitted by its spectra."""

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


def _spectra(fit: Any, summary: RecordSummary) -> Chart:
    record, used, rows = fit.record, fit.measured.counts > 0, []
    omega, (low, high) = fit.measured.omega[used], fit.scatter[:, used]
    for c, mode in enumerate(record.channels):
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
        density = logarithmic(f"{plain(name)} [({unit})² s/rad]", range=np.log10(limits))
        rows.append([Panel(traces, _FREQUENCY | dict(range=omega[[0, -1]]), density)])
    return in_panels(rows, "The measured and fitted spectra, and the undamped natural frequencies.")


def _cross_spectra(fit: Any) -> Chart:
    channels, counts, rows = fit.record.labels, fit.measured.counts, []
    used = counts > 0
    omega, weights = fit.measured.omega[used], counts[used, None, None]
    both = np.array([fit.measured.matrices[used], fit.expected[used]])
    smooth = gaussian_filter1d(both * weights, 1.5, axis=1)
    # With many channels, the first few pairs must do.
    for i, j in list(zip(*np.triu_indices(len(channels), 1), strict=True))[:4]:
        coherence = smooth[..., i, j] / np.sqrt(np.abs(smooth[..., i, i] * smooth[..., j, j]))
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
    if len(fit.variances) > 1:
        found.append(_cross_spectra(fit))
    if summary.estimated_sea:
        found.append(_sea(summary.estimated_sea))
    return found
