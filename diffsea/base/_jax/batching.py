"""A `vmap` that takes its cases a few at a time."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.core
import jax.numpy as jnp


def cases_in(tree: Any) -> int:
    """How many cases of this tree a `vmap` runs; or 1 if there is none, or a `jit` hides it."""
    counts = [1]
    probe = jax.custom_batching.custom_vmap(lambda _: None)
    probe.def_vmap(lambda count, *_: (counts.append(count), None))
    if traced := [leaf for leaf in jax.tree.leaves(tree) if isinstance(leaf, jax.core.Tracer)]:
        probe(jax.lax.stop_gradient(traced))
    return max(counts)


def few_at_a_time(function: Callable[[Any], Any], tree: Any, size: int) -> Any:
    """`function(tree)`. Under `vmap`, its work space is that of `size` cases, and so stays in a
    CPU's cache. It has no derivative in reverse mode."""
    batched = jax.custom_batching.custom_vmap(function)

    @batched.def_vmap
    def _(count: int, is_batched: list[Any], tree: Any) -> tuple[Any, Any]:
        own, shared = eqx.partition(tree, is_batched[0])
        parts = -(-count // size)
        # The last case fills the last part.
        rows = jnp.minimum(jnp.arange(parts * -(-count // parts)), count - 1).reshape(parts, -1)

        def one(row: jax.Array) -> Any:
            return function(eqx.combine(jax.tree.map(lambda x: x[row], own), shared))

        found = jax.lax.map(jax.vmap(one), rows)
        found = jax.tree.map(lambda x: x.reshape(rows.size, *x.shape[2:])[:count], found)
        return found, jax.tree.map(lambda _: True, found)

    return batched(tree)
