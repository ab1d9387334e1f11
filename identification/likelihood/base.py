"""The seam between a kind of record and the search. All here takes NumPy's arrays or JAX's."""

import abc
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import equinox as eqx
import numpy as np
from jaxtyping import Bool, Float

from diffsea.base import AnyArray
from identification.likelihood.function import AbstractFunction, Evaluation, Numbers

# A factor on the given wave amplitudes. It is never fitted, but estimates may rest on it.
WAVE_AMPLITUDE = "wave_amplitude"
# A channel's motion counts as explained once it lowers the chi-square by more than a search
# among periods does in pure noise.
CHANCE = 40.0
# Misfit beyond chance, as a share of a channel's motion, that is worth another start and a warning;
# and that leaves nothing to rely on.
STRUCTURED, POOR = 0.15, 0.5
# The `strain` that is worth trying a larger model for. A real hull's is up to about this.
STRAINED = 20.0
# A model's error changes with frequency no faster than the response does, so within the half-power
# width of a resonance it is one error and not many. That width is twice the damping ratio, over the
# frequency, and a ship's in roll is about 0.05.
ONE_PIECE = 2 * 0.05
# A resonance's band, as factors on its frequency. At its ends the motion is still magnified 1.6
# times, so within it the hull matters more than the load's shape.
RESONANT = (0.6, 1.6)
# The noise is averaged over about 22 independent numbers. Student's t allows for so few.
WINDOW = np.hanning(35)[1:-1] / np.hanning(35).sum()
WARM_UPS = 3


class Oscillator(NamedTuple):
    """The periods in s that a record suggests for one mode, the likeliest first, each with its
    damping ratio. `error` is how far the logarithm of the right one may be off."""

    mode: str
    periods: Float[AnyArray, " rank"]
    ratios: Float[AnyArray, " rank"]
    error: Float[AnyArray, ""]


class Noise(NamedTuple):
    """What a record's residuals say of its noise.

    `residuals` and their `jacobian` are zero where nothing can be learnt. `scores` is what each
    independent part of the noise adds to the gradient, and `freedom` the share of each part that
    the fit has left.
    `model_error` is the share of a channel's motion that the model itself misses, and `levels`
    its density where that counts as noise.
    """

    inflations: Float[AnyArray, " channel"]
    residuals: Float[AnyArray, " residual"]
    jacobian: Float[AnyArray, "column residual"]
    scores: Float[AnyArray, "column channel part"]
    freedom: Float[AnyArray, "channel part"]
    is_silent: Bool[AnyArray, " channel"]
    structured: Float[AnyArray, " channel"]
    model_error: Float[AnyArray, " channel"]
    levels: Float[AnyArray, " channel"]
    density: Any = None


class AbstractLikelihood(eqx.Module):
    """One record. `kinds` has each channel's mode, and how often the channel differentiates it."""

    # Whether a close fit must be the best. If not, every start is followed and compared.
    is_decisive: ClassVar[bool] = True

    function: AbstractFunction
    kinds: tuple[tuple[str, int], ...] = eqx.field(static=True)

    @abc.abstractmethod
    def residuals(self, numbers: Numbers) -> AnyArray:
        """Whitened, for a user's own least squares."""

    @abc.abstractmethod
    def oscillators(self) -> list[Oscillator]:
        """What the record shows before any descent."""

    @abc.abstractmethod
    def nrmse(self, found: Evaluation) -> Float[AnyArray, " channel"]:
        """Each channel's RMS residual over its standard deviation."""

    @abc.abstractmethod
    def structured(self, found: Evaluation) -> Float[AnyArray, " channel"]:
        """The part of that which is beyond chance."""

    @abc.abstractmethod
    def noise(self, found: Evaluation, names: Sequence[str], is_asked: Any) -> Noise:
        """The Jacobian's columns have these `names`. Those that were fitted come first, and
        `is_asked` marks the ones among them that are no nuisance parameters."""

    def inflations(self, found: Evaluation, names: Sequence[str], is_asked: Any) -> tuple[Any, Any]:
        """The `inflations` and `levels` of that."""
        noise = self.noise(found, names, is_asked)
        return noise.inflations, noise.levels

    def first_values(self, shown: Sequence[Oscillator], numbers: Numbers) -> Numbers:
        """The nuisance parameters that can be read off the record, if those are its periods."""
        return {}

    def variants(self) -> list[dict[str, np.ndarray]]:
        """Changes to their first guesses that lead to different optima."""
        return [{}]

    def knowing(self, numbers: Numbers) -> "AbstractLikelihood":
        """Without the variants that these numbers, from a smaller model's fit, rule out."""
        return self

    def warm_ups(self, shown: Sequence[Oscillator], is_cold: bool) -> Any:
        """The focus of each short descent that leads into the right valley, or else infinity.

        `is_cold` says that the nuisance parameters are first guesses. At a focus of zero, only
        those move.
        """
        return np.full(WARM_UPS, np.inf)

    def is_trusted(self, numbers: Numbers, details: dict[str, Any]) -> Any:
        """Whether the calculation that gave these details was accurate."""
        return sum(numbers.get(f"{mode}_quadratic_damping", 0) for mode in self.function.idle) == 0
