"""Cummins' equation by direct convolution, in a plain NumPy loop."""

import numpy as np

from diffsea.vessels.cummins.tables import radiation_of


def wave_loads(vessel, waves, ts):
    """For a vessel that heads north from the origin at its database's speed."""
    omega, direction = np.asarray(waves.omega), np.asarray(waves.direction)
    met = omega - omega**2 / 9.81 * vessel.database.speed * np.cos(direction)
    elevation = np.asarray(waves.amplitude * np.exp(1j * waves.phase))
    loads = elevation[:, None] * np.asarray(vessel.wave_load(waves, 0.0))
    parts = np.array_split(ts, len(ts) // 2000 + 1)
    return np.vstack([np.real(np.exp(-1j * np.outer(part, met)) @ loads) for part in parts])


def solve(data, kernel, loads, step, damping, stiffness, moment=None):
    """Six motions from rest, in body axes, by the trapezoid rule in both time and memory.

    `kernel` and `loads` are at every step. `damping` and `stiffness` are diagonals to add.
    `moment` adds to roll's, given roll and its rate. It is called once a step, in order.
    """
    radiation, turn = radiation_of(data, True), np.zeros((6, 6))
    turn[2, 4], turn[1, 5] = data.speed, -data.speed
    added = radiation.infinite_added_mass
    instant = radiation.infinite_damping + step / 2 * kernel[0]
    m = data.mass + added
    b = instant + added @ turn + data.external_damping + np.diag(damping)
    c = data.restoring + instant @ turn + np.diag(stiffness)
    inverse = np.linalg.inv(m + step / 2 * b + step**2 / 4 * c)
    recall, count = step * np.hstack(kernel[:0:-1]), len(kernel) - 1
    history, motion = np.zeros((count + len(loads), 6)), np.zeros((len(loads), 6))
    x, rate, acceleration = np.zeros(6), np.zeros(6), np.linalg.solve(m, loads[0])
    for i in range(1, len(loads)):
        x, rate = x + step * rate + step**2 / 4 * acceleration, rate + step / 2 * acceleration
        memory = recall @ history[i : i + count].ravel()
        load = loads[i] - memory - b @ rate - c @ x
        if moment:
            load[3] += moment(x[3], rate[3] + step / 2 * acceleration[3])
        acceleration = inverse @ load
        x, rate = x + step**2 / 4 * acceleration, rate + step / 2 * acceleration
        motion[i], history[i + count] = x, rate + turn @ x
    return motion
