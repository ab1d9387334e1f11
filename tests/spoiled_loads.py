"""Synthetic records of vessels that are heeled, that change, or that have a load the model lacks.

The barge is the workboat with wall sides, at sea. The trawler is in a decay. A `load` takes the
time, the roll, its rate and two states of its own. It gives a moment over the displacement, in m,
and the rates of those states.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import optimize
from scipy.integrate import solve_ivp

from tests import reference, sea_logs, spoiled, trials
from tests.reference import G
from tests.sea_logs import Train
from tests.spoiled import AT_SEA, ROLL, Trial

BARGE = sea_logs.BOAT | {"waterplane_area": 120.0, "roll_damping_ratio": 0.04}
TRAWLER = {"length": 28.0, "breadth": 8.0, "mass": 420e3, "roll_inertia": 3.8e6, "a44": 8e5}
TRAWLER |= {"roll_damping_ratio": 0.025, "roll_quadratic_damping": 8e5}


def no_load(t, roll, rate, own):
    return 0.0, (0.0, 0.0)


def moment(function):
    """A load with no states, from a function of the time, the roll and its rate."""
    return lambda t, roll, rate, own: (function(t, roll, rate), (0.0, 0.0))


def tank(worth, omega, ratio):
    """Liquid whose free surface costs `worth` m of GM. The hull's own GM is with that loss."""

    def load(t, roll, rate, own):
        head = own[0] + roll
        return -worth * head, (own[1], -2 * ratio * omega * own[1] - omega**2 * head)

    return load


def wall_sided(roll, gmt, bm):
    return np.sin(roll) * (gmt + bm / 2 * np.tan(roll) ** 2) if bm else gmt * roll


def _at_rest(gmt, bm, list_deg):
    """The heel, the moment that holds it there, and the slope of GZ about it."""
    heel = np.radians(list_deg) if gmt > 0 else np.arctan((-2 * gmt / bm) ** 0.5)
    slope = optimize.approx_fprime([heel], lambda x: wall_sided(x[0], gmt, bm), 1e-7)[0]
    return heel, wall_sided(heel, gmt, bm), slope


def _equation(p, gm_at, bm, list_deg, load, wave_slope=lambda t: 0.0):
    heel, steady, slope = _at_rest(gm_at(0), bm, list_deg)
    inertia, stiffening = p["roll_inertia"] + p["a44"], slope - gm_at(0)
    per_metre, drag = p["mass"] * G / inertia, p["roll_quadratic_damping"] / inertia
    damping = 2 * p["roll_damping_ratio"] * (per_metre * slope) ** 0.5

    def rates(t, y):
        gmt, (added, own) = gm_at(t), load(t, y[0] - heel, y[1], y[2:])
        arm = steady + added + (gmt + stiffening) * wave_slope(t) - wall_sided(y[0], gmt, bm)
        return np.array([y[1], per_metre * arm - (damping + drag * abs(y[1])) * y[1], *own])

    return rates, heel, 2 * np.pi / (per_metre * slope) ** 0.5


def _as_read(trial, is_rate, zero_deg, rates):
    """By a gyroscope, or by an inclinometer whose zero is off."""
    table = trial.table.assign(**{"roll [rad]": trial.table["roll [rad]"] + np.radians(zero_deg)})
    if is_rate:
        table = table.assign(**{"roll [rad]": rates}).rename(
            columns={"roll [rad]": "roll_rate [rad/s]"}
        )
    gmt = trial.truth["gmt"]
    return replace(trial, table=table, guesses={"gmt": 0.5 / gmt} if gmt < 0.2 else {})


def trawler(rng, gmt=0.6, degrees=8, list_deg=0, load=no_load, is_rate=False, **options):
    """Fifteen periods after a release, `degrees` from her heel at rest."""
    truth, noise = TRAWLER | {"gmt": gmt}, np.radians(options.get("noise", 0.05))
    gm_at = options.get("gm_at", lambda t: gmt)
    rates, heel, period = _equation(truth, gm_at, options.get("bm", 2.4), list_deg, load)
    ts, first = np.arange(1500) * period / 100, np.radians(degrees)
    start = [heel + first, 0, -first, 0]
    run = solve_ivp(rates, (0, ts[-1]), start, "DOP853", ts, rtol=1e-8, atol=1e-10, max_step=0.3)
    roll, rate = run.y[:2] + noise * rng.normal(size=(2, len(ts))) * [[1], [2 * np.pi / period]]
    table = pd.DataFrame({"time [s]": ts, "roll [rad]": roll})
    trial = Trial(table, "calm", truth, ROLL, known=["gmt"])
    return _as_read(trial, is_rate, options.get("zero_deg", 0), rate)


