"""A record that is compared with the model's cross-spectra."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Bool, Complex, Float

from diffsea.base import AnyArray, namespace_of, pack, smoothed
from identification.likelihood import base
from identification.likelihood.base import AbstractLikelihood, Noise, Oscillator
from identification.likelihood.function import Evaluation, Numbers, Weighing
from identification.likelihood.spectral.function import SpectralFunction
from identification.likelihood.spectral.periodogram import densities_of
from identification.likelihood.spectral.start import roll_candidates

# With so many nuisance parameters, this much misfit already means that the model has failed.
_VOID = 2 * base.STRUCTURED
# How far the logarithm of a period that a spectrum suggests may be off.
_READ_TO = 0.03
# One mode alone rests on the shape that is assumed of its sea, whose error doubles the variance.
_ALONE = 2.0


class SpectralLikelihood(AbstractLikelihood):
    """The periodogram's bins and `matrices`, from `duration` s of record. `seas` are the
    `variants`, and `has_a_say` marks each channel's band."""

    # A peak of the waves may pass for the resonance, and fit closely.
    is_decisive: ClassVar = False

    function: SpectralFunction  # pyright: ignore[reportIncompatibleVariableOverride]
    omega: Float[AnyArray, " bin"]
    widths: Float[AnyArray, " bin"]
    counts: Float[AnyArray, " bin"]
    matrices: Complex[AnyArray, "bin channel channel"]
    has_a_say: Bool[AnyArray, "bin channel"]
    duration: Float[AnyArray, ""]
    seas: list[dict[str, AnyArray]]

    @property
    def energy(self) -> Float[AnyArray, "bin channel"]:
        """Each bin's part of the channels' variances."""
        return densities_of(self.matrices) * self.widths[:, None] * self.has_a_say

    @property
    def _pairs(self) -> Bool[AnyArray, "bin channel channel"]:
        return self.has_a_say[:, :, None] & self.has_a_say[:, None, :]

    def residuals(self, numbers: Numbers) -> AnyArray:
        """Over the scatter that the model expects of each bin."""
        function = self.function
        expected = function(numbers, Weighing(np.ones(len(self.kinds)))).details["expected"]
        misses = pack(function.measured - expected)
        whitened = function.whitened(misses, expected + function.floor_matrices)[0]
        return (function.as_residuals(whitened) * function.counts**0.5).ravel()

    def oscillators(self) -> list[Oscillator]:
        if "roll" not in (channels := [mode for mode, _ in self.kinds]):
            return []
        periods, ratios = roll_candidates(self.omega, self.counts, self.matrices, channels)
        return [Oscillator("roll", periods, ratios, _READ_TO + 0 * periods[0])]

    def variants(self) -> list[dict[str, Any]]:
        return self.seas

    def knowing(self, numbers: Numbers) -> "SpectralLikelihood":
        if "ahead" not in self.seas[0] or "ahead" not in numbers:
            return self
        return replace(
            self, seas=[max(self.seas, key=lambda x: x["ahead"][0] * numbers["ahead"][0])]
        )

    def warm_ups(self, shown: Sequence[Oscillator], is_cold: bool) -> Any:
        return np.array([0 if is_cold else np.inf, np.inf, np.inf])

    def nrmse(self, found: Evaluation) -> AnyArray:
        """Of the spectra's square roots."""
        ratios = densities_of(found.details["expected"]) / densities_of(self.matrices)
        return (((ratios**0.5 - 1) ** 2 * self.energy).sum(axis=0) / self.energy.sum(axis=0)) ** 0.5

    def _share(self, excess: Float[AnyArray, "bin channel channel"]) -> AnyArray:
        """By chance alone, the root of a bin's density errs by 1 / (4 m) in the mean square."""
        xp, weights = namespace_of(excess), self.energy**0.5
        weights = weights / weights.sum(axis=0) / (4 * self.counts[:, None] + 1e-300)
        mean = (excess * self._pairs).sum(axis=2) / xp.maximum(self._pairs.sum(axis=2), 1)
        beyond = xp.sum(weights * mean, axis=0)
        return xp.sqrt(xp.maximum(beyond - 3 * xp.linalg.norm(weights, axis=0), 0))

    def structured(self, found: Evaluation) -> AnyArray:
        return self._share(abs(found.details["misses"]) ** 2 - 1)

    def _has_failed(self, found: Evaluation) -> AnyArray:
        """By channel, whether the misfit is large, and also carries on from bin to bin. A sea of
        few components only scatters more than a real one."""
        misses, structured = found.details["misses"], self.structured(found)
        carried = self._share((misses * namespace_of(misses).roll(misses, 1, axis=0).conj()).real)
        return (structured > base.POOR) | (structured > _VOID) & (carried > base.STRUCTURED)

    def inflations(self, found: Evaluation, names: Sequence[str], is_asked: Any) -> tuple[Any, Any]:
        xp, squares = namespace_of(found.loss), abs(found.details["misses"]) ** 2
        mean_square = squares.sum() / self._pairs.sum()
        return xp.maximum(mean_square, np.ones(len(self.kinds))), xp.zeros(len(self.kinds))

    def noise(self, found: Evaluation, names: Sequence[str], is_asked: Any) -> Noise:
        xp, details, structured = namespace_of(found.loss), found.details, self.structured(found)
        floor = xp.asarray(self.function.floor)
        excess = (densities_of(details["expected"]) + floor) / (details["floors"] + floor)
        is_silent = 2 * self.counts @ (excess - 1 - xp.log(excess)) < base.CHANCE
        # Nor is anything learnt of a mode whose spectrum the model does not describe.
        modes = {name: x.modes for name, x in self.function.subject.described.items()}
        belongs = np.array([[m in modes.get(name, ()) for m, _ in self.kinds] for name in names])
        is_void = (belongs & (is_silent | self._has_failed(found))).any(axis=1)
        jacobian = found.jacobian * ~is_void[:, None, None]

        # Where residuals are larger than the model says, or run together, the intervals follow. The
        # second is Bartlett's kernel over three bins, and both are averaged over three such runs.
        unit = found.residuals * details["inflation"] ** 0.5
        in_runs = 3 * smoothed(unit, np.ones(3) / 3) ** 2
        scatter = xp.maximum(smoothed(xp.stack([unit**2, in_runs]), np.ones(9) / 9).max(axis=0), 1)
        # Chance moves the root of the mean of n ordinates by 1 / (4 n) in the mean square. A misfit
        # that survives every nuisance parameter adds its own square, over each band of one piece.
        frequencies = self.omega @ self.energy / self.energy.sum(axis=0)
        ordinates = base.ONE_PIECE * frequencies * self.duration / (2 * np.pi)
        scatter = scatter * (1 + xp.max(4 * ordinates * structured**2)) / details["inflation"]
        scatter = scatter * (_ALONE if "trains" in names else 1)
        inflations, levels = self.inflations(found, names, is_asked)
        return Noise(
            inflations=inflations,
            residuals=found.residuals.ravel(),
            jacobian=jacobian.reshape(len(names), -1),
            scores=jacobian * xp.sqrt(scatter),
            freedom=xp.ones_like(scatter),
            is_silent=is_silent,
            structured=structured,
            model_error=0 * structured,
            levels=levels,
            density=scatter.ravel(),
        )
