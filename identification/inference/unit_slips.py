"""Channels in known waves whose size is off by the factor between two units.

No vessel fits such a channel, and the search for one would be long. So it is fitted as if it had
the likely unit, which shows whether that is the cause, and nothing is concluded from it.
"""

import math
from dataclasses import replace

import numpy as np

from diffsea.base.conventions import ROTATIONS
from identification.likelihood.objective import Objective
from identification.problem.setup import Problem
from identification.summary import Notice

_OF_ANGLES = {math.pi / 180: "in radians, under a unit of degrees"}
_OF_LENGTHS = {1e2: "in cm", 1e3: "in mm", 1e-2: "in m, under cm", 1e-3: "in m, under mm"}
# First guesses and the model's load may well miss a motion's size by this factor.
_MISSED_BY = 4.0
# A first guess may resonate where the hull does not. With this damping ratio it cannot.
_DAMPED = 0.3


def _slip(mode: str, ratio: float) -> tuple[float, str] | None:
    """The factor and the words of the slip that would give about this ratio of sizes."""
    slips = _OF_ANGLES if mode in ROTATIONS else _OF_LENGTHS
    return next((x for x in slips.items() if 1 / _MISSED_BY < ratio / x[0] < _MISSED_BY), None)


def without_slips(objective: Objective) -> tuple[Problem, list[tuple[str, Notice]]]:
    """The problem with each such channel rescaled, and the mode and the warning of each."""
    problem, unknowns, found = objective.problem, objective.unknowns, []
    guess = unknowns.values(unknowns.guess)
    is_ratio = np.array([x.name.endswith("_damping_ratio") for x in unknowns])
    damped = np.where(is_ratio, np.maximum(guess, _DAMPED), guess)
    for r in objective.fitted:
        likelihood = objective.likelihoods[r]
        record, ratios = likelihood.measurement, likelihood.size_ratios(guess)
        for c, ratio in enumerate(ratios):
            mode, label = record.channels[c], record.labels[c]
            slip = _slip(mode, ratio)
            if not slip or 1 / _MISSED_BY < likelihood.size_ratios(damped)[c] < _MISSED_BY:
                continue
            values = record.values.copy()
            values[:, c] /= slip[0]
            problem = problem.with_record(r, record := replace(record, values=values))
            message = (
                f"In {record.name}, {label} is {ratio:.2g} times what these waves should give. Is "
                f"it {slip[1]}? It is drawn as if it were, and the estimates of {mode} are "
                "withheld. Check its unit, and the waves' height and direction."
            )
            found.append((mode, Notice(code="implausible", message=message)))
    return problem, found
