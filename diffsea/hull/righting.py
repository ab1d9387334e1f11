"""The righting arm of a heeled hull that is free to sink and to trim."""

from functools import partial
from typing import Any

import numpy as np

from diffsea.base._jax.namespace import namespace_of
from diffsea.base.errors import InputError
from diffsea.hull.form import HullForm
from diffsea.hull.immersion import Solid

# Newton's method squares the error, so the step that is this small leaves about 1e-10.
_SETTLED = 1e-5
_MOST_STEPS = 60
# In rad: the longest stride from one balanced heel to the next, and the largest step in trim.
_STRIDE, _MOST_TRIM = np.radians(5), 0.05


def _weighed(solid: Solid, kg: Any, draught: Any) -> tuple[Any, Any]:
    """The displaced volume, and the CG, which lies over the upright centre of buoyancy."""
    volume, moments, _ = solid.upright(draught)
    return volume, moments[0] / volume * np.eye(3)[0] + kg * np.eye(3)[2]


def _newton(solid: Solid, volume: Any, centre: Any, heel: Any, state: Any) -> tuple[Any, Any]:
    """A step towards balance, and the righting arm after it.

    `state` is the water's height over the CG and the trim, bow down. The heel is to starboard.
    """
    xp, (level, trim) = namespace_of(centre, volume, heel, state), state
    upright = xp.stack([0 * heel, xp.sin(heel), xp.cos(heel)])
    across, ahead = xp.stack([0 * heel, xp.cos(heel), -xp.sin(heel)]), np.eye(3)[0]
    up = upright * xp.cos(trim) - ahead * xp.sin(trim)
    axes = xp.stack([ahead * xp.cos(trim) + upright * xp.sin(trim), across, up])
    found, moments, waterplane = solid.immersed(axes, centre + level * up)

    pendulum = moments[2] + level * found
    jacobian = waterplane[:2, :2] + pendulum * np.diag([0, 1]) + 1e-12 * volume * np.eye(2)
    step = xp.linalg.solve(jacobian, xp.stack([volume - found, -moments[0]]))
    return step, -(moments[1] + waterplane[2, :2] @ step) / volume


def _balanced(solid: Solid, kg: float, draught: float, heels: np.ndarray) -> np.ndarray:
    """Each heel's level, trim and arm. Each is found from the balance at the heel before it."""
    (volume, centre), sizes = _weighed(solid, kg, draught), np.abs(heels)
    path = np.union1d(sizes, np.arange(0, sizes.max(initial=0), _STRIDE))
    reach, state, rows = np.array([draught / 4, _MOST_TRIM]), np.array([draught - kg, 0]), []
    for i, heel in enumerate(path):
        if i > 1 and path[i - 1] - path[i - 2] > (heel - path[i - 1]) / 2:
            state = state + (state - rows[-2][:2]) * (heel - path[i - 1]) / (
                path[i - 1] - path[i - 2]
            )
        for count in range(_MOST_STEPS):
            step, arm = _newton(solid, volume, centre, heel, state)
            size = np.abs(step / reach).max()
            # Shorter and shorter steps end a swing to and fro across a deck's edge.
            state = state + step / max(1, size * 1.1**count)
            if size < _SETTLED:
                break
        else:
            raise InputError(
                f"the hull finds no balance in trim at a heel of {np.degrees(heel):.0f} degrees. "
                "Check kg, and that it has freeboard at both ends."
            )
        rows.append(np.append(state, arm))
    return np.reshape(rows, (-1, 3))[np.searchsorted(path, sizes)]


def _differentiable(solid: Solid, kg: Any, draught: Any, heels: Any) -> Any:
    """The balance is found on the host. One more step of Newton's carries the derivatives."""
    import jax
    import jax.numpy as jnp

    def on_host(*values: Any) -> np.ndarray:
        kg, draught, heels = map(np.asarray, values)
        return _balanced(solid, float(kg), float(draught), heels)

    inputs = [jnp.asarray(x, float) for x in (kg, draught, heels)]
    shape = jax.ShapeDtypeStruct((len(heels), 3), jnp.float64)
    rows = jax.pure_callback(
        on_host, shape, *jax.lax.stop_gradient(inputs), vmap_method="sequential"
    )
    newton = jax.checkpoint(partial(_newton, solid))
    volume, centre = _weighed(solid, *inputs[:2])
    return jax.lax.map(lambda x: newton(volume, centre, *x)[1], (jnp.abs(heels), rows[:, :2]))


def gz_curve(
    hull: HullForm, kg: Any, heel: Any, draught: Any = None, *, free_surface_correction: Any = 0.0
) -> Any:
    """The righting arm in m, with free trim. Works under `jit`, `vmap` and `grad`.

    Args:
        hull: The hull.
        kg: The CG's height over the baseline, in m. It lies over the upright centre of buoyancy.
        heel: One or more angles, in rad.
        draught: Upright, in m. By default the hull's own.
        free_surface_correction: In m. The arm loses this times the heel's sine.
    """
    draught = hull.draught if draught is None else draught
    xp = namespace_of(kg, heel, draught)
    heel = xp.asarray(heel, dtype=float)
    if xp is np:
        if not (np.abs(heel) <= np.pi + 1e-9).all():
            raise InputError("the heel is in rad, and must lie within half a turn.")
        arms = _balanced(hull.solid, kg, draught, heel.ravel())[:, 2]
    else:
        arms = _differentiable(hull.solid, kg, draught, heel.ravel())
    return xp.where(heel < 0, -1, 1) * arms.reshape(heel.shape) - free_surface_correction * xp.sin(
        heel
    )
