"""The linear equivalent of any function, over the values that its inputs take.

In a Gaussian sea the best linear equivalent of a force is its Jacobian, averaged over the Gaussian.
In a regular wave it is its first harmonic, which by Green's theorem is the Jacobian averaged over
the inside of the ellipse that the inputs trace. Each average is a sum of secants over cells that
tile one input's range, so a jump, such as dry friction's, counts in full.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from scipy import special

from diffsea.base._jax.numerics import cholesky

_CELLS = 64
# No input varies by less than this in SI, so that a secant is a derivative and not 0 / 0.
_LEAST_STD = 1e-8


class Spread(NamedTuple):
    """The mean and covariance of a function's inputs."""

    mean: Float[Array, " input"]
    covariance: Float[Array, "input input"]

    @property
    def std(self) -> Float[Array, " input"]:
        return jnp.sqrt(jnp.diag(self.covariance) + _LEAST_STD**2)


class Rule(NamedTuple):
    """Cells over an input of unit variance: their `edges`, and the weight of each in the mean of a
    value and of a secant. `scatter` is the size there of what does not follow that input."""

    edges: np.ndarray
    of_values: np.ndarray
    of_secants: np.ndarray
    scatter: np.ndarray

    @property
    def centres(self) -> np.ndarray:
        return (self.edges[1:] + self.edges[:-1]) / 2


def _gaussian() -> Rule:
    edges, width = np.linspace(-5.5, 5.5, _CELLS + 1, retstep=True)
    centres = edges[1:] - width / 2
    # A secant is a mean over its cell, which itself adds a variance of width^2 / 12.
    weights = [np.exp(-(centres**2) / (2 * variance)) for variance in (1, 1 - width**2 / 12)]
    return Rule(
        edges, weights[0] / weights[0].sum(), weights[1] / weights[1].sum(), 1 + 0 * centres
    )


def _harmonic() -> Rule:
    """Even steps in phase. Summed by parts, the secants are then the harmonic's trapezoid rule."""
    phases = np.linspace(np.pi, 0, _CELLS + 1)
    half_chords = np.sin((phases[1:] + phases[:-1]) / 2)
    weights = half_chords**2 / np.sum(half_chords**2)
    # A point anywhere on a chord of half length c has the variance c^2 / 3.
    scatter = half_chords * (2 / 3) ** 0.5
    return Rule(2**0.5 * np.cos(phases), np.full(_CELLS, 1 / _CELLS), weights, scatter)


GAUSSIAN, HARMONIC = _gaussian(), _harmonic()


def _normal_points(dimensions: int, count: int) -> np.ndarray:
    """Evenly spread points, in opposite pairs, with no mean and exactly the unit covariance."""
    # The additive recurrence on the roots of primes fills a cube evenly.
    primes = [n for n in range(2, 20 * dimensions) if all(n % k for k in range(2, n))]
    cube = (np.arange(1, count // 2 + 1)[:, None] * np.sqrt(primes[:dimensions])) % 1
    points = special.ndtri(cube)
    points = points @ np.linalg.inv(np.linalg.cholesky(points.T @ points / len(points))).T
    return np.vstack([points, -points])


def equivalent(
    function: Callable[[Array], Array], spread: Spread, rule: Rule
) -> tuple[Float[Array, " output"], Float[Array, "output input"]]:
    """The function's mean, and its mean Jacobian."""
    mean, std, count = spread.mean, spread.std, len(spread.mean)
    if count == 1:
        at = jax.vmap(lambda z: function(mean + std * z))
        secants = jnp.diff(at(rule.edges), axis=0) / np.diff(rule.edges)[:, None]
        jacobian = jnp.dot(rule.of_secants, secants)[:, None] / std
        return jnp.dot(rule.of_values, at(rule.centres)), jacobian

    correlation = jnp.fill_diagonal(spread.covariance / jnp.outer(std, std), 1, inplace=False)
    points = _normal_points(count, 2 * count + 16) @ cholesky(correlation).T

    def along(unit: Array) -> tuple[Array, Array]:
        """Given one input, the others are their regression on it and a scatter about that."""
        regression = correlation @ unit
        apart = points - jnp.outer(points @ unit, regression)
        middles = rule.centres[:, None, None] * regression + rule.scatter[:, None, None] * apart
        widths = np.diff(rule.edges)[:, None]
        at = jax.vmap(jax.vmap(lambda z: function(mean + std * z)))
        low, high = (at(middles + side * widths[..., None] * unit).mean(1) for side in (-0.5, 0.5))
        return (low + high).T @ rule.of_values / 2, ((high - low) / widths).T @ rule.of_secants

    values, secants = jax.vmap(along)(jnp.eye(count))
    return values.mean(axis=0), secants.T / std
