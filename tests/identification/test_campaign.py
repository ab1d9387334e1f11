"""A tank's decays by condition: their decrement against closed forms, and the tables."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diffsea
from identification import Record, fit
from identification.records.peaks import decrement, find_peaks
from tests import tanks

BOAT = tomllib.loads(tanks.VESSEL)["vessel"]


def closed_forms(ratio, drag, added=1.2):
    """By the energy that a cycle of harmonic roll loses."""
    return 2 * np.pi * ratio, 8 / 3 * drag / (6 + added) * np.pi / 180


def p_and_q(ts, values, order=0):
    return [x.value for x in decrement([find_peaks(ts, values, order)]).values()]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.floats(0.005, 0.06), st.floats(0.3, 3), st.floats(-3, 3))
def test_the_peaks_give_the_closed_forms_whatever_the_heel(ratio, drag, heel):
    ts, roll = tanks.decay(ratio, drag, noise=0.001, heel=heel).to_numpy().T
    assert p_and_q(ts, np.radians(roll)) == pytest.approx(closed_forms(ratio, drag), rel=0.03)


def test_a_gyroscope_and_a_record_with_a_gap_give_them_too():
    ts, roll = tanks.decay(0.02, 1.0, noise=0).to_numpy().T
    roll, expected, kept = np.radians(roll), closed_forms(0.02, 1.0), (ts < 5.2) | (ts > 7.1)
    assert p_and_q(ts, np.gradient(roll, ts), 1) == pytest.approx(expected, rel=0.03)
    assert p_and_q(ts[kept], roll[kept]) == pytest.approx(expected, rel=0.03)


def test_two_cycles_give_no_line():
    ts, roll = tanks.decay(0.02, 1.0, cycles=3.2).to_numpy().T
    assert not decrement([find_peaks(ts, np.radians(roll), 0)])


@pytest.mark.parametrize("run", [21338, 21340])
def test_kvlcc2s_peaks_agree_with_its_fit(shared_data, run):
    (condition,) = fit(shared_data / f"kvlcc2-decay/{run}.toml").summary.conditions
    found = condition.estimates
    for name in "pq":
        low, high = found[f"fitted_{name}"].interval
        assert low < found[name].value < high
    by_the_peaks, fitted = (
        found[f"{x}p"].value + found[f"{x}q"].value * 5 for x in ("", "fitted_")
    )
    assert by_the_peaks == pytest.approx(fitted, rel=0.03)


def test_each_condition_has_a_row_at_model_and_full_scale(tmp_path, command):
    bare, keels = tanks.CONDITIONS["bare, 0 kn"], tanks.CONDITIONS["bilge keels, 6 kn"]
    case = tanks.campaign(tmp_path, [("Bare", bare), ("=keels, 6 kn", keels), ("bare ", bare)])
    said = command("fit", case, "-o", tmp_path / "fit")
    assert "=keels, 6 kn" in said and "record 1" not in said

    table = pd.read_csv(tmp_path / "fit/conditions.csv")
    assert list(table)[:4] == ["condition", "roll_period [s]", "p", "q [1/deg]"]
    assert list(table["condition"]) == ["Bare", "'=keels, 6 kn"] and list(table["runs"]) == [2, 1]
    for (_, row), (ratio, drag, added) in zip(table.iterrows(), (bare, keels), strict=True):
        period, scale = tanks.period_of(added), tanks.MASS * tanks.BREADTH**2
        linear = 4 * np.pi * ratio * (6 + added) / period
        expected = dict(zip(("p", "q [1/deg]"), closed_forms(ratio, drag, added), strict=True))
        expected |= {
            "roll_linear_damping [N m s/rad]": linear,
            "roll_quadratic_damping [N m s2]": drag,
            "linear_damping_nondimensional": linear / scale * (tanks.BREADTH / 19.613) ** 0.5,
            "quadratic_damping_nondimensional": drag / scale,
            "full_scale_roll_linear_damping [N m s/rad]": linear * 16**4.5 * 1.025,
            "full_scale_roll_quadratic_damping [N m s2]": drag * 16**5 * 1.025,
        }
        assert row[list(expected)].to_dict() == pytest.approx(expected, rel=0.03)
        assert row["full_scale_roll_period [s]"] == pytest.approx(4 * period, rel=1e-3)
    peaks = pd.read_csv(tmp_path / "fit/peaks.csv").query("record == 'run 11'")
    assert np.diff(peaks["time [s]"]) == pytest.approx(tanks.period_of(1.2) / 2, rel=0.01)

    again = fit(tmp_path / "fit/fitted.toml").conditions
    np.testing.assert_allclose(again["roll_damping_ratio"], table["roll_damping_ratio"], rtol=1e-3)


def run(ratio, seed, **options):
    return Record(tanks.decay(ratio, 1.0, seed=seed), "calm", **options)


def test_what_one_run_frees_its_condition_shares_and_a_repeat_can_be_held_out():
    own = {"free": ["roll_damping_ratio"]}
    records = [
        run(0.01, 0, condition="slow", validate=True),
        run(0.03, 1, condition="fast", **own),
        run(0.01, 2, condition="slow", **own),
        run(0.03, 3, condition="fast"),
    ]
    result = fit(diffsea.LocalWaveVessel(**BOAT), records, free=["a44"])
    assert result.parameters["a44"].value == pytest.approx(1.2, rel=0.01)
    assert list(result.conditions["roll_damping_ratio"]) == pytest.approx([0.01, 0.03], rel=0.01)
    assert max(x.channels["roll"].nrmse for x in result.summary.records) < 0.01


@pytest.mark.parametrize(
    ("last", "words"),
    [({}, "record 3 has no condition"), ({"condition": "c", "validate": True}, "every run of 'c'")],
)
def test_a_run_whose_parameters_nothing_gives_is_refused(last, words):
    records = [run(0.01, 0, condition="a"), run(0.02, 1, condition="b"), run(0.02, 2, **last)]
    with pytest.raises(diffsea.InputError, match=words):
        fit(diffsea.LocalWaveVessel(**BOAT), records, free=tanks.FREE)


def test_cubic_damping_bends_the_decrement_and_has_its_own_term(tmp_path):
    record = Record(tanks.decay(0.01, 0.3, cubic=1.5, degrees=20, noise=0.003, cycles=25), "calm")
    straight = fit(BOAT, record, free=tanks.FREE)
    assert "convex_decrement" in [warning.code for warning in straight.warnings]
    result = fit(BOAT, record, free=[*tanks.FREE, "roll_cubic_damping"], scale=16)
    omega, found = 2 * np.pi / tanks.period_of(1.2), result.summary.conditions[0].estimates
    r = 3 * np.pi / 4 * omega * 1.5 / 7.2 * np.radians(1) ** 2
    assert found["roll_cubic_damping"].value == pytest.approx(1.5, rel=0.01)
    assert found["fitted_r"].value == pytest.approx(r, rel=0.01)
    assert found["r"].value == pytest.approx(r, rel=0.08)
    larger = result.summary.full_scale.parameters["roll_cubic_damping"].value
    assert larger == pytest.approx(1.5 * 16**5.5 * 1.025, rel=0.01)
    curve = result.summary.records[0].equivalent_damping["roll"]
    degrees, (p, q) = np.degrees(curve.amplitude), closed_forms(0.01, 0.3)
    np.testing.assert_allclose(
        2 * np.pi * np.array(curve.ratio), p + q * degrees + r * degrees**2, 0.01
    )
    assert "r by the peaks" in result.save(tmp_path).read_text()


def test_a_run_that_is_held_out_has_no_say_in_p_and_q():
    runs = [
        Record(tanks.decay(ratio, 1.0, seed=n), "calm", condition="bare", validate=bool(n))
        for n, ratio in enumerate((0.02, 0.03))
    ]
    (row,) = fit(BOAT, runs, free=tanks.FREE).conditions.to_dict("records")
    assert [row["p"], row["q [1/deg]"]] == pytest.approx(closed_forms(0.02, 1.0), rel=0.04)
    assert row["runs"] == 1


@pytest.mark.parametrize(
    ("vessel", "options", "waters"),
    [
        (BOAT, {}, (1000, 1025)),
        (diffsea.LocalWaveVessel(**BOAT), {}, (1000, 1025)),
        (BOAT | {"rho": 998}, {}, (998, 1025)),
        (diffsea.LocalWaveVessel(**BOAT, rho=1025), {"full_scale_rho": 1000}, (1025, 1000)),
    ],
)
def test_a_model_is_in_fresh_water_and_her_ship_in_the_sea_unless_told(vessel, options, waters):
    result = fit(
        vessel, Record(tanks.decay(0.02, 1.0), "calm"), free=tanks.FREE, scale=16, **options
    )
    drag = result.summary.full_scale.parameters["roll_quadratic_damping"].value
    assert drag == pytest.approx(16**5 * waters[1] / waters[0], rel=0.006)
    assert "of {} kg/m³, and the ship in".format(*waters) in repr(result)


def test_peaks_and_a_fit_that_differ_are_both_named(shared_data):
    warnings = fit(shared_data / "kvlcc2-decay/21338.toml").warnings
    (notice,) = (x for x in warnings if x.code == "two_decrements")
    assert "p = 0.0146 against 0.0196" in notice.cause
