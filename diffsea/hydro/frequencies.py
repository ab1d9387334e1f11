"""The frequencies at which a hull is solved."""

import numpy as np

from diffsea.base.conventions import GRAVITY
from diffsea.hydro.hull import Hull

# On either side of tau = 1/4, the nearest frequencies' distances from it, over it.
_ABOUT_CRITICAL = np.array([0.03, 0.08, 0.16])
CLEARANCE = 0.002


def highest_resolved(hull: Hull) -> float:
    """The frequency in rad/s of the shortest wave that the mesh resolves."""
    return float(np.sqrt(2 * np.pi * GRAVITY / hull.shortest_wave))


def critical_frequency(speed: float) -> float:
    """The encounter frequency in rad/s at which tau = U omega / g is 1/4."""
    return GRAVITY / (4 * speed) if speed else np.inf


def radiation_grid(hull: Hull, critical: float, count: int = 40) -> np.ndarray:
    """Encounter frequencies fit for retardation functions, closest where the damping peaks.

    Radiated waves run along the hull's side with long crests, so their damping is sound past the
    shortest wave that the panels would resolve lengthwise.
    """
    length, breadth, draught = hull.size
    scale = np.sqrt(GRAVITY / max(breadth, draught))
    low, high = 0.3 * np.sqrt(GRAVITY / length), 1.3 * highest_resolved(hull)
    high = max(high, 2.5 * scale, 2.2 * np.sqrt(GRAVITY / max(draught, breadth / 4)))
    first, last = np.arcsinh(np.array([low, high]) / (0.7 * scale))
    grid = 0.7 * scale * np.sinh(np.linspace(first, last, count))
    if not low / 1.2 < critical < high:
        return grid
    about = critical * (1 + np.concatenate([-_ABOUT_CRITICAL, _ABOUT_CRITICAL]))
    return np.sort(np.append(grid[np.abs(grid / critical - 1) > 0.22], about))


def wave_grid(hull: Hull, count: int = 100) -> np.ndarray:
    """Wave frequencies, from waves a hundred times as long as the hull to the shortest resolved."""
    return np.linspace(
        np.sqrt(2 * np.pi * GRAVITY / (100 * hull.size[0])), highest_resolved(hull), count
    )


def waves_met_at(encounter: np.ndarray, direction: np.ndarray, speed: float) -> np.ndarray:
    """In deep water, the longest waves from these directions that have these frequencies aboard."""
    square = 1 - 4 * np.outer(encounter, np.cos(direction)) * speed / GRAVITY
    omega = 2 * encounter[:, None] / (1 + np.sqrt(np.where(square >= 0, square, np.nan)))
    return np.unique(omega[np.isfinite(omega)].round(10))
