"""Identities that any hull's coefficients obey, and that a slip of a sign or a unit breaks."""

from collections.abc import Iterator

import numpy as np

from diffsea.base.conventions import GRAVITY, SIX_MODES
from diffsea.hydro import long_waves
from diffsea.hydro.database import Database
from diffsea.waves.dispersion import wavenumber

# A coarse mesh misses an identity by up to a quarter, and a slip by much more than this factor.
_OFF = 1.4
# The stiffness may differ from the loads' by these shares of GM, or else of the breadth.
_OF_GM, _OF_BREADTH = 0.05, 0.005


def _ratio(expected: np.ndarray, given: np.ndarray) -> float:
    return float(np.real(np.vdot(expected, given) / np.vdot(expected, expected)))


def _in_long_waves(data: Database) -> Iterator[str]:
    omega, length = long_waves.longest_wave(data)
    if length > 2 * long_waves.LONG:
        return
    _, expected, given = long_waves.loads(data)
    heave, where = _ratio(expected[:, 2], given[:, 2]), f"in waves of {omega:.3g} rad/s"
    if heave < 0:
        yield f"{where} the heave load pulls the hull down under a crest. Reverse the loads' sign"
    elif not 1 / _OFF**2 < heave < _OFF:
        yield (
            f"{where} the heave load is {heave:.2g} times what buoyancy gives. Check the loads' "
            "unit (N, not kN), and that they are per metre of amplitude"
        )
    elif not data.speed and _ratio(expected[:, :2], given[:, :2]) < 0:
        yield (
            f"{where} the hull would surge and sway against the water. The loads are conjugated, "
            "as by the other time factor, or their directions are where the waves come from"
        )
    elif data.method in ("WAMIT", "Capytaine") and (excess := long_waves.excess_gm(data)):
        gm = data.metacentric_height(3)
        if abs(excess) > max(_OF_GM * abs(gm), _OF_BREADTH * data.dimensions[1]):
            yield (
                f"the restoring gives a GM of {gm:.3g} m, but the wave loads and the mass matrix "
                f"give {gm - excess:.3g} m. Work out the restoring for the mass matrix's CG"
            )


def _mean_squares(data: Database) -> np.ndarray | None:
    """Of the loads over all directions, by frequency and mode. None if some are far from any."""
    directions, squares = data.direction, np.abs(data.excitation) ** 2
    if data.is_symmetric:
        directions, squares = np.append(directions, -directions), np.hstack([squares, squares])
    order = np.argsort(directions % (2 * np.pi))
    circle = directions[order] % (2 * np.pi)
    gaps = np.diff(circle, append=circle[0] + 2 * np.pi)
    if gaps.max() > np.radians(46):
        return None
    return np.einsum("wdm,d->wm", squares[:, order], gaps + np.roll(gaps, 1)) / (4 * np.pi)


def _against_haskind(data: Database) -> Iterator[str]:
    """The damping is `k / (4 rho g c_g)` times the mean square load, at the group velocity c_g."""
    omega, k = data.omega, np.asarray(wavenumber(data.omega, data.depth))
    twice = np.minimum(2 * k * data.depth, 50)
    group_velocity = omega / k / 2 * (1 + twice / np.sinh(twice))
    squares, modes, shortest = _mean_squares(data), range(6), 10
    if data.method == "section":
        # A section spans its flume, and sends its waves to the two ends.
        squares = (
            np.mean(np.abs(data.excitation) ** 2, axis=1) * 2 / (k * data.dimensions[0])[:, None]
        )
        modes = [1, 2, 3]
    elif squares is None:
        # A long wave lifts the hull alike from every direction.
        squares, modes, shortest = np.mean(np.abs(data.excitation) ** 2, axis=1), [2], 1.5
    implied = squares * (k / (4 * data.rho * GRAVITY * group_velocity))[:, None]
    is_solved = (data.encounter_omega[0] <= omega) & (omega <= data.encounter_omega[-1])
    is_solved &= (k * data.dimensions[0] < shortest) & np.isfinite(implied).all(axis=1)
    worst = {}
    for i in modes if is_solved.any() else ():
        damping = np.interp(omega, data.encounter_omega, data.radiation_damping[:, i, i])
        is_clear = is_solved & (implied[:, i] > 0.1 * implied[is_solved, i].max())
        ratios = damping[is_clear] / implied[is_clear, i]
        is_off = (ratios < 1 / _OFF) | (ratios > _OFF)
        if is_off.sum() > max(len(ratios) / 3, 1):
            worst[SIX_MODES[i]] = np.median(ratios[is_off])
    if 2 * len(worst) >= len(modes):
        mode = "heave" if "heave" in worst else next(iter(worst))
        yield (
            f"the radiation damping in {mode} is {worst[mode]:.2g} times what the wave loads give "
            "by Haskind's relation. Check whether it was divided by the frequency, and the units "
            "of both"
        )


def contradictions(data: Database) -> list[str]:
    """A message for the first that is broken. One slip breaks several."""
    found = [*_in_long_waves(data), *(() if data.speed else _against_haskind(data))]
    return [f"the database contradicts itself: {message}." for message in found[:1]]
