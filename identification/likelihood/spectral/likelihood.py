"""A record that is compared with the model's cross-spectra."""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any, ClassVar, Self

import jax
import numpy as np
from scipy import ndimage

from diffsea import InputError
from diffsea.base.conventions import GRAVITY, MODES
from diffsea.frequency import encounter
from diffsea.frequency.oscillators import check_oscillators
from diffsea.waves.track import passage
from identification.likelihood import base
from identification.likelihood.base import AbstractLikelihood, Agreement, Oscillator
from identification.likelihood.function import Outputs
from identification.likelihood.spectral import nuisances
from identification.likelihood.spectral.comparison import SpectralComparison, SpectralTerm
from identification.likelihood.spectral.function import SpectralFunction
from identification.likelihood.spectral.periodogram import periodogram
from identification.likelihood.spectral.response import Response
from identification.likelihood.spectral.sea import estimated_sea
from identification.likelihood.spectral.start import roll_candidates
from identification.problem.setup import Trial
from identification.summary import Notice, RecordSummary
from identification.wording import listed

_TURN = math.radians(20)


class SpectralLikelihood(AbstractLikelihood):
    """Of a record whose wave phases are unknown. It needs no solver."""

    seas: ClassVar = ("spectrum", "unknown")
    knows_phases: ClassVar = False

    def __init__(self, trial: Trial, first: int, solver: Any) -> None:
        record, vessel = trial.measurement, trial.subject.vessel
        check_oscillators(vessel)
        for mode in set(record.modes) & set(vessel.modes) - set(MODES):
            raise InputError(f"a sensor feels {mode}, which a spectrum lacks. Fit it in time.")
        periods = {mode: float(vessel.natural_period(mode)) for mode in record.channels}
        self.measured = measured = periodogram(record, np.array(list(periods.values())))
        self.passage = passage(record.track, *record.ts[[0, -1]])
        is_unknown, waves = record.options.sea == "unknown", record.waves
        # One mode alone cannot tell directions apart, so its sea is fitted as it was met.
        is_alone = is_unknown and (len(vessel.oscillating_modes) == 1 or record.modes == ("roll",))
        self.speed = speed = 0.0 if is_alone else self.passage.speed
        reach = 0.7 * measured.band[0], 1.5 * measured.band[1]
        if is_unknown:
            self.grid = encounter.for_unknown_sea(reach, float(f"{speed:.2g}"), float(waves.depth))
        else:
            self.grid = encounter.for_known_sea(reach, speed, waves, self.passage.heading)

        fields, self.bases = nuisances.fields_of(trial, measured, self.grid, periods, is_alone)
        own = nuisances.of_the_record(trial) + ([] if is_alone else nuisances.roll_moment(trial))
        by_field = {name: field.unknowns(name, trial.number) for name, field in fields.items()}
        coefficients = [unknown for unknowns in by_field.values() for unknown in unknowns]
        super().__init__(trial, first, own + coefficients, [x.name for x in coefficients])
        self.of_field = {
            n: np.array([self.indices[x.name] for x in by_field[n]], int) for n in fields
        }

        response = Response.of(self.subject, measured, self.grid, speed, waves.depth, self.bases)
        arrays = jax.device_put([measured.matrices, measured.counts, np.diag(measured.floor)])
        shapes = tuple((name, field.mean.shape) for name, field in fields.items())
        self.function = SpectralFunction(response, *arrays, shapes=shapes)

    def _term(self, found: Outputs, common: tuple[Any, Any, Any, Any]) -> SpectralTerm:
        measured = self.measured
        widths = np.where(measured.counts > 0, measured.widths, 0)[:, None]
        energy = measured.densities * widths
        expected = np.einsum("bcc->bc", found["expected"]).real * widths
        miss = (np.sqrt(expected) - np.sqrt(energy)) ** 2
        nrmse = np.sqrt(miss.sum(axis=0) / energy.sum(axis=0)).tolist()
        own = nrmse, True, found["misses"], found["counts"], energy
        return SpectralTerm(*common, *own)

    def _compare(self, found: Outputs, names: list[str], inflations: Any, free: Any) -> Any:
        record, measured, term = self.measurement, self.measured, self._term(found, (0, 0, 0, []))
        residuals, jacobian = found["residuals"], found["jacobian"]
        expected, floors = found["expected"], found["floors"]
        densities = np.einsum("bcc->bc", expected).real
        excess = (densities + measured.floor) / (floors + measured.floor)
        is_silent = 2 * measured.counts @ (excess - 1 - np.log(excess)) < base.CHANCE
        # Nor is anything learnt of a mode whose spectrum the model does not describe.
        void = set(compress(record.channels, is_silent | term.has_failed()))
        for name, description in self.subject.described.items():
            if name in names and void & set(description.modes):
                jacobian[names.index(name)] = 0

        # Where residuals are larger than the model says, or run together, the intervals follow. The
        # second is Bartlett's kernel over three bins, and both are averaged over three such runs.
        unit = residuals * inflations[0] ** 0.5
        in_runs = 3 * ndimage.uniform_filter1d(unit, 3) ** 2
        scatter = np.maximum(ndimage.uniform_filter1d([unit**2, in_runs], 9).max(axis=0), 1)
        # Chance moves the root of the mean of n ordinates by 1 / (4 n) in the mean square. A misfit
        # that survives every nuisance parameter adds its own square, over each band of one piece.
        frequencies = measured.omega @ term.energy / term.energy.sum(axis=0)
        ordinates = base.ONE_PIECE * frequencies * measured.duration / (2 * np.pi)
        scatter *= 1 + np.max(4 * ordinates * np.square(term.structured()))
        scores = jacobian * np.sqrt(scatter / inflations[0])
        rows = np.vstack([-jacobian.reshape(len(names), -1), residuals.ravel()]).T
        samples, variances = int(np.count_nonzero(measured.taper)), term.energy.sum(axis=0)
        channels = [
            Agreement(nrmse, structured, samples, float(variance), bool(quiet))
            for nrmse, structured, variance, quiet in zip(
                term.nrmse, term.structured(), variances, is_silent, strict=True
            )
        ]
        triangle, freedom = np.asarray(np.linalg.qr(rows, mode="r")), np.ones(scores.shape[1:])
        shared = record, channels, names, triangle, scores, freedom, measured.duration
        return SpectralComparison(*shared, measured, expected, floors, found["whitening"])

    def reversed(self, channel: int) -> Self:
        other, signs = copy.copy(self), np.ones(len(self.measurement.readings))
        signs[channel] = -1
        matrices = self.measured.matrices * np.outer(signs, signs)
        other.measured = replace(self.measured, matrices=matrices)
        other.function = replace(self.function, measured=matrices)
        return other

    def oscillators(self, values: np.ndarray) -> list[Oscillator]:
        found = roll_candidates(self.measured, self.measurement.channels)
        return [Oscillator(self.number, "roll", period, ratio, 0.03) for period, ratio in found]

    def nuisance_starts(self) -> list[dict[int, float]]:
        """Under way, a sea from ahead and one from astern; for one mode, one train and two."""
        if "trains" in self.of_field:
            (_, first_peak, _), (second_level, second_peak, _) = self.of_field["trains"].reshape(
                2, 3
            )
            return [{}, {first_peak: -0.2, second_level: 4.0, second_peak: 0.1}]
        doppler = abs(self.speed) * np.sqrt(np.prod(self.measured.band)) / GRAVITY
        if "ahead" in self.of_field and doppler > 0.02:
            return [{self.of_field["ahead"][0]: ahead} for ahead in (-1.2, 1.2)]
        return [{}]

    def notices(self) -> Iterator[Notice]:
        run, length, changes = self.passage, float(self.vessel.value("length")), []
        if run.turn > _TURN:
            changes.append(f"turns through {math.degrees(run.turn):.0f} degrees")
        if run.speed_change > max(0.2 * abs(run.speed), 0.03 * (GRAVITY * length) ** 0.5):
            changes.append(f"changes speed by {run.speed_change:.2g} m/s")
        if changes:
            yield Notice(
                code="unsteady_track",
                message=f"In {self.measurement.name}, the vessel {listed(changes)}, but a spectrum "
                "needs a steady course, and it has no steady legs. Hold the course for longer.",
            )

    def describe(
        self, summary: RecordSummary, comparison: Any, values: Any, covariance: Any
    ) -> None:
        summary.band, summary.speed = self.measured.band, self.passage.speed
        for label, share in zip(self.measurement.labels, comparison.within_scatter, strict=True):
            summary.channels[label].within_scatter = float(share)
        if self.measurement.options.sea == "unknown":
            # Only all three modes together show where the waves go.
            heading = self.passage.heading if len(set(self.measurement.channels)) == 3 else None
            fitted = self.of_field, self.bases, self.grid, heading
            summary.estimated_sea = estimated_sea(*fitted, values, covariance)

    def pictures(self, comparison: SpectralComparison, summary: RecordSummary) -> list[Any]:
        from identification.likelihood.spectral.figures import pictures

        return pictures(comparison, summary)
