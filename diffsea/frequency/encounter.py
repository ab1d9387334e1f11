"""Carrying wave energy forward to its encounter frequency, which is safe in following seas.

Loads are worked out at nodes: a grid of wave frequencies by directions from dead astern to dead
ahead. The hull is symmetric, so waves from the other side only reverse sway, roll and yaw. A
deposit matrix spreads each node's products of loads over cells of encounter frequency. It is shaped
(parity, part, node, cell): for products that keep or reverse their sign between the sides, and for
their real and imaginary parts, of which the latter reverses where the vessel overtakes the wave.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from diffsea.base._jax.namespace import namespace_of
from diffsea.base.errors import InputError
from diffsea.waves.dispersion import wavenumber
from diffsea.waves.field import Waves

FREQUENCIES, CELLS = 64, 96
# Finest on the quarter, where the highest encounter frequency changes fast with direction.
_DIRECTIONS = np.radians([0, 15, 26, 34, 41, 47, 53, 59, 65, 72, 80, 90, 102, 116, 132, 152, 180])


@dataclass(frozen=True, eq=False)
class Grid:
    """The nodes' wave frequencies and directions from the bow, the cells, and the deposit."""

    omega: np.ndarray
    directions: np.ndarray
    cells: np.ndarray
    deposit: np.ndarray
    is_density: bool = False


def neighbours(places: Any, count: int) -> list[tuple[Any, Any]]:
    """The two of `count` cells between which each fractional place lies, with their shares."""
    below = namespace_of(places).clip(places, 0, count - 2).astype(int)
    return [(below, 1 + below - places), (below + 1, places - below)]


def _hats(x: np.ndarray, grid: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The `neighbours` of each x on a grid. Their shares are 0 off the grid."""
    places = np.interp(x, grid, np.arange(len(grid)))
    inside = (x > grid[0] - 1e-9) & (x < grid[-1] + 1e-9)
    return [(cell, inside * share) for cell, share in neighbours(places, len(grid))]


def _grid(
    omega: np.ndarray,
    directions: np.ndarray,
    reach: tuple[float, float],
    samples: tuple[np.ndarray, np.ndarray, np.ndarray],
    speed: float,
    depth: float,
) -> Grid:
    """`samples` are frequencies, directions within +-pi, and the weight that each carries."""
    frequency, direction, weight = samples
    k = np.interp(frequency, omega, wavenumber(omega, depth) / omega**2)
    met = frequency - k * frequency**2 * speed * np.cos(direction)
    cells = np.geomspace(*reach, CELLS)
    signs = [side * turn for side in (1, np.sign(direction)) for turn in (1, np.sign(met))]
    deposit = np.zeros((4, len(omega) * len(directions) * CELLS))
    onto = _hats(np.log(np.abs(met) + 1e-9), np.log(cells))
    for i, along in _hats(np.log(frequency), np.log(omega)):
        for j, around in _hats(np.abs(direction), directions):
            for cell, share in onto:
                index, part = (i * len(directions) + j) * CELLS + cell, along * around * share
                for row, sign in zip(deposit, signs, strict=True):
                    row += np.bincount(index, sign * weight * part, len(row))
    widths = cells * np.log(cells[1] / cells[0])
    deposit = deposit.reshape(2, 2, -1, CELLS) / widths
    return Grid(omega, directions, cells, deposit)


@lru_cache(maxsize=8)
def for_unknown_sea(reach: tuple[float, float], speed: float, depth: float) -> Grid:
    """For node weights that are densities by frequency and direction. `reach` spans the cells."""
    omega, directions = np.geomspace(*reach, FREQUENCIES), _DIRECTIONS
    edges, sectors = np.geomspace(*reach, 6 * (FREQUENCIES - 1) + 1), 120
    frequency = np.repeat(np.sqrt(edges[1:] * edges[:-1]), sectors)
    direction = np.tile((np.arange(sectors) + 0.5) * np.pi / sectors, len(edges) - 1)
    weight = np.repeat(np.diff(edges), sectors) * np.pi / sectors
    grid = _grid(omega, directions, reach, (frequency, direction, weight), speed, depth)
    return replace(grid, is_density=True)


def for_known_sea(reach: tuple[float, float], speed: float, waves: Waves, heading: float) -> Grid:
    """For node weights of 1. Each component stands for a band as wide as the gaps beside it."""
    if waves.count < 10:
        raise InputError(
            'sea = "spectrum" needs an irregular sea. For regular waves of unknown phase, use '
            'sea = "waves" with fit_delay = true.'
        )
    order = np.argsort(np.asarray(waves.omega))
    frequency = np.asarray(waves.omega)[order]
    variance = np.asarray(waves.amplitude)[order] ** 2 / 2
    direction = np.angle(np.exp(1j * (np.asarray(waves.direction)[order] - heading)))
    padded = np.pad(np.log(frequency), 2, mode="reflect", reflect_type="odd")
    offsets = np.linspace(-1, 1, 2 * min(20_000 // len(order), 10) + 3)[1:-1]
    shares = (1 - np.abs(offsets)) / np.sum(1 - np.abs(offsets))
    spread = np.exp(np.minimum((padded[4:] - padded[:-4]) / 2, 0.1)[:, None] * offsets)
    frequency = (frequency[:, None] * spread).ravel()
    samples = frequency, np.repeat(direction, len(offsets)), np.outer(variance, shares).ravel()
    omega = np.geomspace(max(frequency.min(), reach[0] / 3), frequency.max(), FREQUENCIES)
    return _grid(omega, np.linspace(0, np.pi, 25), reach, samples, speed, float(waves.depth))
