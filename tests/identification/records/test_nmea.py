import functools
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diffsea import InputError
from diffsea.waves.track import passage
from identification import Record
from identification.records.reading import measure

MODES = ("heave", "roll", "pitch")
TS = np.arange(300) / 5
HEAVE, ROLL, PITCH = np.round([np.sin(TS), 3 * np.sin(1.3 * TS + 1), 2 * np.cos(0.9 * TS)], 2)
MOTION = np.column_stack([HEAVE, np.radians(ROLL), np.radians(PITCH)])


def sentence(body):
    return f"${body}*{functools.reduce(operator.xor, body.encode()):02X}"


def clock(t, colon=""):
    """From half a minute before midnight."""
    minutes, seconds = divmod((86370 + t) % 86400, 60)
    return f"{minutes // 60:02.0f}{colon}{minutes % 60:02.0f}{colon}{seconds:05.2f}"


def lines(kind="PSXN", stamped=False, fix="GGA"):
    """Due east along the equator at 6 knots, with a fix each second."""
    out = []
    for t, heave, roll, pitch in zip(TS, HEAVE, ROLL, PITCH, strict=True):
        place = f"0000.0000,N,010{6 * t / 3600 * 1852 / 1855.325:09.6f},E"
        fixes = {
            "GGA": [f"GPGGA,{clock(t)},{place},1,10,0.9,1.0,M,,M,,"],
            "RMC": [f"GPRMC,{clock(t)},A,{place},6.0,90.0,010324,,"],
            "VTG": ["GPVTG,90.0,T,,M,6.0,N,,K,A", f"GPZDA,{clock(t)},01,03,2024,,"],
        }
        attitudes = {
            "PSXN": f"PSXN,23,{roll},{pitch},90.0,{heave}",
            "PASHR": f"PASHR,{clock(t)},90.0,T,{roll},{pitch},{-heave},0.1,0.1,0.1,2,1",
            "PRDID": f"PRDID,{pitch},{roll},",
        }
        bodies = [*fixes[fix], "HEHDT,90.0,T"] * bool(t % 1 == 0) + [attitudes[kind]]
        prefix = f"2024-03-0{1 + (t >= 30)}T{clock(t, ':')}Z " * stamped
        out += [prefix + sentence(body) for body in bodies]
    return out


def read(folder, text, **options):
    (folder / "ship.log").write_text("\r\n".join(text))
    return measure(Record(folder / "ship.log", "unknown", **options), "ship.log", MODES)


@pytest.mark.parametrize("kind", ["PSXN", "PASHR", "PRDID"])
@pytest.mark.parametrize(("stamped", "fix"), [(True, "GGA"), (False, "RMC"), (False, "VTG")])
def test_each_sentence_gives_the_motion_and_the_track(tmp_path, kind, stamped, fix):
    signs = {"heave": -1} if kind == "PASHR" else {}
    log = read(tmp_path, lines(kind, stamped, fix), signs=signs)
    np.testing.assert_allclose(log.ts, TS, atol=1e-6)
    np.testing.assert_allclose(log.values, MOTION[:, int(kind == "PRDID") :], atol=1e-12)
    run = passage(log.track, 0, 59)
    assert (run.heading, run.speed) == pytest.approx((np.pi / 2, 6 * 1852 / 3600), rel=0.01)


def test_the_sign_of_pashr_heave_is_asked_for_and_not_guessed(tmp_path):
    log = read(tmp_path, lines("PASHR"))
    assert log.channels == ("roll", "pitch")
    assert [notice.code for notice in log.notices] == ["heave_sign_unknown"]


def test_only_corrupt_and_invalid_samples_are_dropped(tmp_path):
    text = lines()
    rows = [i for i, line in enumerate(text) if "PSXN" in line]
    text[rows[51]] = text[rows[51]].replace("90.0", "91.0")
    text[rows[62]] = text[rows[62]][:-5]
    for sample, flags in ((120, "0,0,0,0"), (110, "1,1,1,1"), (100, "0,2,0,0")):
        text.insert(rows[sample], sentence(f"PSXN,20,{flags}"))
    log = read(tmp_path, text)
    expected = MOTION.copy()
    expected[100:110, 0] = np.nan
    np.testing.assert_allclose(log.values, np.delete(expected, [51, 62], axis=0), atol=1e-12)
    np.testing.assert_allclose(log.ts, np.delete(TS, [51, 62]), atol=1e-6)
    counts = [log.log[name] for name in ("bad checksum", "heave invalid", "heave reduced")]
    assert counts == [2, 1, 1]


@pytest.mark.parametrize(("dropped", "cause"), [("PSXN", "no motion"), ("GGA", "time stamps")])
def test_a_log_without_motion_or_time_is_refused(tmp_path, dropped, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, [line for line in lines() if dropped not in line])