def barge(rng, gmt=0.8, trains=None, list_deg=0, load=no_load, is_rate=False, **options):
    """Half an hour, by default in a wind sea on the bow. `gmt` is her GM at the end."""
    truth, step, duration = BARGE | {"gmt": gmt}, 0.1, options.get("duration", 1800)
    trains, speed = trains or [Train(1.0, 5.5, 135, 25)], options.get("speed", 0.0)
    p = reference.DEFAULTS | truth | {"gmt": abs(gmt)}
    times, (heave, slope, pitch) = sea_logs.excited(p, trains, rng, speed, duration, step)
    gm_at, slopes = options.get("gm_at", lambda t: gmt), dict(zip(times, slope, strict=True))
    rates, heel, _ = _equation(p, gm_at, options.get("bm", 2.46), list_deg, load, slopes.get)
    states = [np.array([heel, 0, 0, 0])]
    for start, middle, end in zip(times[:-2:2], times[1::2], times[2::2], strict=True):
        y = states[-1]
        k1 = rates(start, y)
        k2 = rates(middle, y + step / 2 * k1)
        k3 = rates(middle, y + step / 2 * k2)
        states.append(y + step / 6 * (k1 + 2 * k2 + 2 * k3 + rates(end, y + step * k3)))
    roll, rate = np.transpose(states)[:2]
    rows = np.flatnonzero(times[::2] >= 0)[:-1:2]
    motion = np.array([heave[::2], roll, pitch[::2], rate]).T[rows]
    motion += rng.normal(size=motion.shape) * [0.01, *np.radians([0.03] * 3)]
    table = trials.table(np.arange(len(rows)) / 5, motion[:, :3])
    table = table[["time [s]", "roll [rad]"]] if options.get("is_alone") else table
    trial = Trial(table, "unknown", truth, AT_SEA, speed=speed, known=["gmt"])
    return _as_read(trial, is_rate, options.get("zero_deg", 0), motion[:, 3])


def falling(first, last, start, end=None):
    """The keywords of a GM that goes from `first` to `last` between two times, or at once."""
    return {"gmt": last, "gm_at": lambda t: np.interp(t, [start, end or start + 1], [first, last])}


def one_sided(stiffness, slack_deg=0.0, side=1):
    """A line that adds `stiffness` m of GM once its slack is taken up."""
    slack = np.radians(slack_deg)
    return moment(lambda t, roll, rate: -side * stiffness * max(side * roll - slack, 0))


def swaying(rng, size, period, width=0.0):
    """A moment of about this period, with a relative `width`, and an amplitude of `size` m."""
    omega = 2 * np.pi / period * (1 + width * rng.normal(size=60))
    times, phases = np.arange(-101, 1900, 0.25), rng.uniform(0, 2 * np.pi, 60)
    series = np.cos(np.outer(times, omega) + phases).sum(axis=1)
    series *= size / (2**0.5 * series.std())
    return moment(lambda t, roll, rate: np.interp(t, times, series))


def touch(size, time, seconds):
    return moment(lambda t, roll, rate: size * np.exp(-(((t - time) / seconds) ** 2)))


def a_sign(r):
    return int(r.choice([-1, 1]))


def a_sea(r, low=4.8, high=7.5):
    towards, spread = a_sign(r) * r.uniform(55, 140), r.choice([10, 25])
    train = Train(r.uniform(0.6, 1.6), r.uniform(low, high), towards, spread, r.uniform(1.5, 3.3))
    return {"trains": [train], "is_rate": r.random() < 0.3, "zero_deg": r.normal(0, 1)}


def a_release(r):
    sensor = {"is_rate": r.random() < 0.4, "zero_deg": r.normal(0, 1)}
    return sensor | {"degrees": r.uniform(4, 10), "noise": spoiled.between(r, 0.02, 0.12)}


def _tank(r, gmt, natural):
    omega = natural * gmt**0.5 * spoiled.between(r, 0.6, 2.5)
    return {"load": tank(gmt * r.uniform(0.1, 0.5), omega, spoiled.between(r, 0.04, 0.2))}


