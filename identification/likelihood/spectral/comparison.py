"""How well a model's cross-spectra agree with a record's, beyond the scatter of chance."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from diffsea.base import GRAVITY, entries
from identification.likelihood.base import RESONANT
from identification.likelihood.comparison import Columns, Comparison, Leftovers
from identification.likelihood.spectral.periodogram import Periodogram, densities_of
from identification.likelihood.spectral.resonance import why_not_shown
from identification.likelihood.spectral.sea import estimated_sea, why_impossible
from identification.summary import Notice, RecordSummary
from identification.wording import listed

_TURN = math.radians(20)
# The scatter of a score over time is judged from so many blocks.
_BLOCKS = 40


@dataclass(frozen=True, eq=False)
class SpectralComparison(Comparison):
    enough_periods: ClassVar = 100
    bends_the_fit: ClassVar = False

    @property
    def measured(self) -> Periodogram:
        return self.trial.measured

    @property
    def expected(self) -> np.ndarray:
        """The model's periodogram, shaped as the measured one."""
        return self.found.details["expected"]

    @property
    def duration(self) -> float:
        return self.measured.sampling.duration

    @property
    def variances(self) -> np.ndarray:
        return self.likelihood.energy.sum(axis=0)

    @property
    def samples(self) -> np.ndarray:
        return np.full(len(self.variances), np.count_nonzero(self.measured.sampling.taper))

    @property
    def remedy(self) -> str:
        if self.record.waves.count:
            return 'Check the waves\' period and direction, or use sea = "unknown".'
        return (
            "Check that the sea and the course were steady. A long-crested sea on the quarter is "
            "hard to fit under way: slow down, or take it on the bow."
        )

    def is_weak(self, channel: int) -> bool:
        omega, (low, high) = 2 * np.pi / self.period(channel), self.measured.band
        at = np.argmin(np.abs(self.measured.omega - omega)), channel
        is_buried = densities_of(self.expected)[at] < 4 * self.found.details["floors"][at]
        return self.record.channels[channel] == "roll" and (is_buried or not low < omega < high)

    def lacks_resonance(self, channel: int) -> str | None:
        """Heave and pitch are too well damped to have a peak, and stand for the waves."""
        if self.record.channels[channel] != "roll":
            return None
        floors = self.found.details["floors"]
        return why_not_shown(self.record, self.measured, floors, channel, self.period(channel))

    def notices(self) -> Iterator[Notice]:
        record, run, changes = self.record, self.trial.passage, []
        length = float(self.trial.subject.vessel.value("length"))
        if run.turn > _TURN:
            changes.append(f"turns through {math.degrees(run.turn):.0f} degrees")
        if run.speed_change > max(0.2 * abs(run.speed), 0.03 * (GRAVITY * length) ** 0.5):
            changes.append(f"changes speed by {run.speed_change:.2g} m/s")
        if changes:
            cause = (
                f"In {record.name}, the vessel {listed(changes)}, but a spectrum needs a steady "
                "course, and it has no steady legs."
            )
            yield Notice(code="unsteady_track", cause=cause)
        if set(record.channels) == {"roll"} and not record.waves.count:
            cause = (
                f"{record.name} has roll alone, so a narrow swell could pass for the resonance, "
                "and the interval cannot rule that out."
            )
            yield Notice(code="roll_alone", cause=cause)

    def describe(self, summary: RecordSummary, covariance: Callable) -> list[Notice]:
        record, run = self.record, self.trial.passage
        summary.band, summary.speed = self.measured.band, run.speed
        for label, share in zip(record.labels, self.within_scatter, strict=True):
            summary.channels[label].within_scatter = float(share)
        if record.waves.count:
            return []
        # Only all three modes together show where the waves go.
        heading = run.heading if len(set(record.channels)) == 3 else None
        sea = estimated_sea(
            self.numbers, self.trial.fields[1], self.trial.grid, heading, covariance
        )
        if fault := why_impossible(sea, record, self.variances * ~self.noise.is_silent):
            cause = f"The sea that best fits {record.name} {fault}, and is withheld."
            return [Notice(code="implausible_sea", cause=cause)]
        summary.estimated_sea = sea
        return []

    def pictures(self, summary: RecordSummary) -> list[Any]:
        from identification.likelihood.spectral.figures import pictures

        return pictures(self, summary)

    def against_noise(self, change: np.ndarray) -> tuple[float, Leftovers]:
        return float(change**2 @ self.noise.density / (change @ change + 1e-300)), self.leftovers

    def near_resonance(self) -> np.ndarray | None:
        if "roll" not in self.record.channels:
            return None
        tuning = self.measured.omega * self.periods["roll"] / (2 * np.pi)
        return np.tile((RESONANT[0] <= tuning) & (tuning <= RESONANT[1]), len(self.found.residuals))

    def may_be_reversed(self) -> np.ndarray:
        """In a known sea, the cross-spectra have a sign."""
        count = len(self.record.channels)
        return np.full(count, count > 1 and self.record.waves.count > 0)

    def _in_time(self, weights: np.ndarray) -> np.ndarray:
        """A weighted sum of the residuals, shared out over even steps of the record.

        Each residual is a product of two whitened channels, so the sum is one of filtered series.
        """
        measured, details = self.measured, self.found.details
        sizes = np.diff(measured.edges)
        bins = np.repeat(np.arange(len(sizes)), sizes)
        white = np.einsum("wij,jw->iw", details["whitening"][bins], measured.ordinates)
        weights = weights.reshape(self.found.residuals.shape)[:, bins] / sizes[bins]
        weights *= np.sqrt(measured.counts[bins] / details["inflation"])
        weighted = np.zeros_like(white)
        for weight, (i, j, is_imaginary) in zip(weights, entries(len(white)), strict=True):
            weighted[j] += weight * white[i] * (1 if i == j else 2**0.5) * (-1j) ** is_imaginary
        series = np.fft.fft([weighted, white], axis=-1, norm="ortho")
        return np.real(series[0] * series[1].conj()).sum(axis=0)

    @cached_property
    def _pulls(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float]:
        """Each moment of the record pulls the stiffness one way or the other. A change of the sea
        alone does not, since what the nuisance parameters can mimic is left out.

        Gives the times, their shares of the record, their pulls, and the information and the
        variance of the pulls' sum.
        """
        priors = {x.name: [] for x in self.trial.nuisances()}
        for unknown in self.trial.nuisances():
            priors[unknown.name].append(unknown.prior.std)
        rows = [i for i, name in enumerate(self.names) if name in priors]
        stds = np.concatenate([priors[name] for name in dict.fromkeys(self.names[i] for i in rows)])
        others, column = self.noise.jacobian[rows] * stds[:, None], self.stiffness_column
        own = (
            column
            - np.linalg.solve(others @ others.T + np.eye(len(rows)), others @ column) @ others
        )
        pulls, sampling = self._in_time(own), self.measured.sampling
        samples = np.arange(len(pulls)) * len(sampling.taper) // len(pulls)
        shares = sampling.taper[samples] ** 2 / np.sum(sampling.taper[samples] ** 2)
        pulls -= shares * pulls.sum()
        # Neighbouring blocks differ by chance alone, even in a record that changes.
        blocks = np.bincount((_BLOCKS * (1 - 1e-9) * np.cumsum(shares)).astype(int), pulls)
        variance = max(own @ own, _BLOCKS * np.mean(np.diff(blocks) ** 2) / 2) + 1e-300
        return sampling.times[samples], shares, pulls, float(own @ column), float(variance)

    def by_stiffness(self, profiles: Callable[[np.ndarray], np.ndarray]) -> Columns:
        """The spectra show only the mean stiffness."""
        times, shares, pulls, information, variance = self._pulls
        means = (rises := profiles(times)) @ shares
        spread = (rises * shares) @ rises.T - np.outer(means, means)
        rows = {self.trial.number: np.outer(means, self.stiffness_column)}
        gain = information / variance
        return Columns(rows, gain * information * spread, gain * rises @ pulls)

    @property
    def scatter(self) -> np.ndarray:
        """The densities between which 95% of measured ones should lie: (2, bin, channel)."""
        counts = np.maximum(self.measured.counts, 1)[:, None]
        quantiles = special.gammaincinv(counts, np.array([0.025, 0.975])[:, None, None]) / counts
        densities = densities_of(self.expected)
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
        for c in range(len(self.variances)):
            name, unit = self.record.quantity(c)
            parts = {
                "": self.measured.densities[:, c],
                "_predicted": np.real(self.expected[:, c, c]),
            }
            parts |= {"_low": low[:, c], "_high": high[:, c]}
            columns |= {f"{name}{part} [({unit})² s/rad]": x for part, x in parts.items()}
        return pd.DataFrame(columns)[self.measured.counts > 0]
