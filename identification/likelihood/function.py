"""A likelihood as one JAX function, which the search, the intervals and NUTS all call."""

import abc
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from diffsea.base._jax.cache import cached_jit

# Threads take turns to start a solve, so that only one of them compiles it. The solves overlap.
_DISPATCH = threading.Lock()
# Each of these holds a work space.
_SIDE_BY_SIDE = 2
Outputs = dict[str, Any]


class Focus(NamedTuple):
    """The part of a record that counts: up to a time in s, within a band in rad/s, or only the
    levels of its spectra."""

    until: float = np.inf
    band: tuple[float, float] = (0.0, np.inf)
    levels_only: bool = False


class Inputs(eqx.Module):
    """Numbers by name. Those that the `selector` picks come from a vector; the rest are held."""

    held: Float[np.ndarray, " name"]
    selector: Float[np.ndarray, "chosen name"]
    names: tuple[str, ...] = eqx.field(static=True)

    def __call__(self, chosen: Float[ArrayLike, " chosen"]) -> dict[str, Array]:
        return dict(zip(self.names, self.held + chosen @ self.selector, strict=True))


class Evaluation(NamedTuple):
    """A negative log likelihood, residuals, and whatever else is wanted of the same calculation.

    The residuals are whitened by weights that carry no derivative. With J their Jacobian, `J' r` is
    then the loss's gradient, and `J' J` its Gauss-Newton matrix.
    """

    loss: Float[Array, ""]
    residuals: Array
    details: dict[str, Array]


class AbstractFunction(eqx.Module):
    """All that is fixed about one record's likelihood."""

    @abc.abstractmethod
    def __call__(self, inputs: Inputs, x: Array, inflations: Any, focus: Focus) -> Evaluation:
        """`x` holds the chosen inputs, and then any numbers that always vary. `inflations` say how
        many times each channel's samples are overcounted."""

    def is_trusted(self, inputs: Inputs, x: Array, details: dict[str, Array]) -> Any:
        """Whether the calculation that gave these details was accurate."""
        return True

    @property
    def columns(self) -> int:
        """How many inputs are chosen at a time. It must not depend on which of them are free."""
        return 8


@cached_jit
def _linearise(function: AbstractFunction, inputs: Inputs, x: Array, *weighing: Any) -> dict:
    def residuals(x: Array) -> tuple[Array, Evaluation]:
        found = function(inputs, x, *weighing)
        return found.residuals, found

    def along(direction: Array) -> tuple[Array, Evaluation]:
        return jax.jvp(residuals, (x,), (direction,), has_aux=True)[1:]

    jacobian, found = jax.vmap(along, out_axes=(0, None))(jnp.eye(len(x)))
    return {"loss": found.loss, "residuals": found.residuals, "jacobian": jacobian} | found.details


def linearise(
    function: AbstractFunction, choices: Sequence[tuple[Inputs, np.ndarray]], *weighing: Any
) -> list[Outputs]:
    """For each choice of inputs and `x`, side by side: the function's `loss`, `residuals` and
    details, and the residuals' `jacobian`, whose first axis runs over `x`."""

    def one(choice: tuple[Inputs, np.ndarray]) -> Outputs:
        with _DISPATCH:
            outputs = _linearise(function, *choice, *weighing)
        return jax.tree.map(np.asarray, outputs)

    if len(choices) < 2:
        return [one(choice) for choice in choices]
    with ThreadPoolExecutor(_SIDE_BY_SIDE) as threads:
        return list(threads.map(one, choices))
