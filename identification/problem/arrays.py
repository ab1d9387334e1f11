"""The arrays of a force, such as a network's weights or a spline's coefficients, as unknowns.

Each is held by a ridge prior. It is wide enough for the force to mimic whatever it can of the hull,
so the hull's own intervals include that doubt.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from diffsea import AbstractVessel, InputError
from diffsea.base import arrays_in, limits, numbers_in, unoptimised_jit, with_arrays
from diffsea.solve import pushes
from diffsea.vessels import Parts, state_names
from identification.case import Freed, Prior
from identification.likelihood.unknowns import Unknown
from identification.records.measurement import Measurement

Options = TypeVar("Options", bound=Freed)
_MOST_ENTRIES = 2000
# An array that the load is linear in may give this share of the restoring load, by its prior.
_SHARE = 0.1
# A hidden layer's weights must be free to make a unit bend within motions of a tenth of a radian.
_HIDDEN_SCATTER = 3.0


def _within(name: str, names: Any) -> list[str]:
    return [x for x in names if f"{x}.".startswith(f"{name}.")]


def names_to_free(vessel: AbstractVessel) -> list[str]:
    """Each force and each array, and each module between them."""
    paths = [name.split(".") for name in arrays_in(vessel.forces)]
    return [*vessel.forces, *(".".join(x[: n + 1]) for x in paths for n in range(len(x)))]


def spelt_out(freed: Options, vessel: AbstractVessel) -> Options:
    """A name stands for all the arrays within it. That of a force with none, for its numbers."""
    arrays, numbers = arrays_in(vessel.forces), numbers_in(vessel.forces)

    def meant(name: str) -> list[str]:
        return _within(name, arrays) or _within(name, numbers) or [name]

    for name in (x for x in freed.names if x in vessel.forces and meant(x) == [x]):
        raise InputError(f"the force {name} has no number to fit. Remove it from `free`.")
    tables = {key: getattr(freed, key) for key in ("priors", "bounds") if hasattr(freed, key)}
    changes = {key: {x: own[n] for n in own for x in meant(n)} for key, own in tables.items()}
    return freed.model_copy(update=changes | {"free": [x for n in freed.free for x in meant(n)]})


@unoptimised_jit
def _reaches(vessel: AbstractVessel, motions: Any) -> dict[str, Any]:
    """For each array: the RMS acceleration that entries of unit scatter give, over the restoring
    one, in oscillations up to these motions; and how far that is from linear in the array."""
    arrays, count = arrays_in(vessel.forces), len(state_names(vessel.forces))
    squares = jnp.diag(vessel.dynamics().stiffness)
    squares = jnp.maximum(squares, 1e-6 * squares.max())
    spiral = np.linspace(0.1, 1, 32) * np.exp(2.4j * np.arange(32))
    states = np.real(spiral)[:, None] * motions, np.imag(spiral)[:, None] * motions * squares**0.5

    def relative(arrays: dict[str, Any]) -> Any:
        equations = vessel.replace(forces=with_arrays(vessel.forces, arrays)).equations()
        own = jnp.zeros(count) if count else None
        found = jax.vmap(lambda *y: pushes(equations, jnp.zeros(()), Parts(*y, own=own))[0])(
            *states
        )
        return found / (squares * motions)

    here, gradients, found = relative(arrays), jax.jacrev(relative)(arrays), {}
    for name, array in arrays.items():
        step = jnp.cos(np.arange(array.size)).reshape(array.shape) * (1 + jnp.abs(array))
        linear = jnp.tensordot(gradients[name], step, array.ndim)
        bend = relative(arrays | {name: array + step}) - here - linear
        size = jnp.linalg.norm(gradients[name].ravel()) / len(spiral) ** 0.5
        found[name] = size, jnp.abs(bend).max() / jnp.abs(linear).max()
    return found


def ridge_priors(
    vessel: AbstractVessel, records: Sequence[Measurement]
) -> dict[str, tuple[Any, float]]:
    """Each array's means and standard deviation.

    One that the load is linear in is held to zero. Any other, such as a hidden layer, is held to
    its given values, loosely.
    """
    motions = np.zeros(len(vessel.modes))
    for record in records:
        for c, mode in enumerate(record.channels):
            if mode in vessel.oscillating_modes:
                per_order = float(vessel.natural_period(mode)) / (2 * np.pi)
                swing = np.ptp(record.channel(c)[1]) / 2 * per_order ** record.orders[c]
                motions[vessel.modes.index(mode)] = max(motions[vessel.modes.index(mode)], swing)
    reaches, priors = _reaches(vessel, np.where(motions > 0, motions, 0.1)), {}
    for name, array in jax.device_get(arrays_in(vessel.forces)).items():
        size, bend = map(float, reaches[name])
        as_given = array, max(float(np.sqrt(np.mean(array**2))), _HIDDEN_SCATTER)
        priors[name] = (0 * array, _SHARE / size) if bend < 1e-6 else as_given
    return priors


def unknowns_of(
    name: str, record: int | None, array: Any, ridge: tuple[Any, float], prior: Prior | None
) -> list[Unknown]:
    """One for each entry. The user's `prior` takes the ridge's place."""
    fix = "Use a smaller network, or free only its last layer."
    limits.refuse_past(_MOST_ENTRIES, array.size, f"entries of {name}", fix)
    means, std = (np.full(array.shape, prior.mean), prior.std) if prior else ridge
    return [
        Unknown.normal(name, record, mean, std, start=start, role="array", shape=array.shape)
        for mean, start in zip(means.flat, np.ravel(array).tolist(), strict=True)
    ]
