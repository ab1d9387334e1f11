"""A spoiled record gives the right value or none, and a warning that names the cause."""

import functools
import json
import re
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import diffsea
from diffsea import InputError
from identification import Record, fit
from identification.records import faults
from identification.records.release import find_decay
from tests import hulls, spoiled, trials
from tests.trials import covers

ROUTINE = {"assumed_exact", "left_out"}


def made(maker, seed=0, **sizes):
    return maker(np.random.default_rng(seed), **sizes)


def said(result, code):
    return " ".join(x.message for x in result.warnings if x.code == code)


def assert_right(trial, result, widest_ratio=0.4):
    """Each estimate is identified, within two half-widths of the truth, and of some use."""
    for name in trial.free:
        x = result.parameters[name]
        assert x.status == "identified", name
        widest = 0.02 if name == "gmt" else 1 if "quadratic" in name else widest_ratio
        truth = trial.truth[name]
        assert abs(x.value - truth) < np.ptp(x.interval) < widest * truth, name


def assert_withheld(result, code, words=""):
    gmt = result.parameters["gmt"]
    assert (gmt.status, gmt.interval, gmt.withheld) == ("unidentifiable", None, code)
    assert words in said(result, code) and "withheld" in repr(result)


@pytest.mark.parametrize("colour", ["white", "red"])
def test_a_clean_decay_adopts_no_alternative(colour):
    trial = made(spoiled.decay, colour=colour)
    result = trial.fit()
    assert_right(trial, result)
    assert {x.code for x in result.warnings} <= ROUTINE
    assert re.search(r"used of run\.csv: 0\.\d+ to 98\.2", repr(result))


@pytest.mark.parametrize(
    ("maker", "sizes"),
    [
        (spoiled.wall_sided, {}),
        (spoiled.in_a_wave, {}),
        (spoiled.slow_hand, {}),
        (spoiled.clipped, {}),
        (spoiled.clipped, {"is_noisy": True}),
        (spoiled.picked_up, {"rolls": 5}),
        pytest.param(spoiled.wall_sided, {"degrees": 25}, marks=pytest.mark.slow),
        pytest.param(spoiled.in_a_wave, {"tuning": 0.85, "heel": 0.2}, marks=pytest.mark.slow),
        pytest.param(spoiled.picked_up, {}, marks=pytest.mark.slow),
        (spoiled.in_waves, {"late": 0.1}),
        pytest.param(spoiled.in_waves, {"drift": 1e-4}, marks=pytest.mark.slow),
        pytest.param(spoiled.in_waves, {"cutoff": 2}, marks=pytest.mark.slow),
        pytest.param(spoiled.in_waves, {"cutoff": 0.8, "order": 1}, marks=pytest.mark.slow),
    ],
)
def test_an_alternative_that_explains_the_residual_is_fitted_and_named(maker, sizes):
    trial = made(maker, **sizes)
    result = trial.fit()
    # Three rolls tell little of the damping.
    assert_right(trial, result, 0.8 if maker is spoiled.picked_up and not sizes else 0.4)
    codes = {x.code for x in result.warnings}
    assert codes & set(trial.causes) and "disputed_input" not in codes


def test_a_wall_sided_hull_has_half_its_bm_over_its_gm_as_cubic_stiffness():
    result = made(spoiled.wall_sided).fit()
    assert result.parameters["gmt"].value == pytest.approx(0.05, abs=2e-4)
    assert result.vessel.roll_cubic_stiffness == pytest.approx(2 / (2 * 0.05), rel=0.03)


