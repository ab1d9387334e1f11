"""`solve`: a fit as a pure function."""

from collections.abc import Mapping
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Int

from diffsea import InputError
from diffsea.base import few_at_a_time, inverted
from identification.likelihood.function import Weighing
from identification.likelihood.objective import Objective
from identification.likelihood.unknowns import by_name
from identification.problem.problem import Problem
from identification.search.covariance import RIDGE, Evidence, Posterior, stacked
from identification.search.optimum import find_optimum

# The cases of a `vmap` that are solved side by side. More would not stay in a CPU's cache.
_AT_ONCE = 4


class Solution(eqx.Module):
    """Every unknown's `values` and standard errors `std`, by name and in SI.

    Unless it has `converged`, the values are only where the search stopped, and `std` is infinite.
    `std` allows for correlated noise and for the priors. It takes the model as right: `fit` also
    tries larger ones, and withholds what the records do not show.
    """

    values: dict[str, Array]
    std: dict[str, Array]
    converged: Bool[Array, ""]
    iterations: Int[Array, ""]


def check_optimiser(optimiser: Any) -> None:
    """Raise `InputError` unless it is None or Optax's."""
    if optimiser is not None and not isinstance(optimiser, optax.GradientTransformation):
        raise InputError("optimiser must be an Optax transformation, such as optax.adam(0.01).")


def solve(
    problem: Problem,
    start: Mapping[str, Any] | None = None,
    optimiser: optax.GradientTransformation | None = None,
) -> Solution:
    """Find a problem's optimum and its standard errors. Works under `jit`, `vmap` and `grad`.

    The values' derivatives by the data and by the fixed inputs are implicit: they come from the
    loss's Hessian at the optimum, with the channels' weights held. `std` carries none.

    Args:
        problem: The problem.
        start: Values to set out from, in place of some or all of `problem.start`.
        optimiser: An Optax transformation to run first, for `max_iterations` steps. It sees each
            positive parameter as its logarithm. The default then polishes its best point.
    """
    if not isinstance(problem, Problem):
        raise InputError(
            "solve takes a Problem, as in solve(Problem(vessel, records, free=[...]))."
        )
    check_optimiser(optimiser)
    return _solve(problem.objective, None if start is None else problem.vector(start), optimiser)


@eqx.filter_jit
def _solve(objective: Objective, start: Array | None, optimiser: Any) -> Solution:
    held = jax.lax.stop_gradient((objective, start))
    at_optimum, std, *ending = few_at_a_time(
        lambda x: _search(x[0], x[1], optimiser), held, _AT_ONCE
    )
    values = objective.space.values(_implicit(objective, at_optimum))
    layout = objective.space.layout
    return Solution(by_name(layout, values), by_name(layout, std), *ending)


def _search(held: Objective, start: Array | None, optimiser: Any) -> tuple:
    """What `_implicit` takes, the standard errors, whether it converged, and the iterations."""
    space, fitted = held.space, held.fitted
    optimum = find_optimum(held, None if start is None else space.coordinates(start), optimiser)
    u, records, count = optimum.u, optimum.point.records, len(optimum.u)
    trusted = held.is_trusted(space.values(u), {r: records[r] for r in fitted})
    converged = optimum.converged & jnp.stack(list(trusted.values())).all()

    sizes, evidence = space.sizes(u), []
    for r, term in enumerate(held.terms):
        noise = term.likelihood.noise(records[r], term.names(), term.own(space.is_asked))
        has_a_say = True if r in fitted else term.own(space.nuisances_of([r]))
        evidence.append(Evidence.of(noise, np.array(term.indices), term.own(sizes) * has_a_say))
    posterior = Posterior(
        evidence, stacked(evidence, count), space.weight * sizes, np.arange(count)
    )
    std = jnp.sqrt(jnp.diag(posterior.covariance(jnp.diag(sizes))))

    # What one more step would do to the residuals. Left out, the little gradient that remains would
    # bend the Hessian along a valley.
    last = posterior.response(jnp.where(space.at_bound(u), 0, optimum.point.gradient)) * sizes
    changes = {r: jnp.tensordot(held.terms[r].own(last), records[r].jacobian, 1) for r in fitted}
    weighings = {r: Weighing(optimum.inflations[r]) for r in fitted}
    return (u, weighings, changes), jnp.where(converged, std, np.inf), converged, optimum.iterations


@eqx.filter_custom_jvp
def _implicit(objective: Objective, optimum: tuple) -> Array:
    """The optimum's `u`, which moves with the objective so that the gradient stays zero."""
    return optimum[0]


@_implicit.def_jvp
def _(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    objective, (u, weighings, changes) = primals

    def loss(u: Array, objective: Objective) -> Array:
        loss, records = objective.plain(objective.space.values(u), weighings)
        return loss - sum(jnp.vdot(changes[r], x.residuals) for r, x in records.items())

    def gradient(objective: Objective) -> Array:
        return jax.grad(loss)(u, objective)

    moving = ~objective.space.at_bound(u)
    hessian = jax.hessian(loss)(u, objective) * jnp.outer(moving, moving)
    hessian += jnp.diag(jnp.where(moving, RIDGE**2, 1))
    scale = jnp.abs(jnp.diag(hessian)) ** -0.5
    inverse = inverted(hessian * jnp.outer(scale, scale)) * jnp.outer(scale, scale)
    push = eqx.filter_jvp(gradient, (objective,), (tangents[0],))[1]
    return u, jnp.zeros_like(u) if push is None else -inverse @ (push * moving)
