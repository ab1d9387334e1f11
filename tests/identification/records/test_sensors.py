import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import diffsea
from identification import Record
from identification.records import faults
from identification.records.reading import measure
from tests import reference

TS = np.arange(3000) / 10
ROLL = 0.1 * np.sin(1.3 * TS) * (1.5 + np.cos(0.11 * TS))


def test_spikes_frozen_stretches_and_gaps_are_left_out_and_listed():
    roll = ROLL.copy()
    roll[500], roll[900:902], roll[1500:1600], roll[2000:2100] = -999, 0.9, roll[1500], np.nan
    table = pd.DataFrame({"time": TS, "roll [rad]": roll})
    record = measure(Record(table, "unknown"), "run", ["roll"])
    found = [(x.reason, round(x.start), round(x.end)) for x in record.left_out]
    assert found == [("spike", 50, 50), ("spike", 90, 90), ("frozen", 150, 160), ("gap", 200, 210)]
    np.testing.assert_array_equal(record.values[:, 0], np.interp(record.ts, TS, ROLL))
    assert len(record.ts) == 3000 - 203


@given(
    st.integers(0, 999),
    st.sampled_from([1, 3, 10]),
    st.sampled_from([1, 4]),
    st.sampled_from([0, 0.01]),
)
def test_a_sound_record_loses_nothing_however_it_is_sampled_or_rounded(seed, every, hold, noise):
    roll = ROLL + np.random.default_rng(seed).normal(0, noise, len(TS))
    logged = np.round(np.repeat(roll[seed % 7 :: every], hold), 3)
    assert not np.isnan(faults.without_faults(logged)[0]).any()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".nc"])
def test_every_format_with_time_stamps_gives_the_same_record(tmp_path, suffix):
    stamps = pd.Timestamp("2024-03-01 23:58") + pd.to_timedelta(np.arange(3000) * 100, "ms")
    table = pd.DataFrame({"Time": stamps, "Roll (°)": np.degrees(ROLL)})
    path = tmp_path / f"a{suffix}"
    if suffix == ".nc":
        dataset = table.set_axis(["time", "roll"], axis=1).set_index("time").to_xarray()
        dataset["roll"].attrs["units"] = "degrees"
        dataset.to_netcdf(path)
    elif suffix == ".xlsx":
        table.to_excel(path, index=False, startrow=2, startcol=1)
    else:
        getattr(table, f"to_{suffix[1:]}")(path, index=False)
    record = measure(Record(path, "unknown"), "run", ["roll"])
    np.testing.assert_allclose(record.ts, TS, atol=2e-3)
    np.testing.assert_allclose(record.values[:, 0], ROLL, atol=1e-12)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".nc"])
def test_a_damaged_file_is_refused(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_text("time,roll\n0,1\n")
    with pytest.raises(diffsea.InputError, match="can be read"):
        measure(Record(tmp_path / f"a{suffix}", "unknown"), "run", ["roll"])


@pytest.mark.parametrize("header", ["roll_rate", "heave acceleration", "speed"])
def test_a_unit_that_varies_in_practice_is_never_guessed(header):
    table = pd.DataFrame({"time": TS, "pitch [rad]": ROLL, header: ROLL})
    with pytest.raises(diffsea.InputError, match="has no unit"):
        measure(Record(table, "unknown"), "run", ["heave", "roll", "pitch"])


def elevation(east, ts, reflection=0.0, depth=8.0):
    rng = np.random.default_rng(0)
    omega = rng.uniform(1.0, 1.8, 40)
    k, angle = reference.wavenumber(omega, depth), rng.uniform(0, 7, 40) - np.outer(ts, omega)
    x = np.broadcast_to(east, ts.shape)[:, None]
    return 0.03 * np.sum(np.cos(k * x + angle) + reflection * np.cos(-k * x + angle + 1), axis=1)


def probed(table, probes, track=None, **options):
    options = {"towards_deg": 90, "window": (80, 220), "depth": 8.0} | options
    record = Record(table, "probes", track=track, probes=probes, **options)
    return measure(record, "run", ["roll"])


def error(record, east=0.0):
    found, truth = record.waves.elevation(0.0, east, record.ts), elevation(east, record.ts)
    return np.std(found - truth) / np.std(truth)


def test_an_array_removes_the_reflected_wave():
    places = {"a": -20.0, "b": -17.0, "c": -12.0}
    columns = {f"{name} [m]": elevation(east, TS, 0.5) for name, east in places.items()}
    table = pd.DataFrame({"time": TS, "roll [rad]": ROLL} | columns)
    probes = [{"column": name, "north": 0, "east": east} for name, east in places.items()]
    record = probed(table, probes)
    assert error(record) < 0.01 and record.reflection == pytest.approx(0.5, abs=0.03)
    assert error(probed(table, probes[:1])) > 0.3


def test_a_buoy_with_its_own_clock_and_rate_is_lined_up_by_its_stamps():
    noon, ts = pd.Timestamp("2024-03-01 12:00"), np.arange(-40, 330, 0.4)
    table = pd.DataFrame({"time": noon + pd.to_timedelta(TS, "s"), "roll [rad]": ROLL})
    buoy = pd.DataFrame(
        {"time": noon + pd.to_timedelta(ts, "s"), "z [cm]": 100 * elevation(-50, ts)}
    )
    probes = [{"column": "z", "east": -50, "file": "buoy"}]
    assert error(probed(table, probes, probe_tables={"buoy": buoy})) < 0.01
    with pytest.raises(diffsea.InputError, match="offset is not known"):
        probed(table, probes, probe_tables={"buoy": buoy.assign(time=ts)})


def test_a_probe_on_board_works_in_head_seas_and_says_why_not_in_following_ones():
    table = pd.DataFrame({"time": TS, "roll [rad]": ROLL, "bow [m]": elevation(-2 * TS - 8, TS)})
    probes, west = [{"column": "bow", "forward": 8}], diffsea.Track.straight(0, 0, -np.pi / 2, 2)
    record = probed(table, probes, west)
    assert error(record, -2 * record.ts) < 0.01
    with pytest.raises(diffsea.InputError, match="three waves"):
        probed(table, probes, west, towards_deg=270)
