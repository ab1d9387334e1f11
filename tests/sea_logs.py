"""Synthetic motion logs of the workboat at sea, in plain NumPy. They share no code with diffsea.

The load is that of `excitation = "relative_motion"` on the exact rectangle. An "odd" hull's roll
moment also has a factor that no fit can represent: kinked in frequency, changing sign in short
waves, and lagging in phase.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import signal

from tests import reference
from tests.reference import G

BOAT = reference.WORKBOAT | {"sample_level": "exact", "excitation": "relative_motion"}
HEADERS = ["time [s]", "heave [m]", "roll [rad]", "pitch [rad]"]
# The steps in which the start dies away.
LEAD = 1000


@dataclass(frozen=True)
class Train:
    """A JONSWAP train, towards an angle from the bow, with a normal spread; both in degrees."""

    hs: float
    tp: float
    towards: float
    spread: float = 0.0
    gamma: float = 3.3


def components(train, rng, count):
    """Complex amplitudes, frequencies and directions."""
    ratio = np.exp(np.log(0.5) + np.log(10) * (np.arange(count) + rng.random(count)) / count)
    width = np.where(ratio < 1, 0.07, 0.09)
    peak = train.gamma ** np.exp(-0.5 * ((ratio - 1) / width) ** 2)
    variance = ratio**-4 * np.exp(-1.25 * ratio**-4) * peak
    variance *= train.hs**2 / 16 / variance.sum()
    amplitude = np.sqrt(variance) * (rng.normal(size=count) + 1j * rng.normal(size=count))
    direction = np.radians(rng.normal(train.towards, train.spread, count))
    return amplitude, ratio * 2 * np.pi / train.tp, direction


def odd_factor(rng):
    knots, heights = np.geomspace(0.3, 4, 9) * rng.uniform(0.85, 1.15), rng.normal(0, 0.3, 9)
    reversal, lag = rng.uniform(1.8, 2.8), rng.uniform(-0.2, 0.2)
    return lambda omega: (
        np.exp(np.interp(omega, knots, heights) + 1j * lag * omega**2 / 1.6)
        * np.clip(1 - (omega / reversal) ** 3, -1, 1)
    )


def loads(p, omega, direction):
    """Heave force and pitch moment per metre of wave, and the slope that drives roll."""
    k = omega**2 / G
    u, v = k * np.cos(direction) * p["length"] / 2, k * np.sin(direction) * p["breadth"] / 2

    def s1(x):
        x = np.where(np.abs(x) < 1e-4, 1e-4, x)
        return 3 * (np.sin(x) - x * np.cos(x)) / x**2

    mean = np.sinc(u / np.pi) * np.sinc(v / np.pi)
    along = 2j / p["length"] * s1(u) * np.sinc(v / np.pi)
    across = 2j / p["breadth"] * s1(v) * np.sinc(u / np.pi)
    _, b, c = (np.diag(matrix) for matrix in reference.matrices(p))
    decay = np.exp(-k * p["mass"] / p["rho"] / p["waterplane_area"])
    return decay * np.array(
        [
            -mean * (c[0] - 1j * omega * b[0] - omega**2 * p["a33"]),
            -0.73 * across,
            along * (c[2] - 1j * omega * b[2] - omega**2 * p["a55"]),
        ]
    )


def rolling(p, slope, step, gmt, mass):
    """Runge-Kutta steps over the wave slope, which is given at every half step. A `fin` is a gain
    and a limit."""
    inertia = p["a44"] + p["roll_inertia"] * mass / p["mass"]
    squares = np.broadcast_to(mass * G * gmt / inertia, slope.shape)[::2]
    drags = np.broadcast_to(p["roll_quadratic_damping"] / inertia, slope.shape)[::2]
    linears, cubic = 2 * p["roll_damping_ratio"] * np.sqrt(squares), p["roll_cubic_stiffness"]
    columns = (slope[:-2:2], slope[1::2], slope[2::2], squares, linears, drags)
    x, v, roll, h = 0.0, 0.0, [0.0], step
    gain, limit = (float(value / np.mean(inertia)) for value in p.get("fin", (0.0, 0.0)))
    for start, middle, end, square, linear, drag in zip(
        *(c.tolist() for c in columns), strict=False
    ):
        xi, vi, dx, dv = x, v, 0.0, 0.0
        for push, weight, ahead in (
            (start, 1, h / 2),
            (middle, 2, h / 2),
            (middle, 2, h),
            (end, 1, 0),
        ):
            a = square * (push - xi * (1 + cubic * xi * xi)) - (linear + drag * abs(vi)) * vi
            a -= max(-limit, min(limit, gain * vi))
            dx, dv = dx + weight * vi, dv + weight * a
            xi, vi = x + ahead * vi, v + ahead * a
        x, v = x + h / 6 * dx, v + h / 6 * dv
        roll.append(x)
    return np.array(roll)


def excited(p, trains, rng, speed, duration, step=0.1, odd=None):
    """The times of each half step from 100 s before the start; and then the heave, the slope that
    drives roll, and the pitch. `odd` may be an `odd_factor`."""
    size = 2 * (round(duration / step) + LEAD) + 2
    parts = [components(train, rng, round(10 * duration)) for train in trains]
    amplitude, omega, direction = (np.concatenate(x) for x in zip(*parts, strict=True))
    force = amplitude * loads(p, omega, direction)
    force[1] *= (odd if callable(odd) else odd_factor(rng))(omega) if odd else 1
    spacing = 4 * np.pi / (size * step)
    slots = np.rint((omega - omega**2 / G * speed * np.cos(direction)) / spacing).astype(int)
    m, b, c = (np.diag(matrix)[::2, None] for matrix in reference.matrices(p))
    force[::2] /= c - 1j * slots * spacing * b - (slots * spacing) ** 2 * m
    lines = np.zeros((3, size), complex)
    np.add.at(lines.T, slots % size, force.T)
    return (np.arange(size - 1) / 2 - LEAD) * step, np.fft.fft(lines).real[:, :-1]


def log(
    trains, seed, speed=0.0, duration=1800.0, rate=5, odd=False, gmt=None, mass=None, **changes
):
    """A table of the three motions, with sensor noise. `gmt` and `mass` may vary with time."""
    rng, p, step = np.random.default_rng(seed), reference.DEFAULTS | BOAT | changes, 0.1
    half_steps, (heave, slope, pitch) = excited(p, trains, rng, speed, duration, step, odd)
    loading = (f(half_steps) if f else p[name] for name, f in (("gmt", gmt), ("mass", mass)))
    motion = np.array([heave[::2], rolling(p, slope, step, *loading), pitch[::2]])
    motion = motion[:, LEAD :: round(1 / (rate * step))].T
    motion = motion + rng.normal(size=motion.shape) * [0.01, np.radians(0.03), np.radians(0.03)]
    return pd.DataFrame(np.column_stack([np.arange(len(motion)) / rate, motion]), columns=HEADERS)


def random_trial(seed):
    """A log, its speed and its true GM. Odd seeds have an odd hull; a third have a second train,
    and a sixth a beam swell that owns the roll spectrum's peak."""
    rng = np.random.default_rng([seed, 7])
    side, spread = rng.choice([-1, 1]), rng.choice([0, 25])
    towards = side * rng.uniform(35, 150)
    trains = [Train(rng.uniform(0.8, 2), rng.uniform(4.5, 9), towards, spread, rng.uniform(1, 3.3))]
    if seed // 2 % 3 == 1:
        trains.append(
            Train(rng.uniform(0.7, 2), rng.uniform(9, 14), rng.uniform(0, 360), spread / 3, 5)
        )
    if seed // 2 % 6 == 2:
        swell = Train(
            rng.uniform(1.5, 2.5), rng.uniform(7, 9), side * rng.uniform(70, 110), spread / 3, 8
        )
        trains = [Train(0.3, rng.uniform(4, 6), towards, spread), swell]
    speed, gmt = rng.choice([0, rng.uniform(2, 5)]), rng.uniform(0.5, 1.1)
    return log(trains, seed, speed, odd=seed % 2, gmt=lambda t: gmt + 0 * t), speed, gmt


def gm_from_the_peak(table):
    """The usual way: the period of the roll spectrum's highest peak, taken as the natural one."""
    rate = 1 / (table["time [s]"][1] - table["time [s]"][0])
    hertz, density = signal.welch(
        table["roll [rad]"].to_numpy(), rate, nperseg=round(200 * rate), nfft=2**14
    )
    inertia = BOAT["roll_inertia"] + BOAT["a44"]
    return (2 * np.pi * hertz[density.argmax()]) ** 2 * inertia / (BOAT["mass"] * G)
