"""One step of a descent, as an Optax transformation, within a trust region and the bounds."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array

from diffsea.base._jax.namespace import namespace_of

# A user's transformation starts afresh once its direction reaps under this share of the reduction
# that the Gauss-Newton step would.
_STALE = 0.25


def _damped(gradient: Array, curvature: Array, radius: Array) -> tuple[Array, Array]:
    """The eigenvalues and eigenvectors of `curvature + damping I`, with the least damping for which
    its Newton step is no longer than `radius`."""
    xp = namespace_of(gradient)
    eigenvalues, eigenvectors = xp.linalg.eigh(curvature)
    eigenvalues = xp.maximum(eigenvalues, 0) + 1e-14 * eigenvalues[-1] + 1e-6
    dampings = xp.linalg.norm(gradient) / radius * np.append(0, np.logspace(-16, 0, 256))
    lengths = xp.linalg.norm(gradient @ eigenvectors / (eigenvalues + dampings[:, None]), axis=1)
    return eigenvalues + dampings[xp.argmax(lengths <= radius * (1 + 1e-9))], eigenvectors


def scale_by_gauss_newton() -> optax.GradientTransformationExtraArgs:
    """Levenberg and Marquardt's step: the gradient far from the optimum, and Newton's near it."""

    def update(updates: Any, state: Any, params: Any = None, **extra: Any) -> tuple[Any, Any]:
        eigenvalues, eigenvectors = _damped(updates, extra["curvature"], extra["radius"])
        return eigenvectors @ (updates @ eigenvectors / eigenvalues), state

    return optax.GradientTransformationExtraArgs(lambda params: optax.EmptyState(), update)


def preconditioned(inner: optax.GradientTransformation) -> optax.GradientTransformationExtraArgs:
    """Steps in the direction that `inner` chooses, as far as the Gauss-Newton model gains by it.

    A period is fixed thousands of times more sharply than a damping ratio, so `inner` works in
    coordinates in which the model curves alike in every direction.
    """
    inner = optax.with_extra_args_support(inner)

    def init(params: Any) -> Any:
        return inner.init(jnp.zeros_like(params)), jnp.zeros_like(params)

    def update(updates: Any, state: Any, params: Any = None, **extra: Any) -> tuple[Any, Any]:
        (inner_state, position), radius = state, extra["radius"]
        eigenvalues, eigenvectors = _damped(updates, extra["curvature"], radius)
        # No direction, however flat, may use up the whole radius.
        eigenvalues += jnp.sum((updates @ eigenvectors) ** 2 / eigenvalues) / radius**2
        whitening = eigenvectors / jnp.sqrt(eigenvalues) @ eigenvectors.T
        gradient = whitening @ updates

        def model(point: Array) -> Array:
            return jnp.sum((point - position + gradient) ** 2) / 2

        known = {"value": model(position), "grad": gradient, "value_fn": model}
        direction, inner_state = inner.update(gradient, inner_state, position, **known)
        direction = jnp.where(updates == 0, 0, jnp.asarray(direction))
        step = -direction * (gradient @ direction) / (direction @ direction + 1e-300)
        is_stale = step @ step < _STALE * gradient @ gradient
        pick = functools.partial(jnp.where, is_stale)
        return whitening @ step, jax.tree.map(pick, init(position), (inner_state, position + step))

    return optax.GradientTransformationExtraArgs(init, update)


def step_of(
    optimiser: optax.GradientTransformationExtraArgs,
    state: Any,
    u: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    radius: float,
    bounds: np.ndarray,
) -> tuple[np.ndarray, Any]:
    """The next point within the bounds, and the optimiser's next state. An unknown that is pushed
    into its bound stays there."""

    def update(moving: np.ndarray) -> tuple[np.ndarray, Any]:
        held = curvature * np.outer(moving, moving)
        step, after = optimiser.update(gradient * moving, state, u, curvature=held, radius=radius)
        return np.asarray(step), after

    def inwards(step: np.ndarray) -> np.ndarray:
        return ~((u <= bounds[0]) & (step <= 0) | (u >= bounds[1]) & (step >= 0))

    free = inwards(-gradient)
    step, after = update(free)
    moving = free & inwards(step)
    if (moving != free).any():
        step, after = update(moving)
    return np.clip(u + step * moving, *bounds), after


def gauss_newton_step(u: np.ndarray, *model: Any) -> np.ndarray:
    """From the gradient, the Gauss-Newton matrix, the radius and the bounds. It runs on NumPy's
    arrays, so that nothing is compiled for each number of unknowns."""
    optimiser = optax.chain(scale_by_gauss_newton(), optax.scale(-1.0))
    return step_of(optimiser, optimiser.init(u), u, *model)[0]


@functools.lru_cache(maxsize=8)
def compiled(inner: optax.GradientTransformation) -> optax.GradientTransformationExtraArgs:
    """A user's transformation, `preconditioned`."""
    optimiser = preconditioned(inner)
    return optax.GradientTransformationExtraArgs(optimiser.init, jax.jit(optimiser.update))
