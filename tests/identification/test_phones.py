"""GM from a raw IMU: at the quay, and at sea."""

import json

import numpy as np
import pytest

import diffsea
from identification import Record, fit
from tests import hulls, loadings, phones, trials
from tests.phones import BOAT, GMT, PERIOD
from tests.sea_logs import Train
from tests.trials import covers

DIMENSIONS = {"length": 20, "breadth": 6, "draught": 2.2}


def codes(result):
    return {warning.code for warning in result.warnings}


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    return phones.phyphox_zip(tmp_path_factory.mktemp("quay") / "rolls.zip", phones.at_the_quay())


def test_three_rolls_give_the_period_and_with_the_inertia_gm(export):
    result = fit(BOAT | {"gmt": 0.4}, Record(export, "calm"), free=["gmt", "roll_damping_ratio"])
    assert result.derived["roll_period"].value == pytest.approx(PERIOD, rel=0.003)
    assert result.parameters["gmt"].value == pytest.approx(GMT, rel=0.01)
    assert result.parameters["roll_damping_ratio"].value == pytest.approx(0.02, rel=0.05)
    assert [record.part for record in result.summary.records] == ["decay 1", "decay 2", "decay 3"]
    for record, pushed in zip(result.summary.records, (15, 95, 170), strict=True):
        assert 0 < record.window[0] - (pushed + 4 * PERIOD) < PERIOD
    assert codes(result) == {"assumed_exact", "handled"}
    assert repr(result).splitlines()[1].endswith("with the roll inertia taken as exact.")


def test_with_three_dimensions_the_interval_is_the_roll_coefficients(export, tmp_path, command):
    case = tmp_path / "case.toml"
    sizes = "".join(f"{name} = {x}\n" for name, x in DIMENSIONS.items())
    case.write_text(f'[vessel]\n{sizes}[[records]]\nfile = "{export}"\nsea = "calm"\n')
    printed = command("fit", case, "-o", tmp_path / "out")
    gmt = json.loads((tmp_path / "out/result.json").read_text())["parameters"]["gmt"]
    f = 2 * (0.373 + 0.023 * 6 / 2.2 - 0.043 * 0.2)
    assert gmt["status"] == "prior"
    assert gmt["value"] == pytest.approx((f * 6 / PERIOD) ** 2, rel=0.006)
    assert gmt["std"] / gmt["value"] == pytest.approx(2 * 0.05 / f, rel=0.02)
    page = (tmp_path / "out/report.html").read_text()
    assert "with the inertia's uncertainty" in printed and "decay 3" in page
    again = fit(tmp_path / "out/fitted.toml").parameters["gmt"]
    assert again.interval == pytest.approx(gmt["interval"], rel=1e-3)


def test_a_later_roll_with_another_gm_gives_that_gm_and_is_named():
    ts, motions = phones.roll_test(starts=(10,), end=90)
    slower = np.column_stack([np.interp(ts / 1.03, ts, x) for x in motions.T])
    fade = np.clip((ts[-1] - ts) / 15, 0, 1)[:, None] ** 2
    both = np.vstack([motions[0] + (motions - motions[0]) * fade, slower])
    recording = phones.record(np.arange(len(both)) * 0.02, both, [0, 0, -2], phones.askew(0))
    record = Record(phones.one_table(recording), "calm", imu=phones.IMU, name="rolls")
    result = fit(BOAT | {"gmt": 0.5}, record, free=["gmt", "roll_damping_ratio"])
    assert result.parameters["gmt"].value == pytest.approx(GMT / 1.03**2, rel=1e-3)
    assert any(w.code == "changed" and "In rolls," in w.message for w in result.warnings)


@pytest.fixture(scope="module")
def at_sea():
    """The barge's exact motions in a short-crested sea."""
    hull, rng = loadings.RealHull.of(hulls.barge(0.8).database, 1), np.random.default_rng(1)
    return phones.six_motions(hull.lines([Train(1.0, 6, 125, 25)], rng, 0.8, 2.6), 1800)


def clean_gm(vessel, ts, motions, **options):
    table = trials.table(ts[::5], motions[::5, 2:5])
    return fit(vessel, Record(table, "unknown"), **options)


@pytest.mark.slow
@pytest.mark.parametrize("sensor", [{}, {"forward": 4, "starboard": 2, "above_keel": 5}])
def test_a_phone_off_the_centre_line_at_sea_gives_the_gm_of_clean_motions(at_sea, sensor):
    guess = diffsea.local_wave_from(hulls.barge(0.8)).replace(gmt=0.5)
    hands = [(700, 706, (0, 0, 50))]
    recording = phones.record(*at_sea, [4, 2, -3], phones.askew(25, 6, -9), 1, hands, engine=0.5)
    options = {"imu": phones.IMU, "forward_axis": "+y", "sensor": sensor}
    free = ["gmt", "roll_damping_ratio"]
    result = fit(guess, Record(phones.one_table(recording), "unknown", **options), free=free)
    clean = clean_gm(guess, *at_sea, free=free).parameters["gmt"]
    assert result.parameters["gmt"].value == pytest.approx(clean.value, rel=0.02)
    # It was put down again 50 degrees further to port, and its longest rest is the second.
    before, after = (x.nuisances for x in result.summary.records)
    for found in (before, after):
        assert np.degrees(found["sensor.mount_yaw"].value) == pytest.approx(-25, abs=5)
    if not sensor:
        assert after["sensor.starboard"].value == pytest.approx(2, abs=0.5)


@pytest.mark.slow
def test_a_phone_at_sea_gives_kg_with_the_inertia_free(at_sea):
    guess = hulls.barge(0.8).replace(roll_gyradius=2.1)
    recording = phones.record(*at_sea, [4, 2, -3], phones.askew(-20, 3, 4), 2, engine=0.5)
    place = {"forward": 4, "starboard": 2, "above_keel": 4.95}
    options = {"imu": phones.IMU, "forward_axis": "+y", "sensor": place}
    result = fit(
        guess, Record(phones.one_table(recording), "unknown", **options), free=loadings.FREE
    )
    clean = clean_gm(guess, *at_sea, free=loadings.FREE).derived["gmt"]
    assert result.derived["gmt"].value == pytest.approx(clean.value, rel=0.02)
    assert covers(result.derived["gmt"], 0.8)
