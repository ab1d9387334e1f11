"""The seam between a kind of record and the host, which sets a fit up."""

import abc
import importlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, ClassVar

from diffsea import AbstractVessel
from diffsea.base import SIX_MODES
from diffsea.solve import Instrumented
from identification.case import RecordOptions
from identification.likelihood.base import AbstractLikelihood
from identification.likelihood.extension import AbstractExtension
from identification.likelihood.function import Evaluation, Numbers
from identification.likelihood.unknowns import Unknown
from identification.records.measurement import Measurement
from identification.summary import Notice


@dataclass(frozen=True, eq=False)
class AbstractTrial(abc.ABC):
    """A record with its own vessel and sensors, of whose parameters and arrays these are `free`.

    `owner` is the record that holds the parameters which are not shared by all. `hull_error` is how
    far its wave loads are trusted, if they are. `solver` is a user's own Diffrax solver.
    """

    # What each of a file's several parts is called.
    part: ClassVar[str] = "part"
    # Whether nothing should drive the motion, so that its damping is read as a tank reads it.
    is_free_motion: ClassVar[bool] = False
    # Whether linear and quadratic damping can be told apart, and whether `monitor` can use it.
    shows_amplitudes: ClassVar[bool] = True
    can_be_monitored: ClassVar[bool] = False

    number: int
    measurement: Measurement
    subject: Instrumented
    free: Collection[str]
    owner: int
    extensions: tuple[AbstractExtension, ...] = ()
    hull_error: float | None = None
    solver: Any = None

    @classmethod
    def parts(
        cls, record: Measurement, vessel: AbstractVessel, alike: int
    ) -> tuple[list[Measurement], list[Notice]]:
        """The stretches of a record that are fitted, where the fit has so many `alike` records."""
        return [record], []

    @classmethod
    def shows_loads(cls, record: Measurement) -> bool:
        """Whether the sizes of its motions show KG and the sensor's place, with no wave record."""
        return False

    @classmethod
    def bounds(cls, record: Measurement) -> dict[str, tuple[float, float]]:
        """Those that such a record needs, unless another record or a prior fixes the parameter."""
        return {}

    def hidden_swing(self) -> float | None:
        """The RMS roll in rad, if its likelihood hides the path of the roll and shows only that."""
        return None

    @property
    def idle_modes(self) -> tuple[str, ...]:
        """Those but roll that have no quadratic damping. A fit in frequency is faster without."""
        given = self.subject.vessel.given()
        names = {mode: f"{mode}_quadratic_damping" for mode in SIX_MODES if mode != "roll"}
        return tuple(m for m, n in names.items() if n not in self.free and given.get(n, 1) == 0)

    def inputs(self) -> dict[str, float]:
        """The numbers that the likelihood takes besides its nuisance parameters."""
        return {name: float(x) for name, x in self.subject.given().items()}

    @abc.abstractmethod
    def nuisances(self) -> list[Unknown]:
        """The unknowns that the record needs besides the free parameters."""

    def common_nuisances(self) -> list[Unknown]:
        """Those that it shares with every record that has the same one, with the same prior."""
        return []

    @abc.abstractmethod
    def likelihood(self) -> AbstractLikelihood:
        """Of the record's own samples."""

    @abc.abstractmethod
    def with_samples(self, likelihood: Any, samples: Any) -> AbstractLikelihood:
        """Of others at the same times, shaped (channel, time). They may be traced."""

    def refined(self, likelihood: Any, numbers: Numbers) -> AbstractLikelihood:
        """One that should be accurate at these numbers, with room for the fit to move."""
        return likelihood

    def finer(self, likelihood: Any, numbers: Numbers) -> AbstractLikelihood:
        """The same, after one that was not."""
        return likelihood

    def surveyed(
        self, likelihood: Any, numbers: Numbers, evaluate: Callable[[Any, Numbers], Evaluation]
    ) -> tuple[AbstractLikelihood, Numbers]:
        """The likelihood with what it needs to know of the first guesses, and changes to those."""
        return likelihood, {}

    def leads(self, likelihood: Any, numbers: Numbers) -> list[Numbers]:
        """Changes to the first guesses that are better starts than its oscillators give."""
        return []

    @abc.abstractmethod
    def compare(self, *fitted: Any) -> Any:
        """Its `Comparison`, from that class's other fields."""


def trial_class(options: RecordOptions) -> type[AbstractTrial]:
    """That of a kind of record."""
    module, _, name = options.kind.trial.rpartition(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), name)
