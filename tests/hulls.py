"""Hulls and their measurements, for tests and benchmarks."""

import dataclasses
import functools
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

import diffsea
from diffsea.files.offsets import read_offsets
from diffsea.hydro import energy, shapes
from tests import cad

DATA = Path(__file__).parents[2] / "shared" / "data"
G = 9.81


def series_60(panels, length=140.0):
    offsets = read_offsets(DATA / "series60/cb070_offsets.csv", length, length / 7, length / 17.5)
    return shapes.from_offsets(*offsets, panels)


def solved(hull, froude, method="3dp", **options):
    options = {"kg": 0.8 * hull.size[2], "rho": 1000} | options
    return diffsea.solve_hull(hull, froude * np.sqrt(G * hull.size[0]), method, **options)


# Solved by `python -m tests.hulls`, and checked against a fresh solve by a slow test.
STORED = Path(__file__).with_name("databases") / "wigley_at_speed.nc"


def solve_wigley_at_speed():
    """Wigley III at Fn 0.3, on a coarse mesh."""
    return solved(shapes.wigley(3, 400), 0.3)


@functools.cache
def wigley_at_speed():
    return diffsea.Database.read(STORED)


def solve_barge():
    """A box of 20 by 6 by 1.5 m at rest, whose GM is 0.8 m."""
    return solved(shapes.box(20, 6, 1.5, 400), 0.0, kg=1.95, rho=1025)


@functools.cache
def _barge():
    database = diffsea.Database.read(STORED.with_name("barge.nc"))
    return diffsea.CumminsVessel(database, roll_gyradius=2.6, roll_damping_ratio=0.04)


def barge(gmt):
    return _barge().replace(gmt=gmt)


@functools.cache
def flared_form():
    return diffsea.HullForm(cad.side(), cad.DRAUGHT)


def solve_flared(kg=7.6, speed=0.0, panels=500):
    """`cad`'s ship, whose GM is 0.94 m."""
    hull = shapes.from_form(flared_form(), panels)
    return diffsea.solve_hull(hull, speed, kg=kg, direction=np.radians(np.arange(0, 181, 15)))


@functools.cache
def flared():
    return diffsea.Database.read(STORED.with_name("flared.nc")).with_form(flared_form())


@functools.cache
def tanker():
    return diffsea.Database.read(DATA / "wamit-tanker/tanker.1")


def wamits_own_motions(low=5, high=25):
    """Frequencies, directions, and the motions by those and mode, in diffsea's signs."""
    rows = np.loadtxt(DATA / "wamit-tanker/tanker.4")
    rows = rows[(rows[:, 0] >= low) & (rows[:, 0] <= high)]
    periods, headings = np.unique(rows[:, 0]), np.unique(rows[:, 1])
    motions = (rows[:, 5] - 1j * rows[:, 6]).reshape(len(periods), len(headings), 6)
    return 2 * np.pi / periods, -np.radians(headings), motions * [1, -1, -1, 1, -1, -1]


def error_over_peak(found, expected):
    """The largest, by mode, which is the last axis."""
    errors, sizes = (np.abs(np.reshape(x, (-1, x.shape[-1]))) for x in (found - expected, expected))
    return errors.max(axis=0) / sizes.max(axis=0)


def settled_response(vessel, omega):
    """What a run in head waves would settle to, from its linear equations, by wave and mode."""
    waves, dynamics = diffsea.Waves(1.0, omega, np.pi, 0.0), vessel.dynamics()
    system, met = np.asarray(dynamics.system()), omega + omega**2 / G * vessel.own_speed
    pushes = np.zeros((len(omega), len(system), 1), complex)
    pushes[:, 6:12, 0] = vessel.wave_load(waves, 0.0) @ dynamics.inverse_mass.T
    return np.linalg.solve(-1j * met[:, None, None] * np.eye(len(system)) - system, pushes)[
        :, :6, 0
    ]