@given(
    st.integers(0, 400),
    st.sampled_from(["PSXN,23", "PSXN,20", "GPGGA", "GPVTG", "PASHR"]),
    st.text("0123456789,.-eNS", max_size=30),
)
def test_one_strange_sentence_never_crashes_the_reader(tmp_path_factory, row, kind, fields):
    text = lines(stamped=True)
    text.insert(row, sentence(f"{kind},{fields}"))
    log = read(tmp_path_factory.mktemp("log"), text)
    np.testing.assert_allclose(log.values, MOTION, atol=1e-12)


STAMPS = {
    "year and day": lambda t: f"2014:{213 + (t >= 30)}:{clock(t, ':')} ",
    "short year and day": lambda t: f"14+{213 + (t >= 30)}:{clock(t, ':')} ",
    "Signal K": lambda t: f"{1_700_000_000_000 + round(1000 * t)};N;",
    "tag block": lambda t: f"\\s:mru,c:{1_700_000_000 + int(t)}*{int(t) % 90 + 10}\\",
    "hhmmss": lambda t: f"{clock(t)},",
    "seconds": lambda t: f"{1_700_000_000 + t:.2f} ",
    "days": lambda t: f"{45352 + t / 86400:.9f}\t",
    "to the second": lambda t: f"{clock(int(t), ':')[:8]} ",
}


def stamped_as(stamp, **options):
    """Each line's stamp is the time of the attitude sentence that follows it."""
    text = lines(**options)
    is_attitude = ["$P" in line for line in text]
    times = TS[np.cumsum([False, *is_attitude[:-1]])]
    return [stamp(t) + line for t, line in zip(times, text, strict=True)]


def assert_is_the_voyage(log):
    np.testing.assert_allclose(log.ts, TS, atol=1e-3)
    run = passage(log.track, 0, 59)
    assert (run.heading, run.speed) == pytest.approx((np.pi / 2, 6 * 1852 / 3600), rel=0.02)


@pytest.mark.parametrize("stamp", STAMPS)
@pytest.mark.parametrize("is_joined", [False, True])
def test_every_loggers_stamp_gives_the_gps_clocks_times(tmp_path, stamp, is_joined):
    text = stamped_as(STAMPS[stamp])
    if is_joined:
        text.sort(key=lambda line: "$P" not in line)
    assert_is_the_voyage(read(tmp_path, text))


def test_stamps_that_do_not_keep_step_with_gps_are_refused(tmp_path):
    with pytest.raises(InputError, match="keep step with the GPS"):
        read(tmp_path, stamped_as(lambda t: f"{round(5 * t)} "))


def test_milliseconds_with_no_gps_are_asked_about(tmp_path):
    text = [line for line in stamped_as(lambda t: f"{round(1000 * t) + 10**7} ") if "PSXN" in line]
    with pytest.raises(InputError, match='time = "ms"'):
        read(tmp_path, text)
    np.testing.assert_allclose(read(tmp_path, text, units={"time": "ms"}).ts, TS, atol=1e-6)


def test_a_joined_gps_file_with_no_stamps_needs_the_attitudes_own_clock(tmp_path):
    assert_is_the_voyage(read(tmp_path, sorted(lines("PASHR"), key=lambda x: "$P" in x)))
    with pytest.raises(InputError, match="time stamps"):
        read(tmp_path, sorted(lines(), key=lambda x: "$P" in x))


def test_a_constant_prdid_heading_gives_way_to_the_compass(tmp_path):
    text = [sentence(x[1:-3] + "0.0") if "PRDID" in x else x for x in lines("PRDID")]
    assert_is_the_voyage(read(tmp_path, text))


def test_pashr_hpr_has_its_pitch_before_its_roll(tmp_path):
    rows = zip(TS, ROLL, PITCH, strict=True)
    text = [
        f"PASHR,HPR,{clock(t)},90.0,{pitch},{roll},0.002,0.01,0,2,Y,1.2" for t, roll, pitch in rows
    ]
    np.testing.assert_allclose(
        read(tmp_path, map(sentence, text)).values, MOTION[:, 1:], atol=1e-12
    )


def test_two_sensors_are_told_apart_by_name_or_else_refused(tmp_path):
    rows = zip(ROLL + 1.5, PITCH - 1, HEAVE, strict=True)
    second = iter(sentence(f"PSXN,23,{roll:.2f},{pitch:.2f},90.0,{z}") for roll, pitch, z in rows)
    text = []
    for line in lines(stamped=True):
        text += [
            "bridge " + line,
            *([f"aft {line.split()[0]} {next(second)}"] if "PSXN" in line else []),
        ]
    log = read(tmp_path, text)
    np.testing.assert_allclose(log.values, MOTION, atol=1e-12)
    assert "300 of a second source (aft)" in log.notices[0].message
    with pytest.raises(InputError, match="two sensors"):
        read(tmp_path, [line.partition(" ")[2] for line in text])
