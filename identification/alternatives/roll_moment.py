"""A further roll moment, linear in its numbers. One formula gives its columns and its force."""

import abc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import equinox as eqx
import numpy as np
from jaxtyping import Array

from diffsea import AbstractForce, AbstractVessel, Now
from identification.alternatives.base import Proposal
from identification.alternatives.scoring import Score, best_of
from identification.estimates.estimates import Estimates
from identification.likelihood.comparison import Columns, Comparison
from identification.likelihood.extension import AbstractExtension
from identification.likelihood.function import Numbers
from identification.likelihood.unknowns import Unknown
from identification.problem.setup import Setup

# A moment that a spectrum hides is measured apart, and to about this share at best.
_MEASURED_TO = 0.15


class RollMoment(AbstractExtension):
    """A roll moment that an alternative may propose. Give its `names` and its `shapes`.

    Each of its numbers is a share of the restoring moment at the heel `reach` in rad, of a roll at
    `omega` rad/s. `prior` has their means and standard deviations.
    """

    # Of its numbers. A property will do.
    names: ClassVar[Any]
    # Its own fields that are fitted too, with their standard deviations.
    tuned: ClassVar[dict[str, float]] = {}

    reach: float
    omega: float
    prior: Any = eqx.field(default=None, kw_only=True)

    @abc.abstractmethod
    def shapes(self, now: Any) -> list[Any]:
        """The moment that each number gives, over that restoring moment. `now` has the `time`, the
        `roll` and the `roll_rate` by name, as NumPy's arrays or JAX's."""

    @staticmethod
    def scales(parts: Sequence[Comparison]) -> tuple[float, float]:
        """The `reach` and `omega` of one file's parts."""
        reach = max(np.abs((x.path() or {})["roll"]).max() for x in parts)
        return float(reach) + 1e-12, 2 * np.pi / parts[0].periods["roll"]

    def columns(self, parts: Sequence[Comparison]) -> Columns:
        """Along their paths."""
        size = self.omega**2 * self.reach
        each = (x.by_roll_moment(size * np.array(self.shapes(x.path()))) for x in parts)
        return sum(each, Columns({}))

    @staticmethod
    def proposals(
        estimates: Estimates,
        parts: Sequence[Comparison],
        variants: Sequence["RollMoment"],
        code: str,
        cause: str,
        **odds: float,
    ) -> Iterator[Proposal]:
        """That one file's parts have the likeliest of these, unless they have it already."""
        records = tuple(x.trial.number for x in parts)
        new = [x for x in variants if parts[0].numbers.keys().isdisjoint(x.names)]
        if score := best_of(estimates.fit, [(x, x.columns(parts)) for x in new], **odds):
            moment = score.key
            if parts[0].trial.hidden_swing():
                moment = replace(moment, prior=measured(score))
            enlarged = partial(Setup.extended, records=records, extension=moment)
            yield Proposal(code, f"In {parts[0].file}, {cause}", records, score, enlarged)

    def unknowns(self, record: int) -> list[Unknown]:
        usual = np.outer([0, 3], np.ones(len(self.names)))
        means, stds = usual if self.prior is None else self.prior
        own = zip(self.names, means, stds, strict=True)
        tuned = [(f"{self.names[0]}_{n}", getattr(self, n), std) for n, std in self.tuned.items()]
        return [Unknown.normal(name, record, *x, unit="") for name, *x in [*own, *tuned]]

    def acting_on(self, vessel: AbstractVessel, numbers: Numbers) -> AbstractVessel:
        size = vessel.total_inertia("roll") * self.omega**2 * self.reach
        moment = replace(self, **{n: numbers[f"{self.names[0]}_{n}"] for n in self.tuned})
        force = _Force(moment, [size * numbers[name] for name in self.names])
        return vessel.replace(forces={**vessel.forces, f"_{self.names[0]}": force})


def measured(score: Score) -> np.ndarray:
    """The prior of numbers that the likelihood hides."""
    return np.array([score.coefficients, np.hypot(score.stds, _MEASURED_TO * score.coefficients)])


class _Force(AbstractForce):
    moment: RollMoment
    sizes: list[Array]

    def load(self, now: Now) -> dict[str, Any]:
        shapes = zip(self.sizes, self.moment.shapes(now), strict=True)
        return {"roll": sum(size * shape for size, shape in shapes)}
