"""The cross-spectra of a hull's wave loads by encounter frequency, in a smooth sea.

They are those of the accelerations that the loads force in a vessel's `spectral_modes`, packed
as `hermitian` has it.
"""

from functools import lru_cache
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from diffsea.base._jax.hermitian import entries
from diffsea.base.conventions import SIX_MODES
from diffsea.frequency.encounter import Grid
from diffsea.hydro.axes import MIRROR
from diffsea.vessels.base import AbstractVessel
from diffsea.waves.field import Waves
from diffsea.waves.smooth_seas import spreading


def _is_odd(modes: tuple[str, ...]) -> np.ndarray:
    """Which entries reverse with the side that the waves come from."""
    signs = [MIRROR[SIX_MODES.index(mode)] for mode in modes]
    return np.array([signs[i] != signs[j] for i, j, _ in entries(len(modes))])


@lru_cache(maxsize=8)
def _deposit(grid: Grid, modes: tuple[str, ...]) -> Float[Array, "entry node cell"]:
    parts = np.array(entries(len(modes)))[:, 2]
    return jax.device_put(grid.deposit[_is_odd(modes).astype(int), parts])


class LoadSpectra(eqx.Module):
    """On a `Grid`, at a speed in m/s, in water of a depth in m."""

    nodes: Waves
    speed: Float[Array, ""]
    directions: Float[Array, " direction"]
    deposit: Float[Array, "entry node cell"]
    cells: Float[Array, " cell"]
    modes: tuple[str, ...] = eqx.field(static=True)
    is_density: bool = eqx.field(static=True)

    def __init__(self, grid: Grid, modes: tuple[str, ...], speed: float, depth: Any) -> None:
        omega, direction = (
            x.ravel() for x in np.meshgrid(grid.omega, grid.directions, indexing="ij")
        )
        self.nodes = Waves(np.ones(omega.size), omega, direction, np.zeros(omega.size), depth)
        arrays = np.array(speed), grid.directions, grid.cells
        self.speed, self.directions, self.cells = jax.device_put(arrays)
        self.deposit, self.modes, self.is_density = _deposit(grid, modes), modes, grid.is_density

    @property
    def omega(self) -> Float[Array, " frequency"]:
        """The nodes' wave frequencies in rad/s."""
        return self.nodes.omega[:: len(self.directions)]

    def products(self, vessel: AbstractVessel, inverse_mass: Array) -> Float[Array, "entry node"]:
        """Of the accelerations that a unit wave at each node forces."""
        met = self.nodes.encounter_frequency(jnp.stack([self.speed, 0]))
        load = vessel.forcing(self.nodes, met).T
        # A real matrix product, which XLA stores instead of redoing it for every entry.
        re, im = inverse_mass.real @ jnp.stack([load.real, load.imag])
        if jnp.iscomplexobj(inverse_mass):
            re, im = re - inverse_mass.imag @ load.imag, im + inverse_mass.imag @ load.real
        return jnp.stack(
            [
                im[i] * re[j] - re[i] * im[j] if part else re[i] * re[j] + im[i] * im[j]
                for i, j, part in entries(len(load))
            ]
        )

    def met(
        self, products: Array, sea: Float[Array, "frequency 3"], bands: int = 1
    ) -> Float[Array, "band entry cell"]:
        """The cross-spectra, apart for each of so many bands of wave frequency.

        Where the grid `is_density`, `sea` has the logarithm of the density at each frequency, and
        the vector of its `spreading`.
        """
        weighted = products.reshape(len(products), len(sea), -1)
        if self.is_density:
            starboard, port = spreading(sea[:, 1], sea[:, 2], self.directions)
            sides = starboard + np.where(_is_odd(self.modes), -1, 1)[:, None, None] * port
            weighted = weighted * sides * jnp.exp(sea[:, :1])
        count = len(weighted) * bands
        deposit = self.deposit.reshape(count, -1, len(self.cells))
        met = jnp.einsum("bn,bnc->bc", weighted.reshape(count, -1), deposit)
        return met.reshape(len(weighted), bands, -1).swapaxes(0, 1)
