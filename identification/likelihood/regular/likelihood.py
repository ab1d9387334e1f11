"""A run that is compared with the model's steady motions."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Complex

from diffsea.base import AnyArray, namespace_of
from identification.likelihood.base import AbstractLikelihood, Noise, Oscillator
from identification.likelihood.function import Evaluation, Numbers, Weighing
from identification.likelihood.regular.function import RegularFunction

# A tank sets its waves about the resonance. So the search starts from these multiples of a run's
# period, with a damping ratio that leaves the valley broad.
_ABOUT, _BROAD, _READ_TO = np.array([1.0, 1.4, 0.7]), 0.1, 0.03
# Chance leaves a miss of over so many standard deviations in one amplitude of twenty.
_BY_CHANCE = 2.45


class RegularLikelihood(AbstractLikelihood):
    """The `measured` amplitudes with their `errors`, at a `period` in s."""

    # The runs on one side of a resonance may be met by another on the far side.
    is_decisive: ClassVar = False

    function: RegularFunction  # pyright: ignore[reportIncompatibleVariableOverride]
    measured: Complex[AnyArray, " channel"]
    errors: AnyArray
    period: AnyArray

    def residuals(self, numbers: Numbers) -> AnyArray:
        return self.function(numbers, Weighing(np.ones(len(self.kinds)))).residuals.ravel()

    def oscillators(self) -> list[Oscillator]:
        if "roll" not in [mode for mode, _ in self.kinds]:
            return []
        periods = self.period * _ABOUT
        return [Oscillator("roll", periods, _BROAD + 0 * periods, _READ_TO + 0 * self.period)]

    def _misses(self, found: Evaluation) -> AnyArray:
        return abs(self.measured - found.details["predicted"])

    def share_of_motion(self, misses: AnyArray) -> AnyArray:
        """A motion that is lost in its error counts as that large."""
        return misses / namespace_of(misses).maximum(abs(self.measured), 4 * self.errors)

    def beyond_chance(self, misses: AnyArray) -> AnyArray:
        """The same of what the errors do not account for."""
        excess = namespace_of(misses).maximum(misses**2 - (_BY_CHANCE * self.errors) ** 2, 0)
        return self.share_of_motion(excess**0.5)

    def nrmse(self, found: Evaluation) -> AnyArray:
        return self.share_of_motion(self._misses(found)) + 1e-12

    def structured(self, found: Evaluation) -> AnyArray:
        return self.beyond_chance(self._misses(found))

    def noise(self, found: Evaluation, names: Sequence[str], is_asked: Any) -> Noise:
        """A run that misses by more than its errors counts for less. Its wave takes two of its
        degrees of freedom."""
        xp, count = namespace_of(found.loss), len(self.kinds)
        mean_square = xp.sum((self._misses(found) / self.errors) ** 2) / (2 * count - 2)
        inflations = xp.maximum(mean_square, np.ones(count))
        scatter = inflations * (self.errors / found.details["errors"]) ** 2
        return Noise(
            inflations=inflations,
            residuals=found.residuals.ravel(),
            jacobian=found.jacobian.reshape(len(names), -1),
            scores=found.jacobian * xp.sqrt(scatter)[:, None],
            freedom=xp.ones((count, 2)),
            is_silent=xp.zeros(count, bool),
            structured=self.structured(found),
            model_error=xp.zeros(count),
            levels=xp.zeros(count),
        )

    def is_trusted(self, numbers: Numbers, details: dict[str, Any]) -> Any:
        return super().is_trusted(numbers, details) & details["is_settled"]
