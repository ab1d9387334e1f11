"""Setting up a run in one regular wave."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import jax
import numpy as np
import scipy

from diffsea import AbstractVessel, InputError, Waves
from diffsea.base import GRAVITY, ROTATIONS, namespace_of
from diffsea.waves import passage, wavenumber
from identification.likelihood import load_errors, sensor_errors
from identification.likelihood.comparison import Comparison
from identification.likelihood.regular import function, steady
from identification.likelihood.regular.comparison import RegularComparison
from identification.likelihood.regular.likelihood import RegularLikelihood
from identification.likelihood.trial import AbstractTrial
from identification.likelihood.unknowns import Unknown
from identification.records.measurement import Measurement
from identification.summary import Notice

# From run to run, a tank's reflections and what is left of the start move an amplitude by about
# this share.
_REPEATS_TO = 0.05
# The standard deviation of the cubic roll stiffness in 1/rad^2. A wall-sided hull's is BM / 2 GM.
_HARDENING = 1.0
# A wave whose length along the hull is under this share of the hull's hardly moves it.
_SHORTEST = 0.2


def _breadth(vessel: AbstractVessel) -> float:
    try:
        return float(vessel.value("breadth"))
    except InputError:
        raise InputError(
            "a vessel in waves needs its waterplane. Give length and breadth."
        ) from None


class RegularTrial(AbstractTrial):
    """Its steady cycles are fitted. All the runs share the errors of the loads and the sensors."""

    part: ClassVar = "run"

    @classmethod
    def parts(
        cls, record: Measurement, vessel: AbstractVessel, alike: int
    ) -> tuple[list[Measurement], list[Notice]]:
        if len(record.channels) < 2:
            raise InputError(
                "with the wave's height unknown, one motion says nothing. Add heave; or give the "
                'wave under [[waves]], with sea = "waves" and fit_delay = true.'
            )
        # A tank's tracker gives the motions of the CG, and an accelerometer cannot.
        if {"surge_acceleration", "sway_acceleration"} & {x.quantity for x in record.readings}:
            record = sensor_errors.with_unknown_heights(record)
        return [record.between(*steady.steady_cycles(record, _breadth(vessel) / 2))], []

    @classmethod
    def shows_loads(cls, record: Measurement) -> bool:
        """Heave shows the wave's slope, and its direction is given."""
        return {"heave", "roll"} <= set(record.channels)

    @cached_property
    def harmonic(self) -> steady.Harmonic:
        return steady.harmonic_of(self.measurement)

    @cached_property
    def wave(self) -> tuple[Waves, float]:
        """Of unit amplitude, with its direction from the bow; and its signed encounter frequency.

        In a following sea, up to three waves are met at one frequency.
        """
        record, met = self.measurement, self.harmonic.omega
        run, depth = passage(record.track, *record.window), float(record.waves.depth)
        direction = record.options.direction - run.heading
        closing = run.speed * np.cos(direction)
        omega = np.geomspace(*record.options.band or (met / 20, 20 * met), 400)

        def encounter(omega: Any) -> Any:
            return omega - closing * np.asarray(wavenumber(np.asarray(omega), depth))  # pyright: ignore[reportArgumentType]

        crossings = np.flatnonzero(np.diff(np.abs(encounter(omega)) > met))
        roots: list[Any] = [
            scipy.optimize.brentq(lambda x: abs(encounter(x)) - met, omega[i], omega[i + 1])
            for i in crossings
        ]
        shortest = _SHORTEST * abs(np.cos(direction)) * float(self.subject.vessel.value("length"))
        roots = [x for x in roots if 2 * np.pi * GRAVITY / x**2 > shortest] or roots[:1]
        if len(roots) != 1:
            waves = " and ".join(f"{x:.3g}" for x in roots)
            raise InputError(
                f"{f'waves of {waves} rad/s are' if roots else 'no wave is'} met at {met:.3g} "
                "rad/s. Give `band`, as a range in rad/s that holds the wavemaker's frequency."
            )
        return Waves(1.0, roots[0], direction, 0.0, depth), float(encounter(roots[0]))

    def amplitudes(self, samples: Any) -> Any:
        """Of channels that are shaped (channel, time), and may be traced."""
        xp = namespace_of(samples)
        return xp.sum(self.harmonic.weights * xp.nan_to_num(samples), axis=1)

    def _growth(self, samples: Any, errors: Any) -> Any:
        """The roll amplitude's rate of change over itself. A roll that hardly shows has none."""
        if "roll" not in self.measurement.channels:
            return np.array(0j)
        xp, c = namespace_of(samples), self.measurement.channels.index("roll")
        amplitude = self.amplitudes(samples)[c]
        slope = xp.nan_to_num(samples[c]) @ self.harmonic.slopes[c]
        return slope * amplitude.conj() / (abs(amplitude) ** 2 + errors[c] ** 2)

    def nuisances(self) -> list[Unknown]:
        """The wave starts about as high as her largest motion."""
        record, k = self.measurement, float(self.wave[0].omega[0]) ** 2 / GRAVITY
        sizes = np.abs(self.amplitudes(record.values.T))
        sizes = sizes / self.harmonic.omega ** np.array(record.orders)
        sizes = sizes / np.where(np.isin(record.channels, ROTATIONS), k, 1)
        height = 2 * float(dict(zip(record.channels, sizes, strict=True)).get("heave", sizes.max()))
        return [Unknown(function.HEIGHT, self.number, height, 1e-3 * height, 0.0, unit="m")]

    def common_nuisances(self) -> list[Unknown]:
        vessel = self.subject.vessel
        found = sensor_errors.unknowns_of(self) + sensor_errors.of_the_place(self)
        phase = load_errors.PHASE if vessel.errors else load_errors.THREE_MODE_PHASE
        for mode in vessel.spectral_modes:
            if not self.hull_error or mode in load_errors.NEVER_TRUSTED:
                level, course = load_errors.GAINS[mode]
                stds = {"size": (np.hypot(level, course), course, course), "phase": (phase,) * 3}
                found += [
                    Unknown.normal(function.load_error_name(mode, part, n), None, 0, std)
                    for part, own in stds.items()
                    for n, std in enumerate(own)
                ]
        is_linear = not (vessel.can_capsize or "roll_cubic_stiffness" in self.free)
        if "roll" in vessel.spectral_modes and is_linear:
            found.append(Unknown.normal(function.HARDENING, None, 0, _HARDENING, unit="1/rad²"))
        return found

    def likelihood(self) -> RegularLikelihood:
        record, vessel, (wave, encounter) = self.measurement, self.subject.vessel, self.wave
        vessel.check_frequency_domain()
        from_north = Waves(1.0, wave.omega, record.options.direction, 0.0, wave.depth)
        vessel.check_voyage(from_north, record.track, in_time=False)
        breadth, measured = _breadth(vessel), self.amplitudes(record.values.T)
        errors = steady.errors_of(record, self.harmonic, breadth / 2, _REPEATS_TO)
        # A load's error turns through a radian as the frequency rises by half.
        along = np.log(float(wave.omega[0]) * np.sqrt(breadth / GRAVITY)) / np.log(1.5)
        shapes = np.array([1, np.cos(along), np.sin(along)])
        growth = self._growth(record.values.T, errors)
        arrays = jax.device_put((wave, np.array([encounter]), shapes, measured, errors, growth))
        return RegularLikelihood(
            function=function.RegularFunction(
                self.subject, self.extensions, *arrays, idle=self.idle_modes
            ),
            kinds=tuple(zip(record.channels, record.orders, strict=True)),
            measured=measured,
            errors=errors,
            period=np.array(2 * np.pi / self.harmonic.omega),
        )

    def with_samples(self, likelihood: RegularLikelihood, samples: Any) -> RegularLikelihood:
        measured = self.amplitudes(samples)
        growth = self._growth(samples, likelihood.errors)
        own = replace(likelihood.function, measured=measured, growth=growth)
        return replace(likelihood, function=own, measured=measured)

    def compare(self, *fitted: Any) -> Comparison:
        return RegularComparison(self, *fitted)