def against_the_tank(method, panels=640, **options):
    """Wigley I at Fn 0.2: by quantity, the abscissae, Journée's values and ours."""
    table, length, volume = pd.read_csv(DATA / "wigley/wigley1_fn02.csv"), 3.0, 0.0946
    unit = np.sqrt(G / length)
    kept = ~table["quantity"].str[0].isin(["A", "B"]) | table["abscissa"].between(2.7, 4.5)
    kept &= (table["quantity"] != "pitch") | (table["abscissa"] != 1.75)
    measured = {n: rows.iloc[:, 1:].to_numpy().T for n, rows in table[kept].groupby("quantity")}
    waves = {n: unit * np.sqrt(measured[n][0]) for n in ("F3", "F5")}
    waves |= {n: unit * np.sqrt(2 * np.pi / measured[n][0]) for n in ("heave", "pitch")}
    with warnings.catch_warnings(action="ignore", category=diffsea.CoefficientWarning):
        data = solved(
            shapes.wigley(1, panels),
            0.2,
            method,
            encounter_omega=np.linspace(3.7, 8.3, 9),
            omega=np.concatenate(list(waves.values())),
            direction=[np.pi],
            kg=0.17,
            **options,
        )
    # With the tank's CG this hull has no GM, which plays no part in head seas.
    vessel, track = diffsea.CumminsVessel(data, gmt=0.01), diffsea.Track.straight(speed=data.speed)
    ours = {}
    for i, mode, arm in ((2, "heave", 1.0), (4, "pitch", length)):
        for letter, values in (("A", data.added_mass), ("B", data.radiation_damping / unit)):
            name, curve = f"{letter}{i + 1}{i + 1}", CubicSpline(data.encounter_omega, values)
            ours[name] = curve(unit * measured[name][0])[:, i, i] / (1000 * volume * arm**2)
        loads = np.interp(waves[f"F{i + 1}"], data.omega, np.abs(data.excitation[:, 0, i]))
        ours[f"F{i + 1}"] = loads * length / (1000 * G * volume * arm)
        motion = vessel.response(diffsea.Waves(1.0, waves[mode], np.pi, 0.0), track)[:, i]
        ours[mode] = np.abs(motion) * (length / (2 * np.pi) if mode == "pitch" else 1)
    return {name: (*measured[name], values) for name, values in ours.items()}


def tank_errors(comparison):
    """The mean relative error; for wave loads, the largest over their peak."""
    return {
        name: np.abs(ours - tank).max() / tank.max()
        if "F" in name
        else np.abs(ours / tank - 1).mean()
        for name, (_, tank, ours) in comparison.items()
    }


def asymmetry(data, i, j):
    """By frequency, how far a fore-aft symmetric hull's coupling is from the Timman-Newman
    relation, over the geometric mean of the two modes' own terms."""
    z = data.encounter_omega[:, None, None] * data.added_mass + 1j * data.radiation_damping
    return np.abs(z[:, i, j] + z[:, j, i]) / np.sqrt(np.abs(z[:, i, i] * z[:, j, j]))


def energy_balance(hull, method, **options):
    """At Fn 0.2, the damping over what the loads imply, in sway, heave, roll and pitch. The rows
    are for omega sqrt(L/g) of 2, 2.5, 3 and 3.5, about the resonances."""
    unit = np.sqrt(G / hull.size[0])
    grid = unit * np.array([0.6, 1, 1.15, 1.35, 1.6, 2, 2.5, 3, 3.5, 4, 4.5, 5.5])
    waves = {"omega": unit * np.linspace(0.3, 7.7, 70), "direction": np.linspace(0, np.pi, 25)}
    with warnings.catch_warnings(action="ignore", category=diffsea.CoefficientWarning):
        data = solved(hull, 0.2, method, encounter_omega=grid, **waves, **options)
    implied = [np.diag(energy.damping_from_loads(data, omega)).real for omega in grid[5:9]]
    return (np.einsum("wii->wi", data.radiation_damping[5:9]) / implied)[:, 1:5]


if __name__ == "__main__":
    dataclasses.replace(solve_wigley_at_speed(), form=None).save(STORED)
    solve_barge().save(STORED.with_name("barge.nc"))
    dataclasses.replace(solve_flared(), form=None).save(STORED.with_name("flared.nc"))
