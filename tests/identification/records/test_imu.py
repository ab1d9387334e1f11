"""A raw IMU's files, and its readings turned to the hull's axes."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import diffsea
from diffsea import InputError
from diffsea.base import limits
from diffsea.base.conventions import MODES
from identification import Record
from identification.records.decays import find_decays
from identification.records.reading import measure
from tests import phones
from tests.reference import G

TS = np.arange(0, 240, 0.02)
PLACE = np.array([3.0, 1.5, -2.0])
# Each mode's amplitude and frequency.
SWINGS = np.array([(0.2, 0.8), (0.3, 0.9), (0.4, 0.7), (0.15, 1.1), (0.04, 1.4), (0.02, 0.6)])
MOTIONS = SWINGS[:, 0] * np.sin(TS[:, None] * SWINGS[:, 1])


def measured(source, sea="unknown", **options):
    options = ({} if sea == "calm" else {"forward_axis": "+y"}) | options
    return measure(Record(source, sea, **options), "phone", MODES)


@pytest.fixture(scope="module")
def recording():
    return phones.record(TS, MOTIONS, PLACE, phones.askew(0, 0, 20), engine=1.0)


def assert_is_the_hulls(found, sign=1):
    """The force along the true vertical holds no `g roll^2 / 2`, which is 0.11 m/s² here."""
    assert [x.quantity for x in found.readings] == ["heave_acceleration", "roll_rate", "pitch_rate"]
    turned = Rotation.from_euler("ZYX", MOTIONS[:, :2:-1])
    depth = MOTIONS[:, 2] + turned.apply(PLACE)[:, 2]
    rates = (turned[:-1].inv() * turned[1:]).as_rotvec() / 0.02
    exact = np.gradient(np.gradient(depth, TS), TS)[1:] - G, rates[:, 0], sign * rates[:, 1]
    inner = (found.ts > 20) & (found.ts < 220)
    for values, truth, most in zip(
        found.values[inner].T, exact, (0.025, 0.003, 0.003), strict=True
    ):
        assert np.std(values - np.interp(found.ts[inner], TS[1:], truth)) < most


def written(kind, recording, folder):
    if kind.startswith("phyphox zip"):
        style = {"sep": ";", "decimal": ","} if "comma" in kind else {}
        return phones.phyphox_zip(folder / "a.zip", recording, "iOS" in kind, **style)
    if kind == "phyphox workbook":
        with pd.ExcelWriter(folder / "a.xlsx") as book:
            for name, table in phones.phyphox_tables(recording).items():
                table.to_excel(book, sheet_name=name, index=False)
        return folder / "a.xlsx"
    if kind == "phyphox side by side":
        pd.concat(phones.phyphox_tables(recording).values(), axis=1).to_csv(
            folder / "a.csv", index=False
        )
        return folder / "a.csv"
    platform = "ios" if "iOS" in kind else "android"
    texts = phones.sensor_logger_texts(recording, platform, "standardised" in kind)
    if "folder" not in kind:
        shadows = {f"__MACOSX/run/._{name}": "" for name in texts}
        return phones.zipped(folder / "a.zip", {f"run/{n}": x for n, x in texts.items()} | shadows)
    for name, text in texts.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    "kind",
    [
        *("phyphox zip", "phyphox zip, iOS, with decimal commas", "phyphox workbook"),
        *("phyphox side by side", "logger zip", "logger iOS folder", "logger iOS standardised"),
    ],
)
def test_each_apps_export_gives_the_hulls_own_motion(kind, recording, tmp_path):
    assert_is_the_hulls(measured(written(kind, recording, tmp_path)))


def test_a_table_may_have_other_units_time_stamps_and_a_clock_for_each_sensor(recording):
    force, rates = recording.accelerometer, recording.gyroscope
    start = pd.Timestamp("2026-05-01 10:00") - pd.to_timedelta(force[0, 0], "s")
    table = phones.one_table(recording)
    table["time"] = start + pd.to_timedelta(table["time"], "s")
    found = measured(table, imu=phones.IMU)
    assert np.nanstd(found.values[:, 1]) == pytest.approx(0.165 / 2**0.5, rel=0.02)
    frames = [
        pd.DataFrame(force / [1, 9.80665, 9.80665, 9.80665], columns=["ta", "ax", "ay", "az"]),
        pd.DataFrame(rates * [1, *np.degrees([1, 1, 1])], columns=["tg", "gx", "gy", "gz"]),
    ]
    imu = phones.IMU | {"accelerometer_time": "ta", "gyroscope_time": "tg"}
    with pytest.raises(InputError, match="has no unit"):
        measured(pd.concat(frames, axis=1), imu=imu)
    units = {"accelerometer": "g", "gyroscope": "deg/s"}
    assert_is_the_hulls(measured(pd.concat(frames, axis=1), imu=imu, units=units))


@settings(max_examples=8)
@given(st.integers(0, 2**32))
def test_however_it_lies_the_motion_gives_the_roll_axis(seed):
    ts, motions = phones.roll_test(starts=(5,), end=70)
    mounting = Rotation.random(random_state=seed)
    recording = phones.record(ts, motions, PLACE, mounting, seed, [(64, 72, (60, 0, 20))])
    found = measured(phones.one_table(recording), "calm", imu=phones.IMU)
    ((handled,), (at, rate)) = found.left_out, found.channel(0)
    assert handled.reason == "handled" and 61 < handled.start < 65.5
    truth = np.interp(at, ts, np.gradient(motions[:, 3], ts))
    assert min(np.std(rate - sign * truth) for sign in (1, -1)) < 0.003


@pytest.mark.parametrize("pulled", [False, True])
@pytest.mark.parametrize("order", [0, 1])
def test_every_roll_is_found_and_none_holds_a_push(pulled, order):
    starts, rng = (10, 70, 150, 205), np.random.default_rng(0)
    ts, motions = phones.roll_test(starts, 280, pulled=pulled)
    roll = (np.gradient(motions[:, 3], ts) if order else motions[:, 3]) + rng.normal(
        0, 5e-4, len(ts)
    )
    decays = find_decays(ts[::2], roll[::2, None], ())
    assert len(decays) == 4
    for decay, start, next_start in zip(decays, starts, (*starts[1:], 280), strict=True):
        assert -0.05 < (decay.start - start) / phones.PERIOD - 4 < 1
        assert next_start - 15 < decay.end < next_start + 1.5


def test_the_gyroscopes_show_a_turn_and_gps_the_speed(tmp_path):
    ts = np.arange(0, 1500, 0.04)
    motions = SWINGS[:, 0] * np.sin(ts[:, None] * SWINGS[:, 1])
    motions[:, 5] += np.radians(60) * np.clip((ts - 700) / 30, 0, 1)
    recording = phones.record(ts, motions, PLACE, phones.askew(10, 15), rates=(20, 20))
    texts = phones.sensor_logger_texts(recording)
    texts["Location.csv"] = "seconds_elapsed,speed\n0,-1\n1,3\n1500,3\n"
    track = measured(phones.zipped(tmp_path / "a.zip", texts)).track
    before, after = (diffsea.waves.track.passage(track, *span) for span in ((50, 650), (800, 1450)))
    assert np.degrees(after.heading - before.heading) == pytest.approx(60, abs=5)
    assert max(before.turn, after.turn) < np.radians(5)
    assert after.speed == pytest.approx(3, rel=0.01)


def test_a_pause_in_phyphox_is_a_break(recording, tmp_path):
    with zipfile.ZipFile(path := phones.phyphox_zip(tmp_path / "a.zip", recording), "a") as archive:
        events = '"event","experiment time"\n"START",0E0\n"PAUSE",1.205E2\n"START",1.205E2\n'
        archive.writestr("meta/time.csv", events + '"PAUSE",2.4E2\n')
    assert measured(path).breaks == pytest.approx([120.5], abs=0.11)


def test_real_exports_of_phyphox_are_read(shared_data):
    for name in ("Raw Data.csv", "z_acc.xls"):
        path = shared_data / "phyphox" / name
        table = (
            pd.read_csv(path) if name.endswith("csv") else pd.read_excel(path, engine="calamine")
        )
        assert measured(path, "calm").window[1] == pytest.approx(table.iloc[-1, 0], abs=0.06)


def test_what_cannot_be_told_is_refused_with_its_cause(recording, tmp_path, monkeypatch):
    path = phones.phyphox_zip(tmp_path / "a.zip", recording)
    for options, cause in (
        ({"forward_axis": None}, "does not show where the bow is"),
        ({"forward_axis": "z"}, "points up or down"),
        ({"sensor": {"mount_roll": 0.1}}, "gravity shows"),
    ):
        with pytest.raises(InputError, match=cause):
            measured(path, **options)
    texts = phones.sensor_logger_texts(recording, "ios")
    tables = {
        f"{n}.csv": x.to_csv(index=False) for n, x in phones.phyphox_tables(recording).items()
    }
    without_gravity = phones.Recording(
        recording.accelerometer * [1, 0.1, 0.1, 0.1], recording.gyroscope
    )
    for source, cause in (
        (
            {n: x for n, x in texts.items() if n != "Metadata.csv"},
            "differ in the accelerations' sign",
        ),
        ({"Accelerometer.csv": tables["Accelerometer.csv"]}, "no gyroscope"),
        ({"notes.csv": "a,b\n1,2\n"}, "no export of phyphox or Sensor Logger"),
        (phones.sensor_logger_texts(without_gravity), "with gravity in it"),
    ):
        with pytest.raises(InputError, match=cause):
            measured(phones.zipped(tmp_path / "b.zip", source))
    (tmp_path / "cut.zip").write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="no zip archive"):
        measured(tmp_path / "cut.zip")
    monkeypatch.setattr(limits, "TABLE_BYTES", path.stat().st_size + 1)
    with pytest.raises(InputError, match="unpacked bytes"):
        measured(path)


def test_the_imu_sensor_reads_what_exact_kinematics_give_for_small_motions():
    boat = diffsea.LocalWaveVessel(
        **phones.BOAT, gmt=0.8, roll_quadratic_damping=0, roll_damping_ratio=0.02
    )
    result = diffsea.simulate(boat, None, TS[:1500], initial=[0, 0.002, 0])
    turns = [0.6, -0.3, 2.9]
    imu = diffsea.Imu(
        **dict(zip(("forward", "starboard", "down"), PLACE, strict=True)),
        **dict(zip(("mount_yaw", "mount_pitch", "mount_roll"), turns, strict=True)),
    )
    hull = Rotation.from_euler("x", np.asarray(result["roll"])[:, None])
    own = hull * Rotation.from_euler("ZYX", turns)
    acceleration = np.gradient(np.gradient(hull.apply(PLACE), 0.02, axis=0), 0.02, axis=0)
    rate = np.outer(result["roll_rate"], [1, 0, 0])
    exact = np.hstack([own.inv().apply(acceleration - [0, 0, G]), own.inv().apply(rate)])
    found = np.column_stack([imu.in_time(x, result) for x in imu.quantities])
    np.testing.assert_allclose(found[3:-3], exact[3:-3], atol=5e-5)
