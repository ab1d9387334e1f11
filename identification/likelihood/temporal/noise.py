"""The spectrum of a record's residuals, on which honest intervals depend.

The cosine transform turns stationary noise into nearly independent numbers, each with the noise's
spectral density as its variance. A fit removes noise along its Jacobian's columns, and leaves a
hole in the residuals' spectrum there. The density is therefore the local sum of squared residuals
over the local count of degrees of freedom that the fit has left.
"""

from typing import Any

import equinox as eqx
import numpy as np
from jaxtyping import Float, Int

from diffsea.base import (
    AnyArray,
    cholesky,
    cosine_transform,
    namespace_of,
    orthonormalised,
    smoothed,
)
from identification.likelihood.base import ONE_PIECE, WINDOW

_HIGHEST_ORDER = 12
# Half of one of the window's numbers, at least, counts as left.
_LEAST_FREEDOM = 0.5 * np.sum(WINDOW**2)
# The median of a squared normal variable, over its mean.
_MEDIAN = 0.455


class EvenGrid(eqx.Module):
    """Slots `step` s apart, from which long gaps are cut.

    `ends` counts the samples up to each slot's end, and is None if each slot has just one. Each
    channel has `counts` samples in the slots that it has `filled`.
    """

    step: Float[AnyArray, ""]
    ends: Int[AnyArray, " slot"] | None
    filled: list[Int[AnyArray, " filled"]]
    counts: list[Int[AnyArray, " filled"]]

    @staticmethod
    def of(ts: np.ndarray, present: np.ndarray) -> "EvenGrid":
        steps = np.diff(ts)
        step = np.array(max(np.median(steps), np.percentile(steps, 90) / 5))
        slots = np.rint(np.append(0, np.cumsum(np.minimum(steps / step, 5)))).astype(int)
        if present.all() and (np.diff(slots) == 1).all():
            return EvenGrid(step, None, [], [])
        filled, counts = zip(
            *(np.unique(slots[x], return_counts=True) for x in present), strict=True
        )
        return EvenGrid(step, np.cumsum(np.bincount(slots)), list(filled), list(counts))

    def sums(self, series: Float[AnyArray, "... time"]) -> Float[AnyArray, "... slot"]:
        """For a Jacobian. With the `means` of the residuals, that keeps their product."""
        if self.ends is None:
            return series
        xp, blank = namespace_of(series), 0 * series[..., :1]
        running = xp.concatenate([blank, xp.cumsum(series, axis=-1)], axis=-1)
        return xp.diff(running[..., self.ends], prepend=blank)

    def means(self, series: Float[AnyArray, "channel time"]) -> Float[AnyArray, "channel slot"]:
        """Empty slots are bridged."""
        if self.ends is None:
            return series
        xp = namespace_of(series)
        rows = zip(self.sums(series), self.filled, self.counts, strict=True)
        return xp.stack([xp.interp(np.arange(len(x)), at, x[at] / n) for x, at, n in rows])