@pytest.mark.slow
def test_a_six_mode_vessel_has_no_cubic_key_and_is_allowed_for_all_the_same():
    truth = hulls.barge(0.3).replace(
        forces={"flare": {"kind": "cubic_stiffness", "mode": "roll", "coefficient": 2e6}}
    )
    ts = np.arange(1500) / 10
    roll = diffsea.simulate(truth, None, ts, initial=[0, 0.2, 0])["roll"]
    roll = trials.noisy(np.asarray(roll)[:, None], "white", np.random.default_rng(0), ts, 0.02)
    record = Record(trials.table(ts, roll, ["roll [rad]"]), "calm")
    result = fit(hulls.barge(0.4), record, free=["gmt", "roll_damping_ratio"])
    assert result.parameters["gmt"].value == pytest.approx(0.3, rel=0.003)
    assert said(result, "nonlinear_restoring")


@pytest.mark.parametrize(
    "maker", [spoiled.at_sea, pytest.param(spoiled.in_waves, marks=pytest.mark.slow)]
)
@pytest.mark.slow
@pytest.mark.parametrize("new_gm", [0.7, 0.58])
def test_a_gm_that_changes_is_read_from_what_follows(maker, new_gm):
    result = made(maker, new_gm=new_gm).fit()
    gmt = result.parameters["gmt"]
    assert abs(gmt.value - new_gm) < np.ptp(gmt.interval) < 0.08 and said(result, "changed")


def test_a_sea_that_doubles_is_no_change_of_gm():
    trial = made(spoiled.at_sea, hs=0.7)
    trial.table.iloc[4500:, 1:] = made(spoiled.at_sea, 1, hs=1.4, tp=7).table.iloc[4500:, 1:]
    assert not said(trial.fit(), "changed")


def test_milliseconds_are_named_and_are_right_once_their_unit_is_given():
    trial = made(spoiled.milliseconds, epoch=1.7e9)
    assert_withheld(trial.fit(), "implausible", 'time = "ms"')
    assert_right(trial, trial.fit(units={"time": "ms"}))


@pytest.mark.parametrize(("per_second", "unit"), [(1e6, "us"), (1e9, "ns")])
def test_finer_units_of_time_are_refused_before_any_solve(per_second, unit):
    trial = made(spoiled.milliseconds, per_second=per_second, epoch=1.7e9)
    with pytest.raises(InputError, match=f'"{unit}"'):
        trial.fit()
    assert_right(trial, trial.fit(units={"time": unit}))


@pytest.mark.slow
def test_radians_under_degrees_withhold_the_rotations_and_not_the_heave(tmp_path):
    trial = made(spoiled.radians_as_degrees)
    result = trial.fit()
    assert_withheld(result, "implausible", "in radians")
    assert covers(result.parameters["a33"], trial.truth["a33"])
    assert "withheld" in result.save(tmp_path).read_text()
    assert (
        json.loads((tmp_path / "result.json").read_text())["derived"]["roll_period"]["std"] is None
    )


def test_a_decay_in_radians_under_degrees_has_more_drag_than_any_hull():
    trial = made(spoiled.decay)
    trial.table["roll [deg]"] *= np.pi / 180
    assert_withheld(trial.fit(), "implausible", "in radians")


def test_a_gm_beyond_the_metacentre_of_any_such_hull_is_withheld():
    trial = made(spoiled.decay)
    trial.table["time [s]"] /= 4
    assert_withheld(trial.fit(), "implausible", "12.8 m")


@pytest.mark.slow
def test_a_decay_sampled_every_four_seconds_names_its_alias():
    assert_withheld(made(spoiled.aliased).fit(), "aliased", "4.9")


@pytest.mark.parametrize(
    ("maker", "sizes"),
    [
        (spoiled.in_harbour, {}),
        (spoiled.short_sea, {"period": 11, "tp": 4}),
        pytest.param(spoiled.in_harbour, {"is_alone": True}, marks=pytest.mark.slow),
        pytest.param(spoiled.barge_at_sea, {"tp": 4, "hs": 0.5}, marks=pytest.mark.slow),
        pytest.param(spoiled.barge_at_sea, {"gmt": 0.08, "tp": 5}, marks=pytest.mark.slow),
    ],
)
def test_no_gm_is_given_without_a_resonance(maker, sizes):
    result = made(maker, **sizes).fit()
    assert result.parameters["gmt"].interval is None
    assert said(result, "no_resonance") or said(result, "weak_excitation")


