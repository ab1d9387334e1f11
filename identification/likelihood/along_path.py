"""A vessel's own nonlinear roll moment, and its linear equivalent, along a path of roll."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from diffsea.base import unoptimised_jit
from diffsea.solve import pushes
from diffsea.vessels import Parts, state_names
from identification.likelihood.function import AbstractFunction, Numbers, extended

# So many times a call, so that it is compiled for no other size.
_AT_ONCE = 2048


@unoptimised_jit
def _along(subject: Any, extensions: tuple, numbers: Numbers, path: Array) -> Array:
    vessel = extended(subject, extensions, numbers).vessel
    equations, i = vessel.equations(), vessel.modes.index("roll")
    unit, count = np.eye(len(vessel.modes))[i], len(state_names(vessel.forces))

    def push(t: Array, state: Array) -> tuple[Array, Array]:
        own = jnp.zeros(count) if count else None
        moment = pushes(equations, t, Parts(unit * state[0], unit * state[1], own=own))[0][i]
        return moment, moment

    hull = equations.hull
    damping = 2 * hull.memory.decay[i] if hull.memory else hull.damping[i, i]
    linear = jnp.stack([(2 * np.pi / vessel.natural_period("roll")) ** 2, damping])
    slopes, moments = jax.vmap(jax.jacfwd(push, 1, has_aux=True))(path[:, 0], path[:, 1:])
    return jnp.column_stack([moments, linear - slopes])


def along_path(function: AbstractFunction, numbers: Numbers, *path: np.ndarray) -> np.ndarray:
    """At each time, roll and rate: that moment, the whole stiffness and the whole damping, each
    over the inertia."""
    count, model = len(path[0]), (function.subject, function.extensions, dict(numbers))
    batches = np.pad(np.transpose(path), ((0, -count % _AT_ONCE), (0, 0))).reshape(-1, _AT_ONCE, 3)
    return np.nan_to_num(np.vstack([_along(*model, x) for x in batches])[:count]).T
