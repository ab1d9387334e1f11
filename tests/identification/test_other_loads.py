"""A heel, a change, or a load that the model lacks: GM is the upright one, as she is now."""

import tomllib

import numpy as np
import pytest

import diffsea
from identification import Record, fit
from tests import hulls, spoiled_loads
from tests.sea_logs import Train
from tests.spoiled_loads import barge, falling, one_sided, swaying, tank, touch, trawler

slow = pytest.mark.slow
SWELLS = [Train(1, 7, 90, 8, 6), Train(1, 12, 70, 8, 6)]


def made(maker, **sizes):
    return maker(np.random.default_rng(0), **sizes)


def assert_gm(result, truth, widest):
    """Within its interval's width of the truth, and that is under `widest` m."""
    gmt = result.parameters["gmt"]
    assert gmt.status in ("identified", "prior")
    assert abs(gmt.value - truth) < np.ptp(gmt.interval) < widest


def codes(result):
    return {x.code for x in result.warnings}


# A loll's GM is `-BM tan^2(heel) / 2`, and so no better known than BM is from the main dimensions.
@pytest.mark.parametrize(
    ("sizes", "code", "widest"),
    [
        ({"gmt": -0.03, "degrees": 2, "is_rate": True}, "heeled", 0.07),
        ({"load": one_sided(0.3)}, "kinked_restoring", 0.02),
        ({"load": touch(0.01, 50, 1.0)}, "not_free", 0.01),
        pytest.param({"list_deg": 8}, "heeled", 0.05, marks=slow),
        pytest.param({"gmt": 0.4, "load": tank(0.2, 1.4, 0.08)}, "slack_tank", 0.2, marks=slow),
    ],
)
def test_in_a_decay(sizes, code, widest):
    trial = made(trawler, **sizes)
    assert_gm(result := trial.fit(), trial.truth["gmt"], widest)
    assert code in codes(result)


@pytest.mark.parametrize(
    ("sizes", "code", "widest"),
    [
        (falling(0.8, 0.45, 1500), "changed", 0.15),
        pytest.param(falling(0.8, 0.4, 1350), "changed", 0.15, marks=slow),
        pytest.param({"list_deg": 8}, "heeled", 0.12, marks=slow),
        pytest.param({"gmt": -0.2}, "heeled", 0.5, marks=slow),
        pytest.param({"gmt": 0.55, "load": tank(0.25, 1.5, 0.08)}, "slack_tank", 0.15, marks=slow),
        pytest.param(
            {"gmt": 0.6, "load": swaying(np.random.default_rng(0), 0.03, 9.5)},
            "foreign_moment",
            0.1,
            marks=slow,
        ),
        pytest.param(
            {"gmt": 0.5, "trains": [Train(2, 6.5, 100, 25)]}, "nonlinear_restoring", 0.1, marks=slow
        ),
    ],
)
def test_at_sea(sizes, code, widest):
    trial = made(barge, **sizes)
    assert_gm(result := trial.fit(), trial.truth["gmt"], widest)
    assert code in codes(result)


@slow
def test_an_autopilot_on_a_hull_with_odd_loads_is_not_taken_for_a_change():
    _, trial = spoiled_loads.at_random(122)
    result = trial.fit()
    assert result.parameters["gmt"].value == pytest.approx(trial.truth["gmt"], rel=0.05)
    assert "foreign_moment" in codes(result) and "changed" not in codes(result)


@slow
@pytest.mark.parametrize(("gmt", "list_deg"), [(-0.2, 0), (0.8, 8)])
def test_a_vessel_with_its_own_curve_is_read_upright_too(gmt, list_deg):
    trial = made(barge, gmt=gmt, list_deg=list_deg)
    vessel = trial.vessel().replace(restoring="wall_sided", bmt=2.46)
    assert_gm(fit(vessel, trial.record(), free=trial.free), gmt, 0.25)


