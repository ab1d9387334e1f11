"""Trials of the six-mode vessel, fitted by the three-mode one, whose physics is not the same."""

import functools

import numpy as np

import diffsea
import identification
from tests import hulls
from tests.trials import HEADERS

_FREE = ["gmt", "a33", "a55", *(f"{mode}_damping_ratio" for mode in ("heave", "roll", "pitch"))]


@functools.cache
def ship(name):
    """At the loading of its decay."""
    if name == "tanker":
        return diffsea.CumminsVessel(hulls.tanker(), roll_damping_ratio=0.03)
    data = hulls.solved(hulls.series_60(300), 0.2, kg=7.0, rho=1025)
    return diffsea.CumminsVessel(data, gmt=1.8, roll_damping_ratio=0.05)


def noisy(result, headers, seed=0, after=0.0):
    table, rng = result.to_frame()[["time [s]", *headers]], np.random.default_rng(seed)
    table = table[table["time [s]"] >= after].copy()
    table[headers] += 0.03 * table[headers].std().to_numpy() * rng.normal(size=table[headers].shape)
    return table


@functools.cache
def calibrated(name):
    """The three-mode vessel, and the prior on `a44` that a roll decay gives."""
    decay = diffsea.simulate(ship(name), None, np.arange(0, 200, 0.25), initial=[0, 0.1, 0])
    guess = diffsea.local_wave_from(ship(name))
    record = identification.Record(noisy(decay, ["roll [rad]"]), "calm")
    fit = identification.fit(
        guess.replace(a44=1.5 * guess.a44), record, free=["a44", "roll_damping_ratio"]
    )
    return guess, {"mean": fit.parameters["a44"].value, "std": fit.parameters["a44"].std}


@functools.cache
def trial(name, degrees, tp, spreading, seed, duration=2400, components=2000):
    """With GM a third lower: that GM, the record, the waves and the track."""
    vessel = ship(name).replace(gmt=2 / 3 * ship(name).value("gmt"))
    waves = diffsea.Waves.jonswap(
        3, tp, np.radians(degrees), seed, spreading=spreading, components=components
    )
    track = diffsea.Track.straight(speed=vessel.own_speed)
    result = diffsea.simulate(vessel, waves, np.arange(0, 300 + duration, 0.5), track)
    return float(vessel.value("gmt")), noisy(result, HEADERS, seed, 300), waves, track


def fitted_gm(name, sea, *conditions, **size):
    """The true GM and its estimate, with `sea` as "waves" or "unknown"."""
    (guess, a44), (gmt, table, waves, track) = calibrated(name), trial(name, *conditions, **size)
    record = identification.Record(table, sea, waves if sea == "waves" else None, track)
    fit = identification.fit(guess, record, free=_FREE, priors={"a44": a44})
    return gmt, fit.parameters["gmt"]


def fitted_by_itself(name, *conditions, **size):
    """The relative errors of GM and of the roll damping."""
    gmt, table, waves, track = trial(name, *conditions, **size)
    ratio = ship(name).value("roll_damping_ratio")
    record = identification.Record(table, "waves", waves, track)
    guess = ship(name).replace(roll_damping_ratio=2 * ratio)
    found = identification.fit(guess, record, free=["gmt", "roll_damping_ratio"]).parameters
    return found["gmt"].value / gmt - 1, found["roll_damping_ratio"].value / float(ratio) - 1
