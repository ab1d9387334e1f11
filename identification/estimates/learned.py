"""The load of a force whose arrays were fitted, against each motion and rate that it reads."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from diffsea import AbstractVessel, Now
from diffsea.base import QUANTITIES, arrays_in, with_arrays
from diffsea.forces import reach_of
from identification.estimates.estimates import NORMAL_95, Estimates
from identification.summary import LearnedLoad

_POINTS = 41


def fitted_arrays(estimates: Estimates) -> dict[str, Any]:
    """By their labels."""
    named = estimates.fit.named
    return {x.label: named[x.label] for x in estimates.fit.unknowns if x.role == "array"}


@eqx.filter_jit
def _curves(vessel: AbstractVessel, name: str, arrays: dict, against: str, values: Any) -> Any:
    """Each mode's load's Jacobian by the arrays, and the load, with all else at rest."""

    def loads(arrays: dict, value: Any) -> Any:
        force = with_arrays(vessel.forces, arrays)[name].on(vessel)
        now = Now(lambda key: None if key == "sea" else value * (key == against))  # pyright: ignore[reportArgumentType]
        return ({mode: jnp.asarray(x, float) for mode, x in force.load(now).items()},) * 2

    return jax.vmap(jax.jacrev(loads, has_aux=True), (None, 0))(arrays, values)


def _extent(estimates: Estimates, quantity: str) -> float:
    """How far the records take a motion or its rate from rest; 0 if none measures it."""
    (mode, order), extents = QUANTITIES[quantity], [0.0]
    for x in estimates.fit.comparisons:
        for c in (c for c, own in enumerate(x.record.channels) if own == mode):
            swing = np.abs(x.record.channel(c)[1] - np.median(x.record.channel(c)[1])).max()
            extents.append(swing * x.as_motion(c) * (2 * np.pi / x.period(c)) ** order)
    return max(extents)


def learned_loads(estimates: Estimates) -> list[LearnedLoad]:
    """Of the forces that all the records share."""
    fit, found = estimates.fit, []
    shared = {n: fit.values[i] for n, i in fit.setup.index_of(None).items()}
    vessel = fit.setup.vessel.replace(
        **{n: x for n, x in shared.items() if n in fit.setup.vessel.described}
    )
    arrays = {n: x for n, x in fitted_arrays(estimates).items() if n in arrays_in(vessel.forces)}
    for name in dict.fromkeys(label.partition(".")[0] for label in arrays):
        for against in (x for x in reach_of(vessel.forces[name]).reads if x in QUANTITIES):
            if not (extent := _extent(estimates, against)):
                continue
            values = np.linspace(-extent, extent, _POINTS)
            jacobians, loads = jax.device_get(_curves(vessel, name, arrays, against, values))
            for mode, load in loads.items():
                gradients = np.sum([fit.gradients_by(*x) for x in jacobians[mode].items()], axis=0)
                width = NORMAL_95 * np.sqrt(np.diag(estimates.covariance(gradients)))
                series = dict(values=values, load=load, low=load - width, high=load + width)
                lists = {key: x.tolist() for key, x in series.items()}
                found.append(LearnedLoad(force=name, mode=mode, against=against, **lists))
    return found