def _autoregressive_shape(residuals: Float[AnyArray, "channel slot"]) -> AnyArray:
    """A smooth first sketch of the spectrum, so that a steep fall does not bias its averages.

    It is Levinson's recursion, stopped at the order that Schwarz's criterion chooses.
    """
    xp, n = namespace_of(residuals), residuals.shape[1]
    tapered, highest = residuals * np.sqrt(np.hanning(n + 2)[1:-1]), min(_HIGHEST_ORDER, n // 10)
    lagged = [
        xp.sum(tapered[:, lag:] * tapered[:, : n - lag], axis=1) for lag in range(highest + 1)
    ]
    moments, orders = xp.stack(lagged, axis=1), np.arange(highest + 1)
    error = moments[:, :1] * (1 + 1e-12) + 1e-300
    best = taps = 0 * moments + (orders == 0)
    least = n * xp.log(error)
    for order in orders[1:]:
        mirror = (orders[:, None] + orders == order).astype(float)
        reflection = -xp.sum(taps * (moments @ mirror), axis=1, keepdims=True) / error
        taps = taps + reflection * (taps @ mirror)
        error = xp.maximum(error * (1 - reflection**2), 1e-300)
        criterion = n * xp.log(error) + order * np.log(n)
        best, least = xp.where(criterion < least, taps, best), xp.minimum(criterion, least)
    response, lag = 0, np.exp(1j * np.pi * np.arange(n) / n)
    for order in orders:
        response = response * lag + best[:, order, None]
    return 1 / (abs(response) ** 2 + 1e-20)


def leverages(
    jacobian: Float[AnyArray, "column slot"], is_asked: np.ndarray
) -> tuple[AnyArray, AnyArray]:
    """The share of each frequency that the fit takes out, and the part of that which informs the
    columns that were asked for."""
    xp, order = namespace_of(jacobian), np.argsort(is_asked, kind="stable")
    unit = jacobian[order] / (xp.linalg.norm(jacobian[order], axis=1, keepdims=True) + 1e-300)
    basis = orthonormalised(xp.hstack([unit, 1e-5 * np.eye(len(unit))]))[0]
    shares = basis[:, : -len(unit)] ** 2
    return shares.sum(axis=0), is_asked[order] @ shares + 1e-12


def freedom_left(taken: AnyArray) -> AnyArray:
    """The share of each frequency that the fit has left, on average over the window."""
    return namespace_of(taken).maximum(smoothed(1 - taken, WINDOW), _LEAST_FREEDOM)


def density_of(
    residuals: Float[AnyArray, "channel slot"], freedom: AnyArray
) -> tuple[AnyArray, AnyArray]:
    """The noise's variance in the cosine basis, and the residuals there."""
    xp, cosines = namespace_of(residuals), cosine_transform(residuals)
    shape = _autoregressive_shape(residuals)
    density = shape * smoothed(cosines**2 / shape, WINDOW) / freedom + 1e-300
    # Smoothing flattens a peak. A second pass over what the first left puts most of it back.
    return density * xp.maximum(smoothed(cosines**2 / density, WINDOW) / freedom, 1), cosines


def mixing_of(unit: Float[AnyArray, "channel slot"]) -> Float[AnyArray, "slot channel channel"]:
    """The Cholesky factor of the channels' correlation, from residuals of unit variance."""
    xp = namespace_of(unit)
    products = xp.moveaxis(smoothed(unit[:, None] * unit, WINDOW), 2, 0) + 1e-9 * np.eye(len(unit))
    scale = xp.sqrt(xp.diagonal(products, axis1=1, axis2=2))
    return cholesky(products / (scale[:, :, None] * scale[:, None, :]))


def white_level(series: Float[AnyArray, "channel slot"]) -> tuple[AnyArray, AnyArray]:
    """The variance of a series' white noise, and its whole mean square."""
    power = cosine_transform(series) ** 2
    return namespace_of(series).median(power, axis=1) / _MEDIAN, power.mean(axis=1)


def beyond_white(residuals: Float[AnyArray, "channel slot"]) -> Float[AnyArray, " channel"]:
    """The mean square of the residuals beyond white noise, and beyond the scatter of that."""
    white, whole = white_level(residuals)
    return namespace_of(white).maximum(whole * (1 - 4 / residuals.shape[1] ** 0.5) - white, 0)


def follows_the_waves(residuals: Float[AnyArray, "channel time"], predicted: AnyArray) -> AnyArray:
    """Whether, band by band, each channel's residuals keep step with predictions beyond chance.

    A sensor's noise does not, however coloured it is. An error of the model's response does.
    """
    xp, width = namespace_of(residuals), 3 * len(predicted)
    count = residuals.shape[1] // 2
    edges = np.unique(np.geomspace(width, count + width, 60).astype(int) // width - 1) * width
    left, series = (xp.fft.rfft(x)[:, 1 : edges[-1] + 1] for x in (residuals, predicted))
    bands = np.repeat(np.arange(len(edges) - 1), np.diff(edges))

    def by_band(x: Any) -> Any:
        # From the top, where the values are least.
        running = xp.cumsum(x[..., ::-1], axis=-1)[..., ::-1]
        return -xp.diff(running[..., edges[:-1]], append=0 * x[..., :1])

    coherent = incoherent = 1e-300
    for _ in predicted:
        unit = series[0] / xp.sqrt(abs(by_band(abs(series[0]) ** 2)) + 1e-300)[bands]
        series = series[1:] - by_band(series[1:] * unit.conj())[:, bands] * unit
        coherent += abs(by_band(unit.conj() * left)) ** 2
        incoherent += abs(by_band(abs(unit * left) ** 2))
    # By chance, each ratio has a mean of 1 and a variance of under one over the number of series.
    weights = xp.sqrt(abs(by_band(abs(left) ** 2)))
    excess = xp.sum(weights * (coherent / incoherent - 1), axis=1) * len(predicted) ** 0.5
    return excess > 4 * xp.linalg.norm(weights, axis=1)


def with_bias(density: Float[AnyArray, "channel slot"], is_biased: Any) -> AnyArray:
    """The density of the noise that would leave as much doubt as an error of the model with this
    one. Unlike noise, that error does not average out over a long record."""
    xp = namespace_of(density)
    excess = xp.maximum(density - xp.median(density, axis=1, keepdims=True), 0)
    return density + is_biased[:, None] * ONE_PIECE * np.arange(density.shape[1]) * excess
