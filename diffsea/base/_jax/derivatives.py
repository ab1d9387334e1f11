"""Cheaper forward differentiation. Values and first derivatives stay as they are.

`jacfwd` carries every direction through every step. Where a step has few inputs or outputs, its
Jacobian is found once, and each direction is then a product with that.

A function given to these must take all that is differentiated as its arguments.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Float


def _mixed(shares: Array, columns: Array) -> Array:
    """XLA would make the shares complex too, at four times the cost."""
    if not jnp.iscomplexobj(columns):
        return jnp.tensordot(shares, columns, 1)
    return jax.lax.complex(_mixed(shares, columns.real), _mixed(shares, columns.imag))


def tangent_model(function: Callable[[Any], Any], at: Any) -> Callable[[Any], Any]:
    """The function's first-order Taylor expansion about a point."""
    flat, unravel = ravel_pytree(jax.lax.stop_gradient(at))

    def along(direction: Array) -> tuple[Any, Any]:
        return jax.jvp(lambda x: function(unravel(x)), (flat,), (direction,))

    value, columns = jax.vmap(along, out_axes=(None, 0))(jnp.eye(len(flat)))

    def model(point: Any) -> Any:
        change = ravel_pytree(point)[0] - flat
        return jax.tree.map(lambda x, column: x + _mixed(change, column), value, columns)

    return model


def through_few_outputs(function: Callable[..., Any], *inputs: Any) -> Any:
    """`function(*inputs)`, whose Jacobian is found by rows, in reverse mode."""
    flat, unravel = ravel_pytree(inputs)
    held = jax.lax.stop_gradient(flat)
    rows, value = jax.jacrev(lambda x: (function(*unravel(x)),) * 2, has_aux=True)(held)
    return jax.tree.map(lambda x, row: x + row @ (flat - held), value, rows)


def change_of_sum(function: Callable[[Array], Array], rows: Float[Array, "row k"]) -> Array:
    """Zero, with the derivative of `function(rows).sum(axis=0)`. Each row of the function's output
    must depend on its own row alone."""
    held = jax.lax.stop_gradient(rows)

    def along(unit: Array) -> Array:
        return jax.jvp(function, (held,), (jnp.broadcast_to(unit, rows.shape),))[1]

    return jnp.tensordot((rows - held).T, jax.vmap(along)(jnp.eye(rows.shape[1])), 2)


def stored(array: Float[Array, "... n m"]) -> Float[Array, "... n m"]:
    """The same array, as a product: XLA would work any other out anew for each use of an entry."""
    return jnp.eye(array.shape[-2]) @ array


def stored_in_loop(array: Float[Array, "n m"]) -> Float[Array, "n m"]:
    """The same for a loop's body, where products are slow. XLA fuses nothing across a branch."""
    return jax.lax.cond(jnp.isnan(array[0, 0]), lambda x: x * jnp.nan, lambda x: x, array)