def test_a_sea_past_breaking_is_withheld():
    trial = made(spoiled.at_sea, hs=0.8, tp=4, towards=170)
    trial.table.iloc[:, 1:] *= 4.5
    result = trial.fit()
    assert result.summary.records[0].estimated_sea is None
    assert "past breaking" in said(result, "implausible_sea")


@given(st.integers(0, 1000), st.integers(3, 8), st.floats(15, 60), st.booleans())
def test_a_decay_is_found_whether_the_sensor_is_handled_before_or_after(seed, rolls, reach, after):
    ts, rng = np.arange(100 * rolls) / 20, np.random.default_rng(seed)
    decay = 8 * np.exp(-0.04 * ts) * np.cos(2 * np.pi * ts / 5)
    handled = np.interp(
        np.arange(120), np.linspace(0, 119, 5), [0, *reach * rng.uniform(-1, 1, 2), reach, 0]
    )
    values = np.append(decay, handled + decay[-1]) if after else np.append(handled + 8, decay)
    values += 0.03 * rng.normal(size=len(values))
    found = find_decay(np.arange(len(values)) / 20, values[:, None])
    first = 0 if after else 6
    assert first - 1.5 <= found.start <= first + 5.7
    assert first + ts[-1] - 5.5 <= found.end <= first + ts[-1] + 1.5


@given(st.integers(0, 1000), st.sampled_from([0.01, 0.1, 0.5]), st.sampled_from([5, 20, 100]))
def test_a_coarse_sensor_is_not_taken_for_a_clipped_one(seed, quantum, rate):
    ts = np.arange(60 * rate) / rate
    roll = 12 * np.exp(-0.03 * ts) * np.sin(1.28 * ts + np.random.default_rng(seed).uniform(0, 6))
    assert not faults.clipped(quantum * np.rint(roll / quantum)).any()
    cut = np.clip(roll, -7, 7)
    np.testing.assert_array_equal(faults.clipped(cut), np.abs(roll) >= 7)


@functools.cache
def two_loadings():
    first, second = made(spoiled.decay, gmt=0.6), made(spoiled.decay, gmt=0.8)
    records = [first.record(free=["gmt"]), second.record()]
    return fit(second.vessel(), records, free=["roll_damping_ratio"])


def test_the_fitted_case_simulates_the_first_records_own_gm_and_keeps_the_others(tmp_path):
    two_loadings().save(tmp_path)
    assert diffsea.load_case(tmp_path / "fitted.toml").vessel.gmt == pytest.approx(0.6, rel=1e-3)
    records = tomllib.loads((tmp_path / "fitted.toml").read_text())["records"]
    assert records[1]["vessel"] == {"gmt": 0.8}


@pytest.mark.parametrize("quadratic", [[], ["roll_quadratic_damping"]])
@pytest.mark.parametrize("maker", [spoiled.decay, spoiled.at_sea])
def test_a_prior_on_the_inertia_does_not_decide_the_damping_ratio(maker, quadratic):
    trial = made(maker)
    priors = {"roll_inertia": {"mean": 6e5, "std": 3e4}, "a44": {"mean": 1.2e5, "std": 2e4}}
    free = ["gmt", "roll_damping_ratio", *quadratic]
    found = fit(trial.vessel(), trial.record(), free=free, priors=priors).parameters
    assert found["gmt"].status == "prior" and found["roll_damping_ratio"].status != "prior"


def test_the_warning_of_large_angles_gives_the_largest():
    trial = made(spoiled.at_sea, hs=3.5, tp=5.5, towards=90)
    largest = np.degrees(np.abs(trial.table["roll [rad]"]).max())
    words = said(trial.fit(), "large_angles").split()
    assert float(words[words.index("reaches") + 1]) == pytest.approx(largest, abs=1)
