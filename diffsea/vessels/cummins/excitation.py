"""A database's wave loads, at any frequency and direction."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Complex, Float

from diffsea.hydro.axes import MIRROR
from diffsea.hydro.database import Database
from diffsea.vessels.cummins.retardation import cubic, refined

# Directions further apart than this have no loads between them.
_WIDEST_GAP = np.radians(46)
# How near to a lone direction or the last frequency a wave must be, in rad and as a share.
_SLACK = 1e-3


def bracket(grid: Array, x: Array) -> tuple[Array, Array]:
    """The interval of a rising grid that holds each x, and how far along it; held at the ends."""
    i = jnp.clip(jnp.searchsorted(grid, x) - 1, 0, len(grid) - 2)
    share = (x - grid[i]) / (grid[i + 1] - grid[i])
    return i, jnp.where(share < 0, 0, jnp.where(share > 1, 1, share))


def _along(grid: np.ndarray, values: np.ndarray, factor: int) -> tuple[np.ndarray, np.ndarray]:
    """Refined along the first axis; by cubics, unless there are holes."""
    if len(grid) == 1:
        return grid * [1 - _SLACK, 1 + _SLACK], np.repeat(values, 2, axis=0)
    if np.isnan(values).any():
        return grid, values
    fine = refined(grid, factor)
    return fine, cubic(grid, np.real(values), fine) + 1j * cubic(grid, np.imag(values), fine)


def _all_round(data: Database) -> tuple[np.ndarray, np.ndarray]:
    """Directions from below 0 to above 2 pi and their loads, with NaN in wide gaps."""
    direction, loads = data.direction, data.excitation.swapaxes(0, 1)
    if data.is_symmetric:
        direction, loads = np.append(direction, -direction), np.concatenate([loads, loads * MIRROR])
    degrees, first = np.unique(np.degrees(direction).round(6) % 360, return_index=True)
    direction = np.radians(np.concatenate([degrees - 360, degrees, degrees + 360]))
    loads = np.concatenate([loads[first]] * 3)
    kept = slice(max(len(degrees) - 3, 0), 2 * len(degrees) + 4)
    direction, loads = direction[kept], loads[kept]
    for i in np.flatnonzero(np.diff(direction) > _WIDEST_GAP)[::-1]:
        edges = [direction[i] + _SLACK, direction[i : i + 2].mean(), direction[i + 1] - _SLACK]
        direction = np.insert(direction, i + 1, edges)
        loads = np.insert(loads, i + 1, [loads[i], np.nan * loads[i], loads[i + 1]], axis=0)
    return direction, loads


class LoadTable(eqx.Module):
    """Loads on a grid that is fine enough for linear interpolation. Outside it there are none,
    except that longer waves have the longest one's."""

    omega: Float[Array, " wave"]
    direction: Float[Array, " direction"]
    loads: Float[Array, "wave direction 12"]
    is_known: Float[Array, "wave direction"]

    def __init__(self, data: Database) -> None:
        direction, loads = _all_round(data)
        direction, loads = _along(direction, loads, int(np.clip(160 // len(direction), 1, 8)))
        factor = int(np.clip(400 // len(data.omega), 1, 8))
        omega, loads = _along(data.omega, loads.swapaxes(0, 1), factor)
        self.omega, self.direction = jnp.asarray(omega), jnp.asarray(direction)
        self.loads = jnp.asarray(np.nan_to_num(np.dstack([np.real(loads), np.imag(loads)])))
        self.is_known = jnp.asarray(np.isfinite(loads).all(axis=-1), float)

    def _at(self, table: Array, omega: Array, direction: Array) -> Array:
        i, u = bracket(self.omega, omega)
        j, v = bracket(self.direction, direction % (2 * np.pi))
        low = table[i, j].T * (1 - v) + table[i, j + 1].T * v
        high = table[i + 1, j].T * (1 - v) + table[i + 1, j + 1].T * v
        return ((low + u * (high - low)) * (omega < self.omega[-1] * (1 + _SLACK))).T

    def __call__(
        self, omega: Float[Array, " n"], direction: Float[Array, " n"]
    ) -> Complex[Array, "n 6"]:
        """For wave frequencies in rad/s, and directions in rad from the bow."""
        return jax.lax.complex(*jnp.split(self._at(self.loads, omega, direction), 2, axis=-1))

    @eqx.filter_jit
    def covers(self, omega: Array, direction: Array) -> tuple[Bool[Array, " n"], Bool[Array, " n"]]:
        """Whether each frequency lies within the table, and whether a load is known there."""
        within = (omega > self.omega[0] * (1 - _SLACK)) & (omega < self.omega[-1] * (1 + _SLACK))
        return within, self._at(
            self.is_known, jnp.minimum(omega, self.omega[-1]), direction
        ) > 0.999