@slow
def test_a_six_mode_vessel_is_read_upright_too():
    sizes = {"gmt": 0.6, "restoring": "wall_sided", "bmt": 2.0, "roll_damping_ratio": 0.02}
    wind = {"kind": "heeling_moment", "moment": 1.6e5}
    ts, truth = np.arange(1500) / 10, hulls.barge(0.8).replace(**sizes, forces={"wind": wind})
    run = diffsea.simulate(truth, None, ts, initial=[0, 0.28, 0])
    roll = run["roll"] + np.random.default_rng(0).normal(0, 5e-4, len(ts))
    record = Record({"time [s]": ts, "roll [rad]": roll}, "calm")
    result = fit(hulls.barge(0.8), record, free=["gmt", "roll_damping_ratio"])
    assert_gm(result, 0.6, 0.05)
    assert "heeled" in codes(result)


def test_a_sensor_that_lies_askew_is_no_heel():
    assert_gm(result := made(barge, zero_deg=8).fit(), 0.8, 0.05)
    assert "heeled" not in codes(result)


@slow
def test_two_swells_do_not_pass_for_the_resonance_in_roll_alone():
    gmt = made(barge, trains=SWELLS, is_alone=True).fit().parameters["gmt"]
    assert gmt.withheld == "no_resonance" or gmt.interval[0] < 0.8 < gmt.interval[1]


@slow
def test_a_given_heel_mends_a_rate_that_is_too_slight_to_show_it():
    trial = made(trawler, list_deg=8, degrees=1, is_rate=True, noise=0.1)
    assert_gm(trial.fit(heel_deg=8), 0.6, 0.08)


def test_the_fitted_case_of_a_lolling_vessel_lolls(tmp_path):
    trial = made(trawler, gmt=-0.03, degrees=2, is_rate=True)
    trial.table.to_csv(tmp_path / "run.csv", index=False)
    vessel = "".join(f"{n} = {x}\n" for n, x in (trial.truth | {"gmt": 0.5}).items())
    (tmp_path / "case.toml").write_text(
        f"[vessel]\n{vessel}[fit]\nfree = {trial.free}\n"
        '[[records]]\nfile = "run.csv"\nsea = "calm"\n'
    )
    (result := fit(tmp_path / "case.toml")).save(tmp_path / "out")
    path = tmp_path / "out/fitted.toml"
    assert tomllib.loads(path.read_text())["vessel"]["restoring"] == "wall_sided"
    for vessel in (result.vessel, diffsea.load_case(path).vessel):
        loll = np.arctan((-2 * vessel.value("gmt") / vessel.value("bmt")) ** 0.5)
        assert np.degrees(loll) == pytest.approx(9, abs=1)


def test_a_list_and_a_stiffer_upright_vessel_give_one_record_if_the_roll_is_slight():
    """So no fit can tell them apart, and only `heel_deg` or an inclinometer's zero can."""
    heel, sizes = np.radians(8), {"degrees": 0.3, "is_rate": True, "noise": 0}
    listing = made(trawler, list_deg=8, **sizes).table
    slope = (0.6 + 1.5 * 2.4 * np.tan(heel) ** 2) / np.cos(heel) - 0.6 * np.sin(heel) * np.tan(heel)
    upright = spoiled_loads.trawler(np.random.default_rng(0), slope, **sizes).table
    assert slope > 1.1 * 0.6
    np.testing.assert_allclose(listing["time [s]"], upright["time [s]"], rtol=2e-3)
    assert np.abs(listing - upright).iloc[:, 1].max() < np.radians(0.005)


def test_a_fast_tank_and_more_inertia_give_one_record():
    """Its moment goes with the acceleration. GM is then read too low, which is the safe side."""
    worth, omega, per_metre = 0.2, 3.0, 420e3 * 9.81 / 4.6e6
    sizes = {"degrees": 3, "noise": 0, "bm": 0}
    slack = made(trawler, load=tank(worth, omega, 0.005), **sizes).table
    more_inertia = 1 + per_metre * worth / (omega**2 - per_metre * 0.6)
    pressed = made(trawler, gmt=0.6 / more_inertia, **sizes).table
    difference = slack["roll [rad]"] - np.interp(slack["time [s]"], *pressed.to_numpy().T)
    assert more_inertia > 1.02 and np.abs(difference).max() < 0.05 * np.radians(3)
