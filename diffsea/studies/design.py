"""The cases of a study: a grid, a quasi-random sample, or each point of one with the other."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import qmc

from diffsea.base import limits
from diffsea.base.errors import InputError, located
from diffsea.studies.case import Case
from diffsea.waves.field import Waves

Ranges = Mapping[str, tuple[float, float]]


def is_seed(name: str) -> bool:
    """Whether a parameter is a wave train's seed."""
    return name.partition("_")[0] == "seed"


def sobol(dimensions: int, count: int) -> np.ndarray:
    """Scrambled Sobol points in the unit cube, always the same, shaped (count, dimensions)."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The balance properties")
        return qmc.Sobol(dimensions, seed=0).random(count)  # pyright: ignore[reportCallIssue]


@dataclass(frozen=True)
class Design:
    """Values by parameter. Each of `grid` is an axis; those of `sample` share the last one."""

    grid: dict[str, np.ndarray]
    sample: dict[str, np.ndarray]

    @staticmethod
    def over(
        case: Case, grid: Mapping[str, Any], ranges: Ranges, samples: int | None = None
    ) -> "Design":
        """The design, with its names and its extreme values checked against the case."""
        if bool(ranges) != bool(samples) or not (grid or ranges):
            raise InputError("give a grid, or both ranges and samples, or all three.")
        if both := grid.keys() & ranges.keys():
            raise InputError(f"{both.pop()} is in both the grid and the ranges. Keep one.")
        count = math.prod(len(x) if hasattr(x, "__len__") else 1 for x in grid.values())
        limits.refuse_past(limits.CASES, count * (samples or 1), "cases", "Use fewer values.")
        axes = {name: np.ravel(values).astype(float) for name, values in grid.items()}
        for name, values in axes.items():
            if not len(values) or len(np.unique(values)) < len(values):
                raise InputError(f"{name} needs one or more values, and none of them twice.")
            if is_seed(name) and (values % 1).any():
                raise InputError(f"{name} takes whole numbers.")
        for name, (low, high) in ranges.items():
            if not -np.inf < low < high < np.inf:
                raise InputError(f"the range of {name} is empty or endless. Give [low, high].")
        unit = sobol(len(ranges), samples).T if samples else []
        sample = {
            name: np.floor(a + (b + 1 - a) * u) if is_seed(name) else a + (b - a) * u
            for (name, (a, b)), u in zip(ranges.items(), unit, strict=True)
        }
        design = Design(axes, sample)
        design._check(case)
        return design

    def _check(self, case: Case) -> None:
        calm, of_vessel = Waves.calm(), case.vessel.described
        for name, values in (self.grid | self.sample).items():
            for value in {float(values.min()), float(values.max())}:
                with located(f"{name} = {value:g}"):
                    changed = case.replace(**{name: value})
                    waves = calm if name in of_vessel else changed.waves
                    changed.vessel.check_sea(waves)
                    changed.vessel.check_voyage(waves, changed.track)
        case.replace(**dict(zip(self.names, self.values(np.zeros(1, int))[0], strict=True)))

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.grid, *self.sample)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, [*self.grid.values(), *list(self.sample.values())[:1]]))

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def values(self, cases: np.ndarray) -> np.ndarray:
        """The parameters of the cases with these numbers, shaped (case, name)."""
        index = np.unravel_index(cases, self.shape)
        columns = [axis[i] for axis, i in zip(self.grid.values(), index, strict=False)]
        return np.column_stack(columns + [column[index[-1]] for column in self.sample.values()])

    def spread(self, count: int) -> np.ndarray:
        """The numbers of `count` cases from all over the design."""
        index = (sobol(len(self.shape), count) * self.shape).astype(int)
        return np.asarray(np.ravel_multi_index(tuple(index.T), self.shape))
