"""The six-mode vessel as the oscillators of a spectral fit. Frequencies are in rad/s.

Heave, roll and pitch alone are each taken on their own, with the other modes moving as they would
if that one were held. With surge, sway or yaw in view, all six are taken together.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex, Float

from diffsea.base._jax.matrices import inverse
from diffsea.base.conventions import SIX_MODES
from diffsea.vessels.dynamics import Dynamics

Matrices = Complex[Array, "n 6 6"]


def _rows(modes: tuple[str, ...]) -> np.ndarray:
    return np.array([SIX_MODES.index(mode) for mode in modes])


def one_by_one(
    modes: tuple[str, ...], receptance: Matrices, omega: Array, inertias: Array, drag: Array
) -> Dynamics:
    """`inertias` and the quadratic damping `drag` are of all six modes, in SI."""
    own, eye = _rows(modes), jnp.eye(len(modes))[..., None]
    impedance = 1 / (receptance[:, own, own] * inertias[own]).T
    return Dynamics(
        jnp.diag(1 / inertias[own]),
        eye * -impedance.imag / omega,
        eye * (impedance.real + omega**2),
        (drag / inertias)[own],
        jnp.zeros(len(own)),
    )


def on_each(modes: tuple[str, ...], receptance: Matrices, loads: Complex[Array, "n 6"]) -> Array:
    """The loads that move those oscillators as these move the whole hull."""
    own = _rows(modes)
    return jnp.sum(receptance[:, own] * loads[:, None, :], axis=-1) / receptance[:, own, own]


def coupled(impedance: Matrices, omega: Array, mass: Float[Array, "6 6"], drag: Array) -> Dynamics:
    """Over the `mass` with its added mass at the roll's frequency. A load then forces the roll by
    what is left of its moment once the hull has swayed."""
    inverse_mass = inverse(mass)
    real, imaginary = (
        jnp.einsum("ij,njk->ikn", inverse_mass, x) for x in (impedance.real, impedance.imag)
    )
    stiffness = real + np.eye(6)[..., None] * omega**2
    drag = drag * jnp.diag(inverse_mass)
    return Dynamics(inverse_mass, -imaginary / omega, stiffness, drag, jnp.zeros(6))
