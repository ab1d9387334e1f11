"""The course of a fit: its starts, the descent, and the trials that test where it ended."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from diffsea import SimulationError
from identification.derived import derive
from identification.descent import Descender, Progress
from identification.model import STRUCTURED, Focus
from identification.objective import Point
from identification.optimiser import Descent
from identification.problem import Problem
from identification.starts import Starts
from identification.unknowns import Unknowns

# Another optimum within this of the best one's loss cannot be ruled out.
_RIVAL = 4.0
# The band around the roll resonance, as factors on its frequency, that a spectral fit is tried on.
_NARROW = (0.6, 1.6)


@dataclass(frozen=True)
class Rival:
    """Another optimum: one that fits about as well, that of a narrower band, or that of the
    records each weighed by its own residual."""

    u: np.ndarray
    kind: Literal["ambiguous", "band_dependent", "records_disagree"]


@dataclass(frozen=True)
class Optimum:
    """The best point found, and the factor by which each channel's samples are overcounted.

    `reversed` has the record and mode of each channel that fits better with the other sign.
    """

    u: np.ndarray
    inflations: dict[int, list[float]]
    iterations: int
    converged: bool
    rivals: list[Rival]
    reversed: list[tuple[int, str]]


def find_optimum(
    problem: Problem, progress: Progress, near: tuple[Unknowns, np.ndarray] | None = None
) -> Optimum:
    """Search from the first guess, or from the unknowns and values of a like problem."""
    progress("compiling", 0, np.nan)
    unknowns, guess = problem.unknowns, problem.guess
    if near:
        known = {(x.name, x.record): value for x, value in zip(*near, strict=True)}
        values = [known.get((x.name, x.record), x.start) for x in unknowns]
        guess = unknowns.coordinates(np.clip(values, *unknowns.limits))
    descender = Descender(problem, progress, problem.fitted)
    first, *others = Starts(descender).optima(guess, is_near=bool(near))
    if not np.isfinite(first.point.loss):
        raise SimulationError(
            "the motion diverges at the first guess. Check the vessel's values and units."
        )
    apart = descender.weigh(first)
    best = descender.pool(apart)
    inflation = max(max(factors) for factors in descender.inflations.values())
    close = [
        d for d in others if d.converged and d.point.loss < first.point.loss + _RIVAL * inflation
    ]
    rivals = [Rival(d.u, "ambiguous") for d in close if descender.spectral]
    rivals += [Rival(apart.u, "records_disagree")] * (best is not apart)
    rivals += _narrower_band(descender, best)
    reversals = list(_reversals(descender, best))

    u, inflations = best.u, descender.inflations
    if held_out := [r for r in range(len(problem.models)) if r not in problem.fitted]:
        predictor = Descender(
            problem, lambda _, *rest: progress("validating", *rest), held_out, True
        )
        u = predictor.weigh(Starts(predictor).optima(u)[0]).u
        inflations = inflations | predictor.inflations
    return Optimum(u, inflations, descender.iterations, best.converged, rivals, reversals)


def _narrower_band(descender: Descender, best: Descent[Point]) -> list[Rival]:
    problem, focus = descender.problem, dict.fromkeys(descender.records, Focus())
    values = problem.unknowns.values(best.u)
    rolling = [r for r in descender.spectral if "roll" in problem.models[r].measurement.channels]
    if not rolling or not best.converged:
        return []
    for r in rolling:
        model = problem.models[r]
        omega = 2 * np.pi / derive(model.vessel, model.own_values(values))["roll_period"].value
        focus[r] = Focus(band=(_NARROW[0] * omega, _NARROW[1] * omega))
    narrow = descender.descend("trying a narrower band", best.u, 6, 0.3, focus)
    return [Rival(narrow.u, "band_dependent")]


def _reversals(descender: Descender, best: Descent[Point]) -> Iterator[tuple[int, str]]:
    """Refit with the other sign in each poorly fitted mode, in all its records at once."""
    problem, suspects = descender.problem, {}
    for r, term in best.point.terms.items():
        record = problem.models[r].measurement
        if record.options.sea in ("waves", "probes", "spectrum"):
            for mode, share in zip(record.channels, term.structured(), strict=True):
                if share > 2 * STRUCTURED or (
                    record.options.is_spectral and len(record.channels) > 1
                ):
                    suspects.setdefault(mode, []).append(r)
    for mode, records in suspects.items():
        # A convention holds for a whole campaign, so a mode that most records fit is in no doubt.
        if 2 * len(records) < sum(mode in m.measurement.channels for m in problem.models) > 3:
            continue
        models = list(problem.models)
        for r in records:
            models[r] = models[r].reversed(models[r].measurement.channels.index(mode))
        trial = Descender(
            replace(problem, models=tuple(models)), descender.progress, descender.records
        )
        trial.inflations = descender.inflations
        stage, before = f"trying {mode} with the other sign", best.point
        fresh = np.where(problem.unknowns.is_parameter, best.u, problem.guess)
        starts = [best.u, fresh if descender.spectral else problem.guess]
        if descender.spectral and before.structured > STRUCTURED:
            starts[1] = Starts(trial).optima(problem.guess)[0].u
        after = min((trial.descend(stage, u, 8, 1.0).point for u in starts), key=lambda p: p.loss)
        if after.loss < before.loss - 2 * _RIVAL:
            yield from ((r, mode) for r in records if after.terms[r].loss < before.terms[r].loss)
