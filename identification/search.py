"""The course of a fit: a start, lengthening horizons, the descent, and perhaps other starts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from diffsea import InputError, SimulationError
from identification import noise, start
from identification.objective import Point, evaluate
from identification.optimiser import Descent, descend
from identification.problem import Problem

Progress = Callable[[str, int, float], None]
"""Called with what the fit is doing, the solves so far, and the worst channel's nrmse."""

# Residuals beyond white noise above this share of a channel's motion are worth another start.
STRUCTURED = 0.15
# A fit that leaves this much of every channel is not worth a finer time step.
_HOPELESS = 0.9


@dataclass(frozen=True)
class Optimum:
    """The best point found, and the factor by which each channel's samples are overcounted."""

    u: np.ndarray
    inflations: list[list[float]]
    iterations: int
    converged: bool


class Search:
    """One search for the optimum of a problem."""

    def __init__(self, problem: Problem, progress: Progress) -> None:
        self.problem, self.progress = problem, progress
        self.bounds = problem.unknowns.coordinates(problem.unknowns.limits)
        self.solves = self.iterations = 0

    def run(self) -> Optimum:
        """Find the optimum."""
        self.progress("compiling", 0, np.nan)
        best = None
        for u, horizons in self._starts():
            for horizon in horizons:
                u = self._descend("first cycles", u, 8, horizons=horizon, tolerance=1.0).u
            descent = self._settle("fitting", u, tolerance=0.5)
            if best is None or descent.point.loss < best.point.loss:
                best = descent
            if best.converged and self._structured(best.point) < STRUCTURED:
                break
        if best is None or not np.isfinite(best.point.loss):
            raise SimulationError(
                "the motion diverges at the first guess. Check the vessel's values and units."
            )
        inflations = []
        for _ in range(2):
            inflations = self._inflations(best.point)
            best = self._settle("weighing the noise", best.u, inflations=inflations)
        return Optimum(best.u, inflations, self.iterations, best.converged)

    def _starts(self) -> Iterator[tuple[np.ndarray, list[list[float]]]]:
        """Points to start from, best first, each with the horizons to pass through."""
        problem = self.problem
        guess = problem.unknowns.coordinates(np.array([x.start for x in problem.unknowns]))
        shown = start.oscillators(problem, guess)
        yield start.retuned(problem, guess, shown), self._horizons(shown, in_waves=False)
        yield guess, self._horizons(shown, in_waves=True)
        if not all(model.measurement.is_decay for model in problem.models):
            for factor in (0.7, 1.4):
                detuned = [replace(mode, period=factor * mode.period) for mode in shown]
                yield start.retuned(problem, guess, detuned), []

    def _horizons(self, shown: list[start.Oscillator], in_waves: bool) -> list[list[float]]:
        """The end of each record at 3, 12 and 48 cycles, while that leaves any of them short."""
        stages = []
        for cycles in (3, 12, 48):
            ends = []
            for r, model in enumerate(self.problem.models):
                record = model.measurement
                end = record.ts[0] + cycles * max(m.period for m in shown if m.record == r)
                is_cut = (record.is_decay or in_waves) and 2 * end < record.ts[0] + record.ts[-1]
                ends.append(end if is_cut else np.inf)
            if np.isfinite(ends).any():
                stages.append(ends)
        return stages

    def _descend(
        self,
        stage: str,
        u: np.ndarray,
        most: int,
        inflations: list[list[float]] | None = None,
        horizons: list[float] | None = None,
        **options: float,
    ) -> Descent[Point]:
        def reported(u: np.ndarray) -> Point:
            point = evaluate(self.problem, u, inflations, horizons)
            self.solves += 1
            if np.isfinite(point.loss):
                self.progress(stage, self.solves, max(m.nrmse for r in point.misfits for m in r))
            return point

        most = min(most, max(self.problem.options.max_iterations - self.iterations, 0))
        descent = descend(reported, u, self.bounds, most, **options)
        self.iterations += descent.iterations
        return descent

    def _settle(
        self,
        stage: str,
        u: np.ndarray,
        inflations: list[list[float]] | None = None,
        **options: float,
    ) -> Descent[Point]:
        """Descend over the whole records, and again with a finer step while it is too long."""
        share = self.problem.options.max_iterations // (1 if inflations else 5)
        for attempt in range(4):
            descent = self._descend(stage, u, max(share, 1), inflations, None, **options)
            pairs = zip(self.problem.models, descent.point.predictions, strict=True)
            coarse = [model for model, prediction in pairs if not prediction.trusted]
            if not coarse:
                return descent
            u = descent.u
            if min(m.nrmse for record in descent.point.misfits for m in record) > _HOPELESS:
                break
            try:
                for model in coarse * (attempt < 3):
                    model.refine(self.problem.unknowns.values(u))
            except InputError:
                # The fit has wandered to a vessel that is unstable, or too stiff to solve.
                break
        return replace(descent, converged=False)  # pyright: ignore[reportPossiblyUnboundVariable]

    def _structured(self, point: Point) -> float:
        return max(noise.structured_share(misfit) for record in point.misfits for misfit in record)

    def _inflations(self, point: Point) -> list[list[float]]:
        found = []
        for model, misfits in zip(self.problem.models, point.misfits, strict=True):
            parameters = self.problem.unknowns.is_parameter[misfits[0].places]
            fitted = np.ones_like(parameters)
            found.append(
                noise.analyse(model.measurement.ts, misfits, fitted, parameters).inflations
            )
        return found
