"""The seam between a kind of record and everything that searches, judges or reports a fit."""

import abc
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Array

from diffsea import AbstractVessel
from identification.records.measurement import Measurement
from identification.unknowns import Unknown

# A factor on the given wave amplitudes. It is never fitted, but estimates may rest on it.
WAVE_AMPLITUDE = "wave_amplitude"
# A channel's motion counts as explained once it lowers the chi-square by more than a search
# among periods does in pure noise.
CHANCE = 40.0
# Misfit beyond chance, as a share of a channel's motion, that is worth another start and a warning;
# and that leaves nothing to rely on.
STRUCTURED, POOR = 0.15, 0.5


@dataclass(frozen=True)
class Focus:
    """The part of a record that counts: up to a time in s, within a band in rad/s, or only the
    levels of its spectra."""

    until: float = np.inf
    band: tuple[float, float] = (0.0, np.inf)
    levels_only: bool = False


@dataclass(frozen=True)
class Term(abc.ABC):
    """One record's negative log likelihood, with its gradient and Gauss-Newton matrix in SI by
    the unknowns at `places`. `trusted` is False if the solve's step was too long."""

    loss: float
    gradient: np.ndarray
    curvature: np.ndarray
    places: list[int]
    nrmse: list[float]
    trusted: bool

    @abc.abstractmethod
    def structured(self) -> list[float]:
        """Each channel's misfit beyond chance, over its standard deviation."""

    @abc.abstractmethod
    def inflations(self, is_parameter: np.ndarray) -> list[float]:
        """How many times each channel's samples are overcounted. The mask spans all unknowns."""


@dataclass(frozen=True)
class Agreement:
    """How one channel compares with the model. It is silent if nothing can be learnt from it."""

    nrmse: float
    structured: float
    samples: int
    variance: float
    is_silent: bool


@dataclass(frozen=True)
class Comparison(abc.ABC):
    """One record against the fitted model, and what it says of the numbers called `names`.

    `rows` holds the weighted slopes by those and then the residuals, turned so that few rows say
    it all. `scores`, shaped (name, channel, frequency), is what each independent part of the noise
    adds to the gradient, and `freedom` the share of each part that the fit has left.
    """

    record: Measurement
    channels: list[Agreement]
    names: list[str]
    rows: np.ndarray
    scores: np.ndarray
    freedom: np.ndarray

    @abc.abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """Measured and predicted values, in SI and the project's signs."""


class RecordModel(abc.ABC):
    """One record with its vessel, and the places of its unknowns in the fit's vector.

    `nuisances` are the unknowns that it needs besides the vessel's parameters.
    """

    measurement: Measurement
    vessel: AbstractVessel
    nuisances: list[Unknown]
    places: dict[str, int]
    fixed: dict[str, float]

    def place(self, parameters: Mapping[str, int], first: int) -> None:
        """Take the places of the free parameters, and of the first of the nuisances."""
        self.places = dict(parameters) | {x.name: i for i, x in enumerate(self.nuisances, first)}
        self.fixed = {n: float(v) for n, v in self.vessel.given().items() if n not in self.places}
        if self.measurement.waves.count and not self.measurement.options.is_spectral:
            self.fixed[WAVE_AMPLITUDE] = 1.0

    def own_values(self, values: np.ndarray) -> dict[str, float]:
        """This record's unknowns by name, from the fit's vector."""
        return {name: float(values[place]) for name, place in self.places.items()}

    def vessel_at(self, values: np.ndarray) -> AbstractVessel:
        """The record's vessel with the fit's values."""
        own = self.own_values(values)
        return self.vessel.replace(**{n: own[n] for n in own if n in self.vessel.descriptions})

    @abc.abstractmethod
    def term(self, values: np.ndarray, inflations: Sequence[float] | None, focus: Focus) -> Term:
        """The record's part of the loss."""

    @abc.abstractmethod
    def compare(
        self, values: np.ndarray, inflations: Sequence[float], parameters: Collection[str]
    ) -> Comparison:
        """The record at the optimum, with slopes by its unknowns and its fixed inputs."""

    @abc.abstractmethod
    def loss_function(self, inflations: Sequence[float]) -> Callable[[Array], Array]:
        """The loss of `term` as a JAX function of the fit's vector."""

    @abc.abstractmethod
    def reversed(self, channel: int) -> Self:
        """The same model, of a record in which one channel has the other sign."""
