"""The one loop that takes every fit downhill."""

from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from diffsea.base import namespace_of, placeholder, select, while_loop
from identification.likelihood.objective import Objective
from identification.search.levenberg_marquardt import levenberg_marquardt

# The loss is half a chi-square, so this is a third of a standard error.
_NEAR_ENOUGH = 0.05


class Descent(NamedTuple):
    """Where a descent ended, and how. Its `point` has a `loss`, a `gradient` and a `curvature`."""

    u: Any
    point: Any
    iterations: Any
    converged: Any


def descend(
    evaluate: Callable[[Any], Any], u: Any, bounds: Any, most: Any, tolerance: Any, crawl: float = 0
) -> Descent:
    """Go downhill from `u` for at `most` so many steps, or until the predicted reduction of a full
    one is below `tolerance`; or until ten have gained less than `crawl` together."""
    xp = namespace_of(u)
    optimiser: Any = levenberg_marquardt()

    def has_converged(state: Any, history: Any) -> Any:
        # Where no step helps any more, rounding has been reached if a full one had little to gain.
        is_low = state.remaining < xp.maximum(tolerance, _NEAR_ENOUGH * state.is_stuck)
        return (is_low | (history[0] - history[-1] < crawl)) & xp.isfinite(state.best.value)

    def goes_on(carry: tuple) -> Any:
        _, state, history, _, steps = carry
        is_over = has_converged(state, history) | state.is_stuck | ~xp.isfinite(state.best.value)
        return (steps < 0) | ~is_over & (steps < most)

    def step(carry: tuple) -> tuple:
        u, state, history, best, steps = carry
        point = evaluate(u)
        model = {"value": point.loss, "curvature": point.curvature, "bounds": bounds}
        updates, state = optimiser.update(point.gradient, state, u, **model)
        best = select(state.is_best | (steps < 0), point, best)
        return u + updates, state, xp.append(history[1:], state.best.value), best, steps + 1

    first = u, optimiser.init(u), xp.full(11, np.inf), placeholder(evaluate, u), xp.asarray(-1)
    with np.errstate(all="ignore"):
        _, state, history, point, steps = while_loop(goes_on, step, first)
        return Descent(state.best.params, point, steps, has_converged(state, history))


@eqx.filter_jit
def run_optimiser(objective: Objective, u: Any, optimiser: optax.GradientTransformation) -> Any:
    """The lowest point that a user's Optax transformation reaches from `u` in `max_iterations`.

    It sees the loss as a function of `u`, in which a step of 0.01 moves a parameter by about 1%.
    """
    optimiser, space = optax.with_extra_args_support(optimiser), objective.space

    def loss(u: Any) -> Any:
        return objective.plain(space.values(u), objective.unweighed(objective.fitted))[0]

    def step(_: Any, carry: tuple) -> tuple:
        u, state, best = carry
        value, gradient = jax.value_and_grad(loss)(u)
        updates, state = optimiser.update(
            gradient, state, u, value=value, grad=gradient, value_fn=loss
        )
        moved = jnp.clip(optax.apply_updates(u, updates), *space.bounds)  # pyright: ignore[reportArgumentType]
        return moved, state, select(value < best[0], (value, u), best)

    first = u, optimiser.init(u), (jnp.array(np.inf), u)
    return jax.lax.fori_loop(0, objective.max_iterations + 1, step, first)[2][1]
