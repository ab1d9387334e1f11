"""The numbers that a fit solves for, and the coordinates in which it moves them."""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import equinox as eqx
import numpy as np
from jaxtyping import Bool, Float

from diffsea.base import AnyArray, namespace_of
from identification.case import Prior

# Names with their shapes, in the order in which their entries follow each other in one vector.
Layout = tuple[tuple[str, tuple[int, ...]], ...]


def by_name(layout: Layout, vector: Any) -> dict[str, Any]:
    """The vector's numbers and arrays."""
    named, first = {}, 0
    for name, shape in layout:
        named[name] = vector[first:][: math.prod(shape)].reshape(shape) if shape else vector[first]
        first += math.prod(shape)
    return named


@dataclass(frozen=True)
class Unknown:
    """One number in SI, or one entry of an array of this `shape`.

    `record` is None if the records share it. All the runs of a `condition` share what its record
    has. A nuisance parameter is one that a record needs and nobody asked for. It is reported if it
    has a `unit`.

    `scale` is the size below which the search moves it in even steps; above it, it moves by
    factors. A positive quantity has a tiny scale, and so is in effect fitted as its logarithm.
    That size is counted from `origin`.
    """

    name: str
    record: int | None
    start: float
    scale: float
    lower: float = -np.inf
    upper: float = np.inf
    prior: Prior | None = None
    role: Literal["parameter", "array", "nuisance"] = "nuisance"
    origin: float = 0.0
    condition: str | None = None
    unit: str | None = None
    shape: tuple[int, ...] = ()

    @staticmethod
    def normal(name: str, record: int | None, mean: Any, std: Any, **others: Any) -> "Unknown":
        """With a normal prior, at whose mean it starts. It moves in even steps within that."""
        prior = Prior(mean=float(mean), std=float(std))
        return replace(Unknown(name, record, prior.mean, 3 * prior.std, prior=prior), **others)

    @property
    def label(self) -> str:
        if self.record is None:
            return self.name
        return f"{self.name} ({self.condition or f'record {self.record + 1}'})"


class Space(eqx.Module):
    """The unknowns as arrays. The search sees `u`, where a value is `origin + scale sinh(u)`.

    A prior has a `mean`, and the inverse of its standard deviation as `weight`.
    """

    origin: Float[AnyArray, " unknown"]
    scale: Float[AnyArray, " unknown"]
    lower: Float[AnyArray, " unknown"]
    upper: Float[AnyArray, " unknown"]
    mean: Float[AnyArray, " unknown"]
    weight: Float[AnyArray, " unknown"]
    records: tuple[int | None, ...] = eqx.field(static=True)
    roles: tuple[str, ...] = eqx.field(static=True)
    layout: Layout = eqx.field(static=True)

    @staticmethod
    def of(unknowns: Sequence[Unknown]) -> "Space":
        ranges = [(x.origin, x.scale, x.lower, x.upper) for x in unknowns]
        priors = [(x.prior.mean, 1 / x.prior.std) if x.prior else (0, 0) for x in unknowns]
        records, roles = zip(*((x.record, x.role) for x in unknowns), strict=True)
        layout = tuple(key for key, _ in itertools.groupby(unknowns, lambda x: (x.label, x.shape)))
        return Space(*np.hstack([ranges, priors]).T, records=records, roles=roles, layout=layout)

    @property
    def is_parameter(self) -> np.ndarray:
        return np.array(self.roles) == "parameter"

    @property
    def is_asked(self) -> np.ndarray:
        """The parameters and the arrays of forces."""
        return np.array(self.roles) != "nuisance"

    def nuisances_of(self, records: Collection[int]) -> np.ndarray:
        """Which unknowns are those records' own nuisance parameters."""
        return np.array([r in records for r in self.records]) & ~self.is_asked

    def values(self, u: Any) -> Any:
        """In SI."""
        xp = namespace_of(u)
        return xp.clip(self.origin + self.scale * xp.sinh(u), self.lower, self.upper)

    def sizes(self, u: Any) -> Any:
        """The derivative of each value by its `u`."""
        return self.scale * namespace_of(u).cosh(u)

    def coordinates(self, values: Any) -> Any:
        """The `u` of these values, or of the nearest within the bounds."""
        xp = namespace_of(values, self.scale)
        return xp.arcsinh((xp.clip(values, self.lower, self.upper) - self.origin) / self.scale)

    @property
    def bounds(self) -> Float[AnyArray, "2 unknown"]:
        """Of `u`."""
        return self.coordinates(namespace_of(self.scale).stack([self.lower, self.upper]))

    def at_bound(self, u: Any) -> Bool[AnyArray, " unknown"]:
        return abs(self.bounds - u).min(axis=0) < 1e-9

    def prior_residuals(self, values: Any) -> Any:
        """Whitened, and zero where there is no prior."""
        return (values - self.mean) * self.weight
