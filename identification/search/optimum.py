"""The course of a fit: its starts, the descent, and the trials that test where it ended."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from diffsea import SimulationError
from diffsea.vessels.derived import derive
from identification.likelihood.base import RESONANT, STRUCTURED
from identification.likelihood.function import Focus
from identification.likelihood.objective import Objective, Point
from identification.problem.unknowns import Unknowns
from identification.search.descent import Descender, Progress
from identification.search.starts import Starts
from identification.search.trust_region import Descent

# Another optimum within this of the best one's loss cannot be ruled out. By a likelihood ratio test
# it is then rejected at 0.5%, which is a tenth of what a 95% interval leaves out.
_RIVAL = special.chdtri(1, 0.005) / 2


@dataclass(frozen=True)
class Rival:
    """Another optimum: one that fits about as well, that of a narrower band, or that of the
    records each weighed by its own residual."""

    u: np.ndarray
    kind: Literal["ambiguous", "band_dependent", "records_disagree"]


@dataclass(frozen=True)
class Optimum:
    """The best point found, and the factor by which each channel's samples are overcounted.

    `reversed` has the record and label of each channel that fits better with the other sign.
    """

    u: np.ndarray
    inflations: dict[int, list[float]]
    iterations: int
    converged: bool
    rivals: list[Rival]
    reversed: list[tuple[int, str]]


def find_optimum(
    objective: Objective, progress: Progress, near: tuple[Unknowns, np.ndarray] | None = None
) -> Optimum:
    """Search from the first guess, or from the unknowns and values of a like problem."""
    unknowns, guess = objective.unknowns, objective.unknowns.guess
    if near:
        known = {(x.name, x.record): value for x, value in zip(*near, strict=True)}
        values = [known.get((x.name, x.record), x.start) for x in unknowns]
        guess = unknowns.coordinates(np.clip(values, *unknowns.limits))
    descender = Descender(objective, progress, objective.fitted)
    first, *others = Starts(descender).optima(guess, is_near=bool(near))
    if not np.isfinite(first.point.loss):
        raise SimulationError(
            "the motion diverges at the first guess. Check the vessel's values and units."
        )
    apart = descender.weigh(first)
    best = descender.pool(apart)
    inflation = max(max(factors) for factors in descender.inflations.values())
    worst_rival = first.point.loss + _RIVAL * inflation
    close = [d for d in others if d.converged and d.point.loss < worst_rival]
    rivals = [Rival(d.u, "ambiguous") for d in close if descender.spectral]
    if best is not apart:
        rivals.append(Rival(apart.u, "records_disagree"))
    rivals += _narrower_band(descender, best)
    reversals = list(_reversals(descender, best))

    u, inflations = best.u, descender.inflations
    if held_out := [r for r in range(len(objective.likelihoods)) if r not in objective.fitted]:
        predictor = Descender(
            objective, lambda _, *rest: progress("validating", *rest), held_out, True
        )
        u = predictor.weigh(Starts(predictor).optima(u)[0]).u
        inflations = inflations | predictor.inflations
    return Optimum(u, inflations, descender.iterations, best.converged, rivals, reversals)


def _narrower_band(descender: Descender, best: Descent[Point]) -> list[Rival]:
    objective, focus = descender.objective, dict.fromkeys(descender.records, Focus())
    values = objective.unknowns.values(best.u)
    records = [likelihood.measurement for likelihood in objective.likelihoods]
    rolling = [r for r in descender.spectral if "roll" in records[r].channels]
    if not rolling or not best.converged:
        return []
    for r in rolling:
        likelihood = objective.likelihoods[r]
        period = derive(likelihood.vessel, likelihood.own_values(values))["roll_period"].value
        omega = 2 * np.pi / period
        focus[r] = Focus(band=(RESONANT[0] * omega, RESONANT[1] * omega))
    narrow = descender.descend("trying a narrower band", best.u, 6, 0.3, focus)
    return [Rival(narrow.u, "band_dependent")]


def _reversals(descender: Descender, best: Descent[Point]) -> Iterator[tuple[int, str]]:
    """Refit with the other sign in each poorly fitted mode, in all its records at once."""
    objective, suspects = descender.objective, {}
    for r, term in best.point.terms.items():
        record = objective.likelihoods[r].measurement
        is_cross_spectral = record.options.is_spectral and len(record.channels) > 1
        if record.options.sea in ("waves", "probes", "spectrum"):
            for label, share in zip(record.labels, term.structured(), strict=True):
                if share > 2 * STRUCTURED or is_cross_spectral:
                    suspects.setdefault(label, []).append(r)
    for label, records in suspects.items():
        # A convention holds for a whole campaign, so a mode that most records fit is in no doubt.
        if 2 * len(records) < sum(label in m.measurement.labels for m in objective.likelihoods) > 3:
            continue
        likelihoods = list(objective.likelihoods)
        for r in records:
            likelihoods[r] = likelihoods[r].reversed(likelihoods[r].measurement.labels.index(label))
        with_other_sign = replace(objective, likelihoods=tuple(likelihoods))
        trial = Descender(with_other_sign, descender.progress, descender.records)
        trial.inflations = descender.inflations
        stage, before = f"trying {label} with the other sign", best.point
        fresh = np.where(objective.unknowns.is_parameter, best.u, objective.unknowns.guess)
        starts = [best.u, fresh if descender.spectral else objective.unknowns.guess]
        if descender.spectral and before.structured > STRUCTURED:
            starts[1] = Starts(trial).optima(objective.unknowns.guess)[0].u
        after = min((trial.descend(stage, u, 8, 1.0).point for u in starts), key=lambda p: p.loss)
        if after.loss < before.loss - 2 * _RIVAL:
            yield from ((r, label) for r in records if after.terms[r].loss < before.terms[r].loss)
