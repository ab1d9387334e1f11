"""Surge, sway and yaw in a log at sea, on a barge whose loads are 5% wrong."""

import numpy as np
import pytest

from diffsea.base import MODES
from identification import Record, fit, monitor
from identification.problem.request import request_of
from tests import hulls, loadings, trials
from tests.sea_logs import Train
from tests.trials import covers

pytestmark = pytest.mark.filterwarnings("ignore::diffsea.CoefficientWarning")
BREADTH, BOW, GMT, HEIGHT = 6.0, [Train(1.0, 6, 130, 25)], 0.7, 4.0
PLACED = {"sensor": {"forward": 0.0, "starboard": 0.0, "above_keel": HEIGHT}}


def hull():
    return loadings.RealHull.of(hulls.barge(0.8).database, 0)


def guess():
    return hulls.barge(0.8).replace(roll_gyradius=2.0)


def table():
    """The motions of a point over the CG, with her drift and her steering."""
    rng = np.random.default_rng(0)
    ts, motions = hull().six_motions(BOW, rng, GMT, 2.4, rate=5)
    motions[:, :2] += (hull().km - GMT - HEIGHT) * motions[:, [4, 3]] * [1, -1]
    return trials.six_modes(
        ts, motions + rng.normal(size=motions.shape) * np.repeat([0.01, 3e-4], 3)
    )


def fitted(data, **options):
    return fit(guess(), Record(data, "unknown", **PLACED | options), free=loadings.FREE)


def request(data, **options):
    return request_of(guess(), Record(data, "unknown", **options), None, {"free": loadings.FREE})


def codes(result):
    return {warning.code for warning in result.warnings}


@pytest.mark.slow
def test_a_phones_six_axes_narrow_gm_against_its_three(tmp_path):
    records = [
        hull().phone(BOW, np.random.default_rng(1), GMT, 2.4, modes=x) for x in (None, MODES)
    ]
    six, three = (fit(guess(), record, free=loadings.FREE) for record in records)
    narrow, wide = six.derived["gmt"], three.derived["gmt"]
    assert covers(narrow, GMT) and np.ptp(narrow.interval) / 2 < 0.008 * BREADTH
    assert covers(wide, GMT) and narrow.std < 0.7 * wide.std
    assert six.summary.nuisances["sway scale error"].std < 0.01
    assert "sway acceleration" in six.save(tmp_path).read_text()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 19])
def test_a_phone_far_forward_does_not_lead_the_search_to_a_strained_hull(seed):
    """These logs each have a second valley, where GM is over twice as large."""
    record, gmt = loadings.voyage("barge", seed, modes=MODES)
    result = fit(loadings.first_guess("barge"), record, free=loadings.FREE)
    assert covers(result.derived["gmt"], gmt) and result.derived["gmt"].std < 0.006 * BREADTH
    assert "hull_error" not in codes(result)


def test_the_horizontal_channels_count_only_where_the_waves_move_them():
    data = table()
    data["yaw [rad]"] = (data["yaw [rad]"] + 0.03 * np.sin(1.3 * data["time [s]"])) % (2 * np.pi)
    measured = request(data, **PLACED).setup.trials[0].measured
    sway, yaw = (measured.omega[x] for x in measured.has_a_say.T[4:])
    # The helm's motions lie under 0.3 rad/s, and the waves' from 0.75.
    assert 0.45 < sway.min() < 0.85 and sway.max() > 1.8
    assert np.abs(yaw - 1.3).min() > 0.02 and len(yaw) > 0.7 * len(sway)
    assert measured.has_a_say[:, :3].all()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x.rename(columns={"yaw [rad]": "yaw"}), "unit"),
        (lambda x: x.assign(**{"yaw [rad]": x["yaw [rad]"].where(x.index < 4000)}), "missing"),
        (
            lambda x: x.assign(**{"yaw [rad]": np.random.default_rng(0).normal(0, 0.1, len(x))}),
            "do not",
        ),
    ],
)
def test_a_horizontal_channel_that_is_of_no_use_does_not_cost_the_others(change, words):
    found = request(change(table()), **PLACED)
    (notice,) = (x for x in found.notices if x.code == "horizontal_left_out")
    channels = found.setup.records[0].channels
    assert words in notice.cause and "yaw" not in channels and channels[:3] == MODES


def test_the_legs_of_a_log_share_the_errors_of_its_sensor():
    data = table().assign(**{"heading [deg]": np.repeat([0.0, 60.0], 4500)})
    setup = request(data, **PLACED).setup
    for name in ("sensor.above_keel", "roll scale error"):
        (i,) = (i for i, x in enumerate(setup.unknowns) if x.name == name)
        assert len(setup.indices) == 2 and all(i in seen for seen in setup.indices)


@pytest.mark.slow
def test_a_height_that_is_far_off_is_found_from_the_record():
    result = fitted(table(), sensor=PLACED["sensor"] | {"above_keel": HEIGHT - 1})
    assert "disputed_height" in codes(result)
    assert covers(result.derived["gmt"], GMT) and result.derived["gmt"].std < 0.004 * BREADTH
    assert result.summary.nuisances["sensor.above_keel"].value == pytest.approx(HEIGHT, abs=0.08)


@pytest.mark.slow
@pytest.mark.parametrize("channel", ["sway", "yaw"])
def test_a_wrong_sign_leaves_heave_roll_and_pitch_to_give_gm(channel):
    result = fitted(table(), signs={channel: -1})
    assert "horizontal_left_out" in codes(result) and list(result.nrmse) == list(MODES)
    assert covers(result.derived["gmt"], GMT) and result.derived["gmt"].std < 0.02 * BREADTH


@pytest.mark.slow
def test_the_report_says_what_a_tape_measure_would_gain():
    phone = hull().phone(BOW, np.random.default_rng(1), GMT, 2.4)
    unplaced, taped = (
        fit(
            guess(),
            Record(phone.data, "unknown", imu=phone.options.imu, forward_axis="+y", **x),
            free=loadings.FREE,
        )
        for x in ({}, {"sensor": phone.options.sensor, "height_error": 0.005})
    )
    (notice,) = (x for x in unplaced.warnings if x.code == "sensor_height")
    promised = float(notice.cause.rpartition("±")[2].removesuffix(" m."))
    assert promised == pytest.approx(np.ptp(taped.derived["gmt"].interval) / 2, rel=0.15)
    assert covers(unplaced.derived["gmt"], GMT) and "tape measure" in notice.cause


@pytest.mark.slow
def test_with_the_inertia_known_all_six_give_gm():
    record = Record(table(), "unknown", **PLACED)
    result = fit(guess().replace(roll_gyradius=2.4), record, free=["gmt", "roll_damping_ratio"])
    gmt = result.parameters["gmt"]
    assert len(result.nrmse) == 6 and abs(gmt.value - GMT) < 0.02 and gmt.std < 0.02


@pytest.mark.slow
def test_the_monitor_uses_them_too():
    record = Record(table(), "unknown", **PLACED)
    found = monitor(guess(), record, step=1800, free=loadings.FREE).table
    assert found["gmt_low [m]"][0] < GMT < found["gmt_high [m]"][0] < found["gmt_low [m]"][0] + 0.08
