"""A further roll moment, linear in its numbers. One formula gives its columns and its force."""

import abc
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from jaxtyping import Array

from diffsea import AbstractForce, AbstractVessel, Now
from identification.alternatives.base import Proposal
from identification.alternatives.scoring import best_of
from identification.estimates.estimates import Estimates
from identification.likelihood.comparison import Columns, Comparison
from identification.likelihood.extension import AbstractExtension
from identification.likelihood.function import Numbers
from identification.likelihood.unknowns import Unknown
from identification.problem.setup import Setup


class RollMoment(AbstractExtension):
    """Each of its numbers is a share of the restoring moment at the heel `reach` in rad, of a roll
    at `omega` rad/s."""

    reach: float
    omega: float

    @property
    @abc.abstractmethod
    def names(self) -> tuple[str, ...]:
        """Of its numbers."""

    @abc.abstractmethod
    def shapes(self, now: Any) -> list[Any]:
        """The moment that each number gives, over that restoring moment. `now` has the `time`, the
        `roll` and the `roll_rate` by name, as NumPy's arrays or JAX's."""

    @staticmethod
    def scales(estimates: Estimates) -> Iterator[tuple[int, float, float]]:
        """Each fitted record that has a path of roll, with that path's `reach` and `omega`."""
        for r in estimates.fit.fitted:
            comparison = estimates.fit.comparisons[r]
            if path := comparison.path():
                reach = float(np.abs(path["roll"]).max()) + 1e-12
                yield r, reach, 2 * np.pi / comparison.periods["roll"]

    def columns(self, comparison: Comparison) -> Columns:
        """Along a record's fitted path."""
        shapes = np.array(self.shapes(comparison.path()))
        return comparison.by_roll_moment(self.omega**2 * self.reach * shapes)

    def proposal(self, estimates: Estimates, record: int, code: str, cause: str) -> Proposal:
        """That one record has this moment, scored by its columns."""
        score = best_of(estimates.fit, [(self, self.columns(estimates.fit.comparisons[record]))])
        enlarged = partial(Setup.extended, number=record, extension=self)
        return Proposal(code, cause, (record,), score, enlarged)

    def unknowns(self, record: int) -> list[Unknown]:
        return [Unknown.normal(name, record, 0.0, 3.0, unit="") for name in self.names]

    def acting_on(self, vessel: AbstractVessel, numbers: Numbers) -> AbstractVessel:
        size = vessel.total_inertia("roll") * self.omega**2 * self.reach
        force = _Force(self, [size * numbers[name] for name in self.names])
        return vessel.replace(forces={**vessel.forces, f"_{self.names[0]}": force})


class _Force(AbstractForce):
    moment: RollMoment
    sizes: list[Array]

    def load(self, now: Now) -> dict[str, Any]:
        shapes = zip(self.sizes, self.moment.shapes(now), strict=True)
        return {"roll": sum(size * shape for size, shape in shapes)}
