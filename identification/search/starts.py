"""The points from which a fit sets out, and how far it follows each."""

from collections.abc import Iterator, Sequence

import numpy as np

from diffsea.vessels.derived import derive
from identification.likelihood.base import STRUCTURED, Oscillator
from identification.likelihood.function import Focus
from identification.likelihood.objective import Point
from identification.search.descent import Descender
from identification.search.retune import retuned
from identification.search.trust_region import Descent

# Starts whose roll periods differ by less than this, as a logarithm, count as one.
_ALIKE = 0.07
# A start that is this far behind in the loss after a few steps is given up.
_LOST = 15.0
# A force may have a plateau, as a fin has while it does not stall. So where one is free, other
# starts are tried while this share of the motion is left over; each moves its `u` by one of these.
_FORCE_MISFIT, _FORCE_SHIFTS = 0.02, (1.5, 3.0, -1.5)


class Starts:
    """Finds the local optima that are worth comparing."""

    def __init__(self, descender: Descender) -> None:
        self.descender, self.objective = descender, descender.objective
        self.unknowns, vessel = self.objective.unknowns, self.objective.problem.vessel
        added = vessel.described.keys() - vessel.descriptions.keys()
        self.of_forces = np.array([x.name in added and not x.prior for x in self.unknowns])
        likelihoods = {r: self.objective.likelihoods[r] for r in descender.records}
        self.timed = {r: m for r, m in likelihoods.items() if m.knows_phases}
        self.spectral = {r: m for r, m in likelihoods.items() if not m.knows_phases}

    def optima(self, guess: np.ndarray, is_near: bool = False) -> list[Descent[Point]]:
        """Loosely converged, the best first. `is_near` says that `guess` is a like problem's."""
        found = self._in_time(guess, is_near) if self.timed else []
        if self.spectral:
            found = self._in_spectra(found[0].u if found else guess, is_near)
        return found

    def _aligned(self, u: np.ndarray) -> np.ndarray:
        values = self.unknowns.values(u)
        for likelihood in self.timed.values():
            likelihood.align(values)
        return self.unknowns.coordinates(values)

    def _shown_in_time(self, values: np.ndarray) -> list[Oscillator]:
        return [mode for timed in self.timed.values() for mode in timed.oscillators(values)]

    def _retuned(self, u: np.ndarray, shown: Sequence[Oscillator]) -> np.ndarray:
        shown = [mode for mode in shown if np.isfinite(mode.error)]
        u = u if self.descender.holds_vessel else retuned(self.objective, u, shown)
        values = self.unknowns.values(u)
        for r, likelihood in self.timed.items():
            if own := [mode for mode in shown if mode.record == r]:
                likelihood.align(values, own)
        return self.unknowns.coordinates(values)

    def _time_starts(
        self, guess: np.ndarray, is_near: bool
    ) -> Iterator[tuple[np.ndarray, list[dict[int, Focus]]]]:
        """Best first, each with the horizons to pass through."""
        if is_near:
            yield guess, []
        guess = self._aligned(guess)
        shown = self._shown_in_time(self.unknowns.values(guess))
        # A heel at rest is a loll, unless the motion shows it to be the sensor's offset.
        for is_level in (True, False):
            values = self.unknowns.values(guess)
            moved = [timed.balance(values, shown, is_level) for timed in self.timed.values()]
            if any(moved) and not self.descender.holds_vessel:
                start = self.unknowns.coordinates(np.clip(values, *self.unknowns.limits))
                yield start, self._horizons(shown, in_waves=False)
        yield self._retuned(guess, shown), self._horizons(shown, in_waves=False)
        if self.descender.holds_vessel:
            return
        yield guess, self._horizons(shown, in_waves=True)
        for shift in _FORCE_SHIFTS if self.of_forces.any() else ():
            shifted = self._retuned(guess + shift * self.of_forces, shown)
            yield shifted, self._horizons(shown, in_waves=False)
        if not all(likelihood.measurement.is_decay for likelihood in self.timed.values()):
            for factor in (0.7, 1.4):
                detuned = [m._replace(period=factor * m.period) for m in shown]
                yield self._retuned(guess, detuned), []

    def _horizons(self, shown: list[Oscillator], in_waves: bool) -> list[dict[int, Focus]]:
        """The end of each record at 3, 12 and 48 cycles, while that leaves any of them short."""
        stages = []
        for cycles in (3, 12, 48):
            ends = {}
            for r, likelihood in self.timed.items():
                record = likelihood.measurement
                period = max((m.period for m in shown if m.record == r), default=np.inf)
                end = record.ts[0] + cycles * period
                # A probed run often starts before its waves do.
                may_cut = record.is_decay or (in_waves and record.options.sea == "waves")
                ends[r] = end if may_cut and 2 * end < record.ts[0] + record.ts[-1] else np.inf
            if np.isfinite(list(ends.values())).any():
                stages.append({r: Focus(until=end) for r, end in ends.items()})
        return stages

    def _in_time(self, guess: np.ndarray, is_near: bool) -> list[Descent[Point]]:
        whole, found = self.descender, []
        timed_only = Descender(self.objective, whole.progress, list(self.timed), whole.holds_vessel)
        descender = timed_only if self.spectral else whole
        for u, horizons in self._time_starts(guess, is_near):
            for horizon in horizons:
                u = descender.descend("first cycles", u, 8, 1.0, horizon).u
            descent = descender.settle("fitting", u, tolerance=0.5)
            if any(likelihood.measurement.options.fit_delay for likelihood in self.timed.values()):
                again = descender.settle("fitting", self._aligned(descent.u), tolerance=0.5)
                descent = min(descent, again, key=_loss)
            # Two starts that end alike have found what there is to find.
            is_confirmed = bool(found) and abs(_loss(found[0]) - _loss(descent)) < 2
            found = sorted([*found, descent], key=_loss)
            is_done = is_confirmed or found[0].point.structured < STRUCTURED
            if self.of_forces.any():
                is_done = found[0].point.structured < _FORCE_MISFIT
            if found[0].converged and is_done:
                break
        return found

    def _roll_periods(self, u: np.ndarray) -> np.ndarray:
        values = self.unknowns.values(u)
        derived = [derive(m.vessel, m.own_values(values)) for m in self.spectral.values()]
        return np.log([d["roll_period"].value for d in derived if "roll_period" in d] or [1.0])

    def _spectral_starts(self, guess: np.ndarray, is_near: bool) -> list[np.ndarray]:
        """One for each roll period that a record suggests and the vessel can be given."""
        values = self.unknowns.values(guess)
        candidates = {r: likelihood.oscillators(values) for r, likelihood in self.spectral.items()}
        settled = [mode for mode in self._shown_in_time(values) if mode.error < 0.02]
        starts = [guess] if is_near else []
        for rank in range(0 if self.descender.holds_vessel else 3):
            for r in [r for r in candidates if rank < len(candidates[r])][:3]:
                others = [x[0]._replace(error=0.3) for i, x in candidates.items() if x and i != r]
                shown = [*others, candidates[r][rank], *settled]
                starts.append(retuned(self.objective, guess, shown))
        distinct, periods = [], []
        for u in [*starts, guess]:
            period = self._roll_periods(u)
            if all(np.abs(period - other).max() > _ALIKE for other in periods):
                distinct.append(u)
                periods.append(period)
        return distinct

    def _with_a_sea(self, u: np.ndarray, is_cold: bool) -> Descent[Point]:
        """A few steps from `u`, in which each record takes the best of its first seas."""
        unknowns, descender = self.unknowns, self.descender
        levels = dict.fromkeys(self.spectral, Focus(levels_only=True))
        seas = [likelihood.nuisance_starts() for likelihood in self.spectral.values() if is_cold]
        tries = []
        for choice in range(max(map(len, seas), default=1)):
            values = unknowns.values(u)
            for changes in (sea[choice % len(sea)] for sea in seas):
                values[list(changes)] += list(changes.values())
            start = unknowns.coordinates(values)
            if is_cold:
                start = descender.descend("finding the sea", start, 5, 5.0, levels).u
            tries.append(descender.descend("finding the sea", start, 8 if is_cold else 5, 0.5))
        if len(tries) == 1 or len(self.spectral) == 1:
            return min(tries, key=_loss)
        u, (mean, weight) = min(tries, key=_loss).u.copy(), unknowns.priors
        for r in self.spectral:
            own = np.array([x.record == r and not x.is_parameter for x in unknowns])
            penalties = [np.sum(((unknowns.values(t.u) - mean) * weight)[own] ** 2) for t in tries]
            losses = [t.point.terms[r].loss + s / 2 for t, s in zip(tries, penalties, strict=True)]
            u[own] = tries[np.argmin(losses)].u[own]
        return descender.descend("finding the sea", u, 4, 1.0)

    def _in_spectra(self, guess: np.ndarray, is_near: bool) -> list[Descent[Point]]:
        tries = [self._with_a_sea(u, not is_near) for u in self._spectral_starts(guess, is_near)]
        found = []
        for descent in sorted(tries, key=_loss):
            is_new = all(
                np.abs(self._roll_periods(descent.u) - self._roll_periods(other.u)).max() > 0.02
                for other in found
            )
            best = min(map(_loss, found), default=np.inf)
            if is_new and not _loss(descent) > best + _LOST * (1 if descent.converged else 3):
                found.append(self.descender.settle("fitting", descent.u, tolerance=0.2))
        return sorted(found, key=_loss)


def _loss(descent: Descent[Point]) -> float:
    return descent.point.loss
