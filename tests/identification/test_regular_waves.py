"""Steady motions in regular waves of unknown height: by SciPy, and measured in a flume."""

import json

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import diffsea
from benchmarks import flume
from identification import Problem, Record, fit, solve
from identification.likelihood.regular import steady
from identification.records.reading import measure
from tests import hulls, loadings, reference, sea_logs, trials
from tests.trials import covers

pytestmark = pytest.mark.filterwarnings("ignore::diffsea.CoefficientWarning")
BOAT = (
    reference.DEFAULTS | sea_logs.BOAT | {"roll_damping_ratio": 0.02, "roll_quadratic_damping": 0}
)
FREE = ["gmt", "roll_damping_ratio"]
GUESS = sea_logs.BOAT | {"gmt": 0.5, "roll_damping_ratio": 0.08, "roll_quadratic_damping": 0}


def ramp(ts, period, cycles):
    """Calm for three periods, up over three, and down after so many."""
    return (
        np.sin(np.pi / 2 * np.clip(np.minimum(ts / period - 3, cycles + 9 - ts / period) / 3, 0, 1))
        ** 2
    )


def run(period, height=0.2, cycles=9, seed=0):
    """Heave and roll of the workboat in a beam wave. Near resonance, her roll is still growing."""
    omega, ts = 2 * np.pi / period, np.arange(0, (cycles + 12) * period, 0.1)
    mass, damping, stiffness = (np.diag(x)[:2] for x in reference.matrices(BOAT))
    load = sea_logs.loads(BOAT, np.array(omega), np.pi / 2)[:2] * [1, stiffness[1]] * height / 2

    def rates(t, y):
        pushed = ramp(t, period, cycles) * np.real(load * np.exp(-1j * omega * t + 1j * seed))
        return *y[2:], *((pushed - damping * y[2:] - stiffness * y[:2]) / mass)

    motion = solve_ivp(rates, ts[[0, -1]], np.zeros(4), t_eval=ts, rtol=1e-7, max_step=0.5).y[:2].T
    motion = motion + np.random.default_rng(seed).normal(0, [1e-3, 2e-4], motion.shape)
    return pd.DataFrame(np.column_stack([ts, motion]), columns=sea_logs.HEADERS[:3])


def runs(periods=(3.4, 4.0, 4.4, 4.9, 5.8)):
    return [Record(run(x, seed=n), "regular", towards_deg=90) for n, x in enumerate(periods)]


@settings(max_examples=15)
@given(st.floats(0.7, 9), st.floats(0, 6), st.integers(7, 60), st.integers(0, 99))
def test_the_steady_cycles_give_the_frequency_and_the_ratio(period, lag, cycles, seed):
    rng, ts = np.random.default_rng(seed), np.arange(0, (cycles + 14) * period, period / 23.7)
    wave = ramp(ts, period, cycles) * np.exp(-2j * np.pi * ts / period)
    drift = 0.8 * np.sin(ts / period / 4) + 0.1 * np.real(wave**2)
    motions = np.column_stack([np.real(wave) + drift, 0.2 * np.real(wave * np.exp(1j * lag))])
    motions += rng.normal(0, [0.01, 0.002], motions.shape)
    table = pd.DataFrame(np.column_stack([ts, motions]), columns=sea_logs.HEADERS[:3])
    record = measure(Record(table, "regular", towards_deg=90), "run", ["heave", "roll"])
    start, end = steady.steady_cycles(record, 3.0)
    assert 5 < start / period < end / period - 2.9 < cycles + 5
    own = record.between(start, end)
    harmonic = steady.harmonic_of(own)
    heave, roll = np.sum(harmonic.weights * own.values.T, axis=1)
    assert harmonic.omega * period == pytest.approx(2 * np.pi, rel=3e-3)
    assert abs(roll / heave / (0.2 * np.exp(1j * lag)) - 1) < 0.025


def test_runs_about_the_resonance_give_gm_and_the_damping_with_no_wave_probe(tmp_path):
    result = fit(GUESS, runs(), free=FREE)
    gmt, ratio = (result.parameters[name] for name in FREE)
    assert covers(gmt, BOAT["gmt"]) and gmt.std < 0.025 * gmt.value and abs(gmt.value - 0.8) < 0.004
    assert (
        covers(ratio, 0.02) and ratio.std < 0.005 and ratio.value == pytest.approx(0.02, rel=0.15)
    )
    assert covers(result.summary.records[0].nuisances["wave height"], 0.2)
    assert "steady cycles" in result.save(tmp_path).read_text()
    again = fit(tmp_path / "fitted.toml").parameters["gmt"]
    assert again.value == pytest.approx(gmt.value, abs=gmt.std)


