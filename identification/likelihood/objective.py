"""The loss of a fit: the likelihood of the records, and the priors."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from diffsea.base import AnyArray, mapped, namespace_of, summed_at
from identification.likelihood.function import Evaluation, Weighing, linearise
from identification.likelihood.term import Term
from identification.likelihood.unknowns import Space

# By the records' numbers. A record that has no weighing is left out.
Weighings = Mapping[int, Weighing]


class Point(NamedTuple):
    """The loss with its gradient and Gauss-Newton matrix by `u`, and each record's evaluation."""

    loss: Any
    gradient: Any
    curvature: Any
    records: dict[int, Evaluation]


class Objective(eqx.Module):
    """The unknowns, each record's term, and the first guesses as `u`.

    `leads` are whole starts that the host has read off the records. `detours` are changes to a
    start, for forces that may have a plateau. The `held_out` records are only predicted.
    """

    space: Space
    terms: tuple[Term, ...]
    guess: Float[AnyArray, " unknown"]
    leads: Float[AnyArray, "lead unknown"]
    detours: Float[AnyArray, "detour unknown"]
    held_out: tuple[int, ...] = eqx.field(static=True)
    max_iterations: int = eqx.field(static=True)

    @property
    def fitted(self) -> list[int]:
        """The numbers of the other records."""
        return [r for r in range(len(self.terms)) if r not in self.held_out]

    def unweighed(self, records: Sequence[int]) -> dict[int, Weighing]:
        """As if the noise were white."""
        xp = namespace_of(self.guess)
        return {r: Weighing(xp.ones(len(self.terms[r].likelihood.kinds))) for r in records}

    def evaluations(
        self, values: Any, weighings: Weighings, by_inputs: bool = False
    ) -> dict[int, Evaluation]:
        """With the Jacobian by each record's unknowns, or else by its fixed inputs."""
        terms = {r: self.terms[r] for r in weighings}
        places = {r: term.others if by_inputs else term.free for r, term in terms.items()}
        passes = {r: term.passes(values, places[r]) for r, term in terms.items()}
        calls = [(terms[r].likelihood.function, x, weighings[r]) for r in terms for x in passes[r]]
        found = iter(mapped(linearise, calls, namespace_of(values)))
        return {r: terms[r].joined([next(found) for _ in passes[r]], places[r]) for r in terms}

    def __call__(self, u: Any, weighings: Weighings) -> Point:
        xp, space = namespace_of(u), self.space
        values, sizes = space.values(u), space.sizes(u)
        records, priors = self.evaluations(values, weighings), space.prior_residuals(values)
        gradients, curvatures = [], []
        for r, found in records.items():
            indices, rows = np.array(self.terms[r].indices), found.jacobian
            rows = rows.reshape(len(rows), -1)
            gradients.append((indices, rows @ found.residuals.ravel()))
            curvatures.append((np.ix_(indices, indices), rows @ rows.T))
        gradient = summed_at(u.shape, gradients) + priors * space.weight
        curvature = summed_at(u.shape * 2, curvatures) + xp.diag(space.weight**2)
        loss = priors @ priors / 2 + sum(found.loss for found in records.values())
        loss = xp.where(xp.isfinite(loss + curvature.sum()), loss, np.inf)
        return Point(loss, gradient * sizes, curvature * xp.outer(sizes, sizes), records)

    def plain(self, values: Any, weighings: Weighings) -> tuple[AnyArray, dict[int, Evaluation]]:
        """The loss and the evaluations, as JAX can differentiate them in any way."""
        priors = self.space.prior_residuals(values)
        terms = {r: self.terms[r] for r in weighings}
        calls = [(x.likelihood.function, x.numbers(values), weighings[r]) for r, x in terms.items()]
        found: list[Any] = mapped(operator.call, calls, jnp)
        loss = priors @ priors / 2 + sum(x.loss for x in found)
        return loss, dict(zip(terms, found, strict=True))

    def is_trusted(self, values: Any, records: Mapping[int, Evaluation]) -> dict[int, Any]:
        """Whether each of these evaluations was accurate."""
        terms = {r: self.terms[r] for r in records}
        return {
            r: term.likelihood.is_trusted(term.numbers(values), records[r].details)
            for r, term in terms.items()
        }
