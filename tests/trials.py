"""Synthetic trials made by the plain SciPy version, for tests and benchmarks."""

import functools

import numpy as np
import pandas as pd
from scipy import signal

import diffsea
import identification
from tests import reference
from tests.reference import WORKBOAT

HEADERS = ["heave [m]", "roll [rad]", "pitch [rad]"]
TRUTH = reference.DEFAULTS | WORKBOAT
EIGHT = [
    *("heave_damping_ratio", "roll_damping_ratio", "pitch_damping_ratio"),
    *("a33", "a44", "a55", "gmt", "gml"),
]
ROLL_KEYS = ["mass", "roll_inertia", "a44", "gmt", "roll_damping_ratio", "roll_quadratic_damping"]


def workload_w(duration=600.0, components=200):
    """The waves, track and output times of the benchmark workload."""
    waves = diffsea.Waves.jonswap(1.5, 7.0, np.radians(135), 1, spreading=2, components=components)
    return waves, diffsea.Track.straight(speed=3.0), np.arange(round(duration * 10) + 1) / 10


@functools.cache
def motion_in_waves(rtol=1e-5):
    waves, _, ts = workload_w()
    path = reference.straight(speed=3.0)
    return reference.solve(WORKBOAT, waves, ts, path, rtol=rtol, atol=rtol / 100)[:, :3]


def decay(ts, initial=(0.0, 0.25, 0.0), **changes):
    """The workboat's heave, roll and pitch after a release from `initial`."""
    state = [*initial, 0, 0, 0, 0, 0, 0]
    return reference.solve(WORKBOAT | changes, diffsea.Waves.calm(), ts, initial=state)[:, :3]


def table(ts, motion, headers=HEADERS):
    return pd.DataFrame(np.column_stack([ts, motion]), columns=["time [s]", *headers])


def noise(kind, rng, ts, columns):
    """Noise of unit variance: "white", "red" (correlated over 2 s), or "swell" (a band around
    the workboat's roll resonance, with a little white)."""
    step, lead = ts[1] - ts[0], 2000
    white = rng.normal(size=(len(ts) + lead, columns))
    if kind == "white":
        return white[lead:]
    pole = np.exp(-step / 2) if kind == "red" else np.exp((-0.25 + 1.2j) * step)
    denominator = np.poly([pole] if kind == "red" else [pole, pole.conjugate()]).real
    gain = np.linalg.norm(signal.lfilter([1], denominator, signal.unit_impulse(lead)))
    coloured = signal.lfilter([1 / gain], denominator, white, axis=0)[lead:]
    return coloured if kind == "red" else 0.995 * coloured + 0.1 * rng.normal(size=coloured.shape)


def noisy(motion, kind, rng, ts, share=0.05):
    return motion + share * motion.std(axis=0) * noise(kind, rng, ts, motion.shape[1])


def fit_in_waves(seed, kind="white", factors=None, **options):
    """The eight parameters, from first guesses that are off by up to a factor of two."""
    rng = np.random.default_rng(seed)
    waves, track, ts = workload_w()
    measured = noisy(motion_in_waves(), kind, rng, ts)
    factors = 2 ** rng.uniform(-1, 1, 8) if factors is None else factors
    guesses = {name: TRUTH[name] * factor for name, factor in zip(EIGHT, factors, strict=True)}
    record = identification.Record(table(ts, measured), "waves", waves, track)
    vessel = diffsea.LocalWaveVessel(**WORKBOAT | guesses)
    return identification.fit(vessel, record, free=EIGHT, **options)


DECAY_TRUTH = TRUTH | {"roll_damping_ratio": 0.015}
DECAY_FREE = ["gmt", "roll_damping_ratio", "roll_quadratic_damping"]
DECAY_TIMES = np.arange(2001) / 20


@functools.cache
def roll_decay():
    return decay(DECAY_TIMES, roll_damping_ratio=0.015)[:, 1:2]


def fit_decay(seed, kind):
    """GM and both roll dampings from a decay, likewise."""
    rng = np.random.default_rng(seed)
    measured = noisy(roll_decay(), kind, rng, DECAY_TIMES)
    values = {name: DECAY_TRUTH[name] for name in ROLL_KEYS}
    values |= {name: values[name] * 2 ** rng.uniform(-1, 1) for name in DECAY_FREE}
    record = identification.Record(table(DECAY_TIMES, measured, ["roll [rad]"]), "calm")
    return identification.fit(diffsea.LocalWaveVessel(**values), record, free=DECAY_FREE)


def covers(estimate, truth):
    return estimate.interval is not None and estimate.interval[0] <= truth <= estimate.interval[1]


def six_modes(ts, motions):
    """The table of surge, sway, heave, roll, pitch and yaw."""
    headers = ["surge [m]", "sway [m]", "heave [m]", "roll [rad]", "pitch [rad]", "yaw [rad]"]
    return pd.DataFrame(np.column_stack([ts, motions]), columns=["time [s]", *headers])