@pytest.mark.slow
def test_runs_far_from_the_resonance_give_no_gm():
    assert fit(GUESS, runs((9.0, 10.0, 12.0)), free=FREE).parameters["gmt"].interval is None


@pytest.mark.slow
def test_the_fit_is_a_function_of_the_samples():
    problem, table = Problem(GUESS, runs((4.0, 4.4, 4.9)), free=FREE), run(4.4, seed=1)

    def gmt(factor):
        data = [{}, {"roll": factor * table["roll [rad]"].to_numpy()}, {}]
        return solve(problem.replace(data=data)).values["gmt"]

    same, larger = jax.vmap(gmt)(np.array([1.0, 1.2])).tolist()
    assert same == pytest.approx(BOAT["gmt"], rel=0.02) and abs(larger - same) > 1e-5


def tracked(hull, omegas, gmt, gyradius, above_keel):
    """Runs in waves on the bow, with the motions of a point on the hull."""
    rng, length, records = np.random.default_rng(0), hull.data.size[0], []
    track = diffsea.Track.straight(heading=1.0, speed=hull.data.speed)
    options = {"towards_deg": 120 + np.degrees(1.0), "sensor": {"above_keel": above_keel}}
    for omega in omegas:
        wave, direction = np.array([omega]), np.radians([120.0])
        motion = length / 500 * hull.response(wave, direction, gmt, gyradius, 0.05)[0][0]
        motion[:2] += (hull.km - gmt - above_keel) * motion[[4, 3]] * [1, -1]
        ts = np.linspace(0, 70 / omega, 1000)
        series = np.real(np.outer(np.exp(-1j * hull.met(wave, direction) * ts), motion))
        table = trials.six_modes(ts, series * (1 + rng.normal(0, 0.02, series.shape)))
        records.append(Record(table, "regular", track=track, **options))
    return records


@pytest.mark.slow
def test_a_tracker_on_the_hull_gives_kg_with_the_inertia_free():
    hull = loadings.RealHull.of(hulls.barge(0.8).database, 0)
    records = tracked(hull, np.linspace(0.7, 1.6, 7), 0.7, 2.3, 4.0)
    found = fit(hulls.barge(0.8), records, free=loadings.FREE).derived["gmt"]
    assert covers(found, 0.7) and found.std < 0.008 * 6


@pytest.mark.slow
def test_under_way_the_waves_own_frequency_follows_from_the_one_that_is_met():
    hull = loadings.RealHull.of(hulls.wigley_at_speed(), 0)
    records = tracked(hull, np.linspace(2.2, 4.2, 7), 0.02, 0.09, 0.3)
    guess = diffsea.CumminsVessel(hull.data, kg=hull.km - 0.03, roll_damping_ratio=0.08)
    result = fit(guess, records, free=loadings.FREE)
    period, natural = (
        result.derived["roll_period"],
        hull.response(*np.ones((2, 1)), 0.02, 0.09, 0)[1],
    )
    assert period.value == pytest.approx(2 * np.pi / natural, rel=0.015) and period.std < 0.01
    assert f"period of {2 * np.pi / 2.2:.4g}" in result.summary.records[0].note


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.drop(columns="heave [m]"), "one motion says nothing"),
        (lambda table: table[table["time [s]"].between(40, 49)], "3 cycles"),
    ],
)
def test_a_run_that_cannot_show_a_ratio_is_refused(change, words):
    with pytest.raises(diffsea.InputError, match=words):
        fit(GUESS, Record(change(run(4.4)), "regular", towards_deg=90), free=FREE)


def test_the_waves_direction_is_never_guessed():
    with pytest.raises(diffsea.InputError, match="towards_deg"):
        Record(run(4.4), "regular")
    following = Record(run(9.0), "regular", track=diffsea.Track.straight(speed=3), towards_deg=20)
    with pytest.raises(diffsea.InputError, match=r"waves of .* and .* rad/s are met.*`band`"):
        fit(GUESS, following, free=FREE)


@pytest.mark.slow
def test_the_flume_sections_kg_is_that_of_its_heel_test(shared_data, tmp_path):
    flume.fitted().save(tmp_path)
    kg = json.loads((tmp_path / "result.json").read_text())["parameters"]["kg"]
    low, high = kg["interval"]
    assert abs(kg["value"] - 0.106) < 0.008 and low < 0.106 < high < low + 0.03