def _two_swells(r, _):
    periods = r.uniform(6.5, 8), r.uniform(10, 13)
    swells = [Train(r.uniform(0.6, 1.5), x, r.uniform(60, 120), 8, 6) for x in periods]
    return {"trains": swells, "is_alone": True}


def _loll(r, _):
    gmt = -r.uniform(0.01, 0.06)
    heel = np.degrees(np.arctan((-2 * gmt / 2.4) ** 0.5))
    return a_release(r) | {"gmt": gmt, "degrees": heel * r.uniform(0.1, 0.3), "noise": 0.02}


def _damping(r, gmt):
    size = gmt * r.uniform(0.2, 1)
    laws = [lambda v: 0.002 * np.tanh(v / 0.003), lambda v: 6 * v**3]
    law = laws[r.integers(2)]
    return a_release(r) | {"load": moment(lambda t, roll, rate: -size * law(rate))}


# Each kind's maker, and its random sizes given the generator and the GM.
CLEAN = {
    "clean, wall-sided, decay": (trawler, lambda r, _: a_release(r)),
    "clean, wall-sided, at sea": (barge, lambda r, _: a_sea(r)),
}
SPOILED = {
    "list, at sea": (barge, lambda r, _: a_sea(r) | {"list_deg": a_sign(r) * r.uniform(4, 14)}),
    "list, decay": (
        trawler,
        lambda r, _: a_release(r) | {"list_deg": a_sign(r) * r.uniform(3, 14)},
    ),
    "loll, at sea": (barge, lambda r, _: a_sea(r, 5.5, 9) | {"gmt": -r.uniform(0.08, 0.25)}),
    "loll, decay": (trawler, _loll),
    "sensor askew": (barge, lambda r, _: a_sea(r) | {"zero_deg": a_sign(r) * r.uniform(4, 12)}),
    "GM falls late": (
        barge,
        lambda r, gmt: a_sea(r) | falling(gmt, gmt * r.uniform(0.3, 0.85), r.uniform(1300, 1600)),
    ),
    "GM slides": (
        barge,
        lambda r, gmt: a_sea(r) | falling(gmt, gmt * r.uniform(0.5, 0.9), r.uniform(0, 900), 1800),
    ),
    "line, decay": (
        trawler,
        lambda r, _: (
            a_release(r) | {"load": one_sided(r.uniform(0.1, 0.5), r.choice([0, 1.0]), a_sign(r))}
        ),
    ),
    "line, at sea": (
        barge,
        lambda r, _: (
            a_sea(r) | {"load": one_sided(r.uniform(0.1, 0.5), r.choice([0, 1.0]), a_sign(r))}
        ),
    ),
    "slack tank, decay": (trawler, lambda r, gmt: a_release(r) | _tank(r, gmt, 0.95)),
    "slack tank, at sea": (barge, lambda r, gmt: a_sea(r) | _tank(r, gmt, 1.43)),
    "roll alone, two swells": (barge, _two_swells),
    "autopilot": (
        barge,
        lambda r, gmt: (
            a_sea(r)
            | {
                "load": swaying(
                    r, gmt * r.uniform(0.01, 0.06), r.uniform(7.5, 14), r.choice([0, 0.01, 0.04])
                )
            }
        ),
    ),
    "gusts": (
        barge,
        lambda r, gmt: a_sea(r) | {"load": swaying(r, gmt * r.uniform(0.01, 0.05), 25, 1.0)},
    ),
    "touched": (
        trawler,
        lambda r, gmt: (
            a_release(r)
            | {"load": touch(a_sign(r) * gmt * r.uniform(0.003, 0.03), r.uniform(25, 80), 1.0)}
        ),
    ),
    "other damping": (trawler, _damping),
}


def at_random(seed, kinds=None):
    """The kind's name and a trial. The hull is from 2 to 280 m long."""
    rng, kinds = np.random.default_rng([seed, 20]), kinds or CLEAN | SPOILED
    name, gmt = list(kinds)[seed % len(kinds)], rng.uniform(0.45, 1.0)
    make, sizes = kinds[name]
    trial = make(rng, **{"gmt": gmt} | sizes(rng, gmt))
    guesses = {parameter: 2 ** rng.uniform(-0.7, 0.7) for parameter in trial.free}
    trial = replace(trial, guesses=guesses | trial.guesses)
    return name, trial.scaled(spoiled.between(rng, 0.1, 10))
