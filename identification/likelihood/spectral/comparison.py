"""How well a model's cross-spectra agree with a record's, beyond the scatter of chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from diffsea.base._jax.hermitian import entries
from identification.likelihood.base import POOR, STRUCTURED, Comparison, Term
from identification.likelihood.spectral.periodogram import Periodogram
from identification.likelihood.spectral.resonance import why_not_shown

# With so many nuisance parameters, this much misfit already means that the model has failed.
_VOID = 2 * STRUCTURED


@dataclass(frozen=True)
class SpectralTerm(Term):
    """`misses` holds each bin's whitened residuals, shaped (bin, channel, channel)."""

    misses: np.ndarray
    counts: np.ndarray
    energy: np.ndarray

    def _share(self, excess: np.ndarray) -> np.ndarray:
        if not np.isfinite(self.loss):
            return np.full(len(self.nrmse), np.inf)
        # By chance alone, the root of a bin's density errs by 1 / (4 m) in the mean square.
        used = self.counts > 0
        weights = np.sqrt(self.energy[used])
        weights = weights / weights.sum(axis=0) / (4 * self.counts[used, None])
        beyond = np.sum(weights * excess[used].mean(axis=2), axis=0)
        return np.sqrt(np.maximum(beyond - 3 * np.linalg.norm(weights, axis=0), 0))

    def structured(self) -> list[float]:
        return self._share(np.abs(self.misses) ** 2 - 1).tolist()

    def has_failed(self) -> np.ndarray:
        """By channel, whether the misfit is large, and also carries on from bin to bin. A sea of
        few components only scatters more than a real one."""
        carried = np.real(self.misses * np.roll(self.misses, 1, axis=0).conj())
        structured = np.array(self.structured())
        return (structured > POOR) | (structured > _VOID) & (self._share(carried) > STRUCTURED)

    def inflations(self, is_parameter: np.ndarray) -> list[float]:
        mean_square = float(np.mean(np.abs(self.misses[self.counts > 0]) ** 2))
        return [max(mean_square, 1.0)] * len(self.nrmse)


@dataclass(frozen=True)
class SpectralComparison(Comparison):
    """`expected` is the model's periodogram, shaped as the measured one, and `floors` the sensors'
    part of it, shaped (bin, channel). `whitening` makes each bin's channels independent."""

    measured: Periodogram
    expected: np.ndarray
    floors: np.ndarray
    whitening: np.ndarray

    def is_weak(self, channel: int, period: float) -> bool:
        omega, (low, high) = 2 * np.pi / period, self.measured.band
        row = np.argmin(np.abs(self.measured.omega - omega))
        is_buried = self.expected[row, channel, channel].real < 4 * self.floors[row, channel]
        return self.record.channels[channel] == "roll" and (is_buried or not low < omega < high)

    def lacks_resonance(self, channel: int, period: float) -> str | None:
        """Heave and pitch are too well damped to have a peak, and stand for the waves."""
        if self.record.channels[channel] != "roll":
            return None
        return why_not_shown(self.record, self.measured, self.floors, channel, period)

    def in_time(self, weights: np.ndarray) -> np.ndarray:
        """A weighted sum of the residuals, shared out over even steps of the record.

        Each residual is a product of two whitened channels, so the sum is one of filtered series.
        `weights` is shaped (entry, bin).
        """
        measured = self.measured
        bins = np.repeat(np.arange(len(measured.sizes)), measured.sizes)
        white = np.einsum("wij,jw->iw", self.whitening[bins], measured.ordinates)
        weights = weights[:, bins] * np.sqrt(measured.counts[bins]) / measured.sizes[bins]
        weighted = np.zeros_like(white)
        for weight, (i, j, is_imaginary) in zip(weights, entries(len(white)), strict=True):
            weighted[j] += weight * white[i] * (1 if i == j else 2**0.5) * (-1j) ** is_imaginary
        series = np.fft.fft([weighted, white], axis=-1, norm="ortho")
        return np.real(series[0] * series[1].conj()).sum(axis=0)

    @property
    def scatter(self) -> np.ndarray:
        """The densities between which 95% of measured ones should lie: (2, bin, channel)."""
        counts = np.maximum(self.measured.counts, 1)[:, None]
        quantiles = special.gammaincinv(counts, np.array([0.025, 0.975])[:, None, None]) / counts
        densities = np.einsum("bcc->bc", self.expected).real
        floor = self.measured.floor
        return np.maximum(quantiles * (densities + floor) - floor, 0)

    @property
    def within_scatter(self) -> np.ndarray:
        """The share of each channel's bins that do."""
        (low, high), measured = self.scatter, self.measured
        inside = (low <= measured.densities) & (measured.densities <= high)
        return inside[measured.counts > 0].mean(axis=0)

    def to_frame(self) -> pd.DataFrame:
        columns, (low, high) = {"encounter_omega [rad/s]": self.measured.omega}, self.scatter
        for c in range(len(self.channels)):
            name, unit = self.record.quantity(c)
            parts = {
                "": self.measured.densities[:, c],
                "_predicted": np.real(self.expected[:, c, c]),
            }
            parts |= {"_low": low[:, c], "_high": high[:, c]}
            columns |= {f"{name}{part} [({unit})² s/rad]": x for part, x in parts.items()}
        return pd.DataFrame(columns)[self.measured.counts > 0]
