"""The points from which a search sets out. All here takes NumPy's arrays or JAX's.

A lightly damped mode's misfit has many minima, so each start is the first guess, retuned to periods
that the records show.
"""

from typing import Any, NamedTuple

import numpy as np

from diffsea.base import inverted, namespace_of, select, summed_at, when, while_loop
from identification.likelihood.objective import Objective

# So many records take turns to suggest each period. The others' likeliest then count to this error.
_LEADERS, _DOUBTED = 3, 0.3
_MOST_STEPS = 20


class _Recipe(NamedTuple):
    """A base, and for each oscillator a period, a damping ratio and that period's weight."""

    base: Any
    periods: Any
    ratios: Any
    weights: Any


class Starts:
    """Those of some `records`, the likeliest first. Only the unknowns that are `moving` change.

    A `warm` start, such as a like problem's optimum, comes first, and lends the rest its values.
    """

    def __init__(
        self, objective: Objective, records: list[int], moving: np.ndarray, warm: Any = None
    ) -> None:
        self.objective, self.moving = objective, moving & objective.space.is_parameter
        self.shown = {r: objective.terms[r].likelihood.oscillators() for r in records}
        self.oscillators = [(r, x) for r, own in self.shown.items() for x in own]
        self.xp = xp = namespace_of(objective.guess)

        guess = objective.guess if warm is None else warm
        ranks = (
            max((len(x.periods) for _, x in self.oscillators), default=1)
            if self.moving.any()
            else 1
        )
        doubtful = [r for r in records if not objective.terms[r].likelihood.is_decisive]
        leaders = [r for r in doubtful if self.shown[r]][:_LEADERS] or [None]
        recipes = [self._recipe(guess, rank, r) for rank in range(ranks) for r in leaders]
        if self.moving.any():
            as_it_is = [self._recipe(x) for x in (guess, *objective.leads)]
            detours = [recipes[0]._replace(base=guess + x) for x in objective.detours]
            place = len(recipes) if doubtful else len(leaders)
            recipes = [*as_it_is[1:], *recipes[:place], as_it_is[0], *detours, *recipes[place:]]
        if warm is not None:
            recipes.insert(0, self._recipe(warm))
        self._recipes = _Recipe(*map(xp.stack, zip(*recipes, strict=True)))

    def __len__(self) -> int:
        return len(self._recipes.base)

    def _recipe(self, base: Any, rank: int | None = None, leader: int | None = None) -> _Recipe:
        """With no `rank`, the base stays as it is."""
        rows = [self.xp.array([1.0, 0.0, 0.0])]
        for r, shown in self.oscillators:
            leads = r == leader or self.objective.terms[r].likelihood.is_decisive
            own = min(rank or 0, len(shown.periods) - 1) * leads
            weight = (rank is not None) / (shown.error if leads else _DOUBTED + 0 * shown.error)
            rows.append(self.xp.stack([shown.periods[own], shown.ratios[own], weight]))
        return _Recipe(base, *self.xp.stack(rows)[1:].T)

    def __getitem__(self, index: Any) -> Any:
        """One start, as `u`."""
        recipe = _Recipe(*(x[index] for x in self._recipes))
        return when((recipe.weights > 0).any(), lambda _: self._retuned(recipe), recipe.base)

    def log_periods(self, u: Any) -> tuple[Any, Any]:
        """That of each oscillator's mode, and their Jacobian by `u`."""
        space, terms = self.objective.space, self.objective.terms
        by_record = {r: terms[r].log_periods(space.values(u)) for r in self.shown if self.shown[r]}
        pairs = [by_record[r][x.mode] for r, x in self.oscillators]
        rows = [
            ((i, np.array(terms[r].indices)), gradient)
            for i, ((r, _), (_, gradient)) in enumerate(zip(self.oscillators, pairs, strict=True))
        ]
        jacobian = summed_at((len(rows), len(u)), rows) * space.sizes(u)
        return self.xp.array([period for period, _ in pairs]), jacobian

    def _with_ratios(self, recipe: _Recipe) -> Any:
        """Each damping ratio that has no prior is that of the surest oscillator of its mode."""
        xp, space = self.xp, self.objective.space
        values, surest = space.values(recipe.base), xp.zeros(len(recipe.base))
        for (r, shown), ratio, weight in zip(self.oscillators, *recipe[2:], strict=True):
            term = self.objective.terms[r]
            is_ratio = (
                term.with_values(np.zeros(len(values)), {f"{shown.mode}_damping_ratio": 1}) > 0
            )
            is_surer = is_ratio & self.moving & (space.weight == 0) & (weight > surest)
            values, surest = xp.where(is_surer, ratio, values), xp.where(is_surer, weight, surest)
        return space.coordinates(values)

    def _retuned(self, recipe: _Recipe) -> Any:
        """The nearest point that has those periods, by Gauss and Newton's method; and then each
        record's first state."""
        xp, space, guess = self.xp, self.objective.space, self._with_ratios(recipe)
        own = np.flatnonzero(self.moving)

        def step(state: tuple) -> tuple:
            u, _, count = state
            periods, jacobian = self.log_periods(u)
            rows, misses = jacobian[:, own].T * recipe.weights, periods - xp.log(recipe.periods)
            priors = space.prior_residuals(space.values(u))[own]
            slopes = (space.weight * space.sizes(u))[own]
            gradient = rows @ (misses * recipe.weights) + (u - guess)[own] + slopes * priors
            change = -inverted(rows @ rows.T + xp.diag(1 + slopes**2)) @ gradient
            change = summed_at(u.shape, [(own, xp.nan_to_num(change))])
            moved = xp.clip(u + change / xp.maximum(abs(change).max(), 1), *space.bounds)
            return moved, abs(moved - u).max(), count + 1

        u, first = guess, (guess, xp.asarray(np.inf), xp.asarray(0))
        if len(own) and self.oscillators:
            u = while_loop(lambda x: (x[1] > 2e-3) & (x[2] < _MOST_STEPS), step, first)[0]
        values = space.values(u)
        for r, shown in self.shown.items():
            term = self.objective.terms[r]
            changes = term.likelihood.first_values(shown, term.numbers(values))
            read = term.with_values(values, changes)
            values = select(xp.isfinite(read).all(), read, values)
        return space.coordinates(values)
