"""A small regular wave in water that was thought to be calm."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from diffsea import AbstractForce, AbstractVessel, Now
from diffsea.base import MOTION_UNITS
from identification.alternatives.base import AbstractAlternative, Proposal
from identification.alternatives.choice import leaves_noise
from identification.alternatives.scoring import best_of
from identification.estimates.estimates import Estimates
from identification.likelihood.extension import AbstractExtension
from identification.likelihood.function import Numbers
from identification.likelihood.unknowns import Unknown
from identification.problem.setup import Setup
from identification.summary import Finding


class _Harmonic(AbstractForce):
    mode: str
    cosine: Array
    sine: Array
    omega: Array
    middle: Array

    def load(self, now: Now) -> dict[str, Array]:
        phase = self.omega * (now.time - self.middle)
        return {self.mode: self.cosine * jnp.cos(phase) + self.sine * jnp.sin(phase)}


class Wave(AbstractExtension):
    """A load near `omega` rad/s, whose two parts are measured by the deflection that they would
    give if they were steady. Its phase refers to the time `middle`, of a record of `duration` s."""

    name: str = eqx.field(static=True)
    mode: str = eqx.field(static=True)
    omega: float
    middle: float
    duration: float
    first_parts: tuple[float, float]
    reach: float

    def unknowns(self, record: int) -> list[Unknown]:
        parts = zip(("cosine", "sine"), self.first_parts, strict=True)
        sizes = [(part, first, self.reach, MOTION_UNITS[self.mode]) for part, first in parts]
        sizes.append(("frequency", self.omega, 2 * np.pi / self.duration, "rad/s"))
        return [Unknown.normal(f"{self.name}_{n}", record, *x, unit=unit) for n, *x, unit in sizes]

    def acting_on(self, vessel: AbstractVessel, numbers: Numbers) -> AbstractVessel:
        cosine, sine, omega = (numbers[f"{self.name}_{x}"] for x in ("cosine", "sine", "frequency"))
        spring = (
            vessel.total_inertia(self.mode) * (2 * np.pi / vessel.natural_period(self.mode)) ** 2
        )
        force = _Harmonic(
            self.mode, spring * cosine, spring * sine, omega, jnp.asarray(self.middle)
        )
        return vessel.replace(forces={**vessel.forces, f"_{self.name}": force})


def _frequencies(comparison: Any, channel: int) -> list[float]:
    """Round the residuals' highest peak near the resonance, and round the resonance itself."""
    (ts, residuals), natural = comparison.misfit(channel), 2 * np.pi / comparison.period(channel)
    even, step = np.linspace(ts[0], ts[-1], len(ts), retstep=True)
    power = np.abs(np.fft.rfft(np.interp(even, ts, residuals), 2 * len(even)))
    omega = 2 * np.pi * np.fft.rfftfreq(2 * len(even), step)
    peak = omega[np.argmax(power * (np.abs(omega / natural - 1.5) < 1.1))]
    offsets = omega[1] * np.linspace(-1, 1, 5)
    return [*(peak + offsets), *(natural + offsets)]


def _measured(r: int, name: str, estimates: Estimates) -> str:
    omega = estimates.fit.comparisons[r].numbers[f"{name}_frequency"]
    return f" at a period of {2 * np.pi / omega:.3g} s"


def _leaves_noise(r: int, _: Estimates, larger: Estimates) -> bool:
    """A wave can mimic any slow error of the model, so nothing less will do."""
    return leaves_noise([larger.fit.comparisons[r].leftovers])


class ForcingWave(AbstractAlternative):
    findings: ClassVar = {
        "forcing_wave": Finding("The water of a decay is not calm", "Wait for calmer water.")
    }

    def propose(self, estimates: Estimates) -> Iterator[Proposal]:
        """Its steady response is a sine wave. The fit's first state takes up the rest."""
        for r, comparison in estimates.fit.free_motions():
            record, c, swing = comparison.record, comparison.clearest, comparison.prediction()
            ts, natural, size = record.ts, 2 * np.pi / comparison.period(c), np.abs(swing[c]).max()
            middle, own = float(ts[0] + ts[-1]) / 2, np.eye(len(swing))[:, [c]] * size
            phases = {float(omega): omega * (ts - middle) for omega in _frequencies(comparison, c)}
            waves = {w: np.array([np.cos(x), np.sin(x)])[:, None] * own for w, x in phases.items()}
            variants = [(omega, comparison.by_prediction(x)) for omega, x in waves.items()]
            if not (score := best_of(estimates.fit, variants, np.ptp(ts) * natural / np.pi)):
                continue
            mode = record.channels[c]
            omega = score.key
            name = f"wave_{len(comparison.trial.extensions)}"
            response = size * complex(*score.coefficients) / (-1j * omega) ** record.orders[c]
            # The damping is in doubt, so the first guess takes a ratio that is usual in roll.
            load = response * (1 - (omega / natural) ** 2 - 2j * 0.03 * omega / natural)
            reach = float(size * comparison.as_motion(c))
            wave = Wave(name, mode, omega, middle, float(np.ptp(ts)), (load.real, load.imag), reach)
            yield Proposal(
                "forcing_wave",
                f"In {record.name}, the water is not calm, and a wave forces the {mode}",
                (r,),
                score,
                partial(Setup.extended, records=[r], extension=wave),
                partial(_leaves_noise, r),
                measured=partial(_measured, r, name),
            )
