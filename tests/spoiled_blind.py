"""Six faults for which no alternative was written. They test how general the method is."""

from dataclasses import replace

import numpy as np

from tests import spoiled, spoiled_loads
from tests.spoiled_loads import a_release, a_sea, a_sign, barge, moment, trawler


def cargo_shifts(rng, gmt, **usual):
    """Within ten seconds, a weight slides to one side and gives her a list of some degrees."""
    when, arm = rng.uniform(500, 1500), a_sign(rng) * gmt * np.radians(rng.uniform(3, 9))
    shift = moment(lambda t, roll, rate: arm * np.clip((t - when) / 10, 0, 1))
    return barge(rng, gmt, load=shift, **usual)


def sensor_yawed(rng, gmt, **usual):
    """It is turned about the vertical, so its roll and its pitch each hold some of the other."""
    trial = barge(rng, gmt, **usual | {"is_rate": False})
    yaw, names = a_sign(rng) * np.radians(rng.uniform(10, 40)), ["roll [rad]", "pitch [rad]"]
    turn = np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])
    trial.table[names] = trial.table[names].to_numpy() @ turn
    return trial


def pumped(rng, gmt, **usual):
    """Passing waves change her waterplane, and GM swings about its mean by up to a third."""
    swing = spoiled_loads.swaying(rng, gmt * rng.uniform(0.1, 0.33), rng.uniform(3.5, 7), 0.15)
    pumping = moment(lambda t, roll, rate: -roll * swing(t, roll, rate, None)[0])
    return barge(rng, gmt, load=pumping, **usual)


def samples_lost(rng, gmt, **usual):
    """The logger loses up to a third of a period now and then, and stamps the rest evenly."""
    trial = trawler(rng, gmt, **usual)
    starts = rng.integers(150, 1300, rng.integers(1, 4))
    lost = np.concatenate([start + np.arange(rng.integers(5, 33)) for start in starts])
    table = trial.table.drop(index=lost).reset_index(drop=True)
    return replace(trial, table=table.assign(**{"time [s]": trial.table["time [s]"]}))


def backlash(rng, gmt, **usual):
    """The inclinometer's linkage has play, so its reading sticks at each turn of the roll."""
    trial = trawler(rng, gmt, **usual | {"is_rate": False, "noise": 0})
    play, read = np.radians(rng.uniform(0.1, 0.7)), [trial.table["roll [rad]"][0]]
    for roll in trial.table["roll [rad]"][1:]:
        read.append(np.clip(read[-1], roll - play, roll + play))
    trial.table["roll [rad]"] = read + np.radians(usual["noise"]) * rng.normal(size=len(read))
    return trial


def crew_walks(rng, gmt, **usual):
    """People go about the deck throughout a decay, and heel her by up to a degree."""
    times = np.cumsum(rng.uniform(3, 15, 40))
    arms = gmt * np.radians(spoiled.between(rng, 0.15, 1)) * rng.uniform(-1, 1, len(times))
    return trawler(rng, gmt, load=moment(lambda t, roll, rate: np.interp(t, times, arms)), **usual)


KINDS = {
    "blind: cargo shifts": (cargo_shifts, lambda r, _: a_sea(r)),
    "blind: sensor yawed": (sensor_yawed, lambda r, _: a_sea(r)),
    "blind: GM pumped by waves": (pumped, lambda r, _: a_sea(r)),
    "blind: samples lost": (samples_lost, lambda r, _: a_release(r)),
    "blind: backlash": (backlash, lambda r, _: a_release(r)),
    "blind: crew walks": (crew_walks, lambda r, _: a_release(r)),
}


def at_random(seed):
    return spoiled_loads.at_random(seed, KINDS)
