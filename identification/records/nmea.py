"""A ship's NMEA 0183 log as a table. `docs/records.md` gives each sentence's signs and flags."""

import re
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pynmea2

from diffsea import InputError, limits
from diffsea.files import cells
from diffsea.files.table import Table

_SENTENCE = re.compile(
    r"\$(PSXN,2[03]|PASHR(?=,\d)|PRDID|[A-Z]{2}(GGA|RMC|VTG|HDT|ZDA)),[^$*\r\n]*(\*\w\w)?"
)
_STAMP = re.compile(
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T,;]+)?\d\d?:\d\d:\d\d([.,]\d+)?Z?|^\d+\.?\d*"
)
_ATTITUDES = ("PSXN,23", "PASHR", "PRDID")
_PSXN_FLAGS = ("position", "heave", "heading", "roll and pitch")
_KNOT = 1852 / 3600
_WGS84_RADIUS, _WGS84_ECCENTRICITY_SQUARED = 6378137.0, 6.69437999e-3


@dataclass(frozen=True)
class Log:
    """The table, at the attitude sentence's times, and counts of what the log held."""

    table: Table
    sentence: str
    counts: dict[str, int]


def is_log(path: Path) -> bool:
    """Whether the file starts like an NMEA log."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(rb"\$(P[A-Z]{3,6}|[A-Z]{5}),", file.read(2000)))


def _number(field: Any) -> float:
    return np.nan if field in ("", None) else float(field)


class _Reader:
    """Gathers rows of numbers by kind. Each row starts with its line number."""

    def __init__(self) -> None:
        self.rows: dict[str, array] = defaultdict(lambda: array("d"))
        self.prefixes: dict[str, list[str]] = defaultdict(list)
        self.counts: Counter[str] = Counter()
        self.invalid = dict.fromkeys(_PSXN_FLAGS, False)

    def read(self, number: int, line: str) -> None:
        if not (match := _SENTENCE.search(line)):
            return
        kind = match[2] or match[1]
        self.counts["sentences"] += 1
        attitude = [np.nan] * 5
        try:
            # Without its checksum, a sentence that usually has one may have been cut short.
            is_cut = not match[3] and self.counts[f"${kind}"] > 0
            sentence = pynmea2.parse(match[0], check=is_cut)
            attitude = self._take(kind, number, sentence) or attitude
            self.counts[f"${kind}"] += bool(match[3])
        except pynmea2.ChecksumError:
            self.counts["bad checksum"] += 1
        except (ValueError, IndexError, AttributeError, TypeError):
            self.counts["malformed"] += 1
        if kind in _ATTITUDES:
            # A lost sentence keeps its place, since its neighbours may be timed by counting.
            self.rows[kind].extend([number, *attitude])
            stamp = _STAMP.search(line, 0, match.start())
            self.prefixes[kind].append(stamp[0] if stamp else "")

    def _take(self, kind: str, number: int, sentence: Any) -> list[float] | None:
        """Store what a sentence says, or return its clock, heave, roll, pitch and heading."""
        data, invalid = sentence.data, self.invalid
        if kind == "PSXN,20":
            for name, flag in zip(_PSXN_FLAGS, map(int, data[2:6]), strict=True):
                invalid[name] = flag == 2
                self.counts[f"{name} {'invalid' if flag == 2 else 'reduced'}"] += flag > 0
        elif kind == "PSXN,23":
            roll, pitch, heading, heave = map(_number, data[2:6])
            flags = ("heave", "roll and pitch", "roll and pitch", "heading")
            values = zip(flags, (heave, roll, pitch, heading), strict=True)
            return [np.nan, *(np.nan if invalid[flag] else value for flag, value in values)]
        elif kind == "PASHR":
            self.counts["IMU status 0"] += data[11:] == ["0"]
            return [_seconds(data[1]), *(_number(data[i]) for i in (6, 4, 5, 2))]
        elif kind == "PRDID":
            return [np.nan, np.nan, *(_number([*data, ""][i]) for i in (2, 1, 3))]
        elif kind == "HDT":
            self._store("heading", number, _number(data[0]), unless=invalid["heading"])
        elif kind == "VTG":
            speed = _KNOT * _number(data[4])
            self._store("velocity", number, _number(data[0]), speed, unless=data[8:] == ["N"])
        else:
            self._store("clock", number, _seconds(data[0]))
            if kind != "ZDA":
                is_void = data[5] == "0" if kind == "GGA" else data[1] == "V"
                self.counts["no fix"] += is_void
                lost = is_void or invalid["position"] or not sentence.lat
                self._store(kind, number, sentence.latitude, sentence.longitude, unless=lost)
        return None

    def _store(self, kind: str, *row: float, unless: bool = False) -> None:
        if not unless and sum(row) == sum(row):
            self.rows[kind].extend(row)

    def columns(self, kind: str, width: int) -> np.ndarray:
        return np.frombuffer(self.rows[kind]).reshape(-1, width).T


def _seconds(hhmmss: str) -> float:
    return 3600 * int(hhmmss[:2]) + 60 * int(hhmmss[2:4]) + float(hhmmss[4:]) if hhmmss else np.nan


def _shared_out(ticks: np.ndarray) -> np.ndarray:
    """Times for samples of which several in a row bear the same tick of a slower clock."""
    first = np.flatnonzero(np.diff(ticks, prepend=-np.inf))
    counts, spans = np.diff(first, append=len(ticks)), np.diff(ticks[first], append=np.inf)
    if len(first) < 3 or counts.max() == 1:
        return ticks
    is_usual = spans <= 1.5 * np.median(spans)
    step = spans[is_usual].sum() / counts[is_usual].sum()
    steps = np.where(spans > step * (counts + 1.5), step, spans / counts)
    starts = ticks[first]
    starts[0] += max(spans[0] - steps[0] * counts[0], 0) * is_usual[0]
    return np.repeat(starts - first * steps, counts) + np.arange(len(ticks)) * np.repeat(
        steps, counts
    )


def _times(reader: _Reader, kind: str, lines: np.ndarray, own: np.ndarray) -> np.ndarray:
    """By the sentence's own clock, else the logger's, else the last position's."""
    stamps = pd.Series(reader.prefixes[kind], index=lines.astype(int))
    if np.isnan(own).mean() < 0.5:
        ts = own.copy()
    elif (stamps != "").mean() > 0.5:
        stamps = stamps.str.replace(r"[,;]+(?=\d\d?:)", " ", regex=True)
        ts = (
            cells.elapsed_seconds(stamps)
            if cells.has_time_stamps(stamps)
            else cells.numbers(stamps)
        )
        ts = ts.copy()
    else:
        at, clock = reader.columns("clock", 2)
        if not len(at):
            raise InputError(
                f"${kind} has no time of its own, and the log has neither time stamps nor GGA, RMC "
                "or ZDA. Log it with time stamps."
            )
        ts = np.append(np.nan, clock)[np.searchsorted(at, lines)]
    timed = np.flatnonzero(~np.isnan(ts))
    midnights = np.cumsum(np.diff(ts[timed], prepend=-np.inf) < -23 * 3600)
    ticks = ts[timed] + 86400 * midnights
    if len(ticks) < 2:
        raise InputError("the log holds fewer than two timed attitude sentences.")
    if (back := np.maximum.accumulate(ticks) - ticks).max() > 5:
        raise InputError(
            f"line {lines[timed[np.argmax(back > 5)]]:.0f}: time runs backwards. Split the log."
        )
    ts[timed] = _shared_out(np.maximum.accumulate(ticks)) - ticks[0]
    return ts


def _positions(reader: _Reader, lines: np.ndarray, ts: np.ndarray) -> np.ndarray | None:
    """North + i east in m at the attitude sentences, from the fixes or else the velocities."""
    at, latitude, longitude = max((reader.columns(k, 3) for k in ("GGA", "RMC")), key=np.size)
    if len(at) > 1:
        latitude, longitude = np.radians(latitude), np.unwrap(np.radians(longitude))
        squash = 1 - _WGS84_ECCENTRICITY_SQUARED * np.sin(latitude[1:]) ** 2
        north = np.diff(latitude) * (1 - _WGS84_ECCENTRICITY_SQUARED) / squash
        legs = (
            _WGS84_RADIUS / squash**0.5 * (north + 1j * np.diff(longitude) * np.cos(latitude[1:]))
        )
        return np.interp(ts, np.interp(at, lines, ts), np.append(0, np.cumsum(legs)))
    at, course, speed = reader.columns("velocity", 3)
    if not len(at):
        return None
    velocity = np.interp(lines, at, speed * np.exp(1j * np.radians(course)))
    return np.cumsum(velocity * np.diff(ts, prepend=ts[0]))


def read_log(path: Path, with_doubtful_heave: bool) -> Log:
    """The log's motions and track. `$PASHR`'s heave has no agreed sign, and is read on request."""
    limits.refuse_past(limits.TABLE_BYTES, path.stat().st_size, "bytes", "Split the log.")
    reader = _Reader()
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            reader.read(number, line[:1000])
    most = max(len(reader.rows[kind]) for kind in _ATTITUDES)
    if not most:
        raise InputError("the log has no $PSXN,23, $PASHR or $PRDID sentence, and so no motion.")
    kind = next(kind for kind in _ATTITUDES if 2 * len(reader.rows[kind]) >= most)
    rows = reader.columns(kind, 6)
    ts = _times(reader, kind, rows[0], rows[1])
    lines, _, heave, roll, pitch, heading = rows[:, ~np.isnan(ts)]
    ts = ts[~np.isnan(ts)]

    columns = {"time [s]": ts, "roll [deg]": roll, "pitch [deg]": pitch}
    if kind == "PSXN,23" or (with_doubtful_heave and not np.isnan(heave).all()):
        columns["heave [m]"] = heave
    at, compass = reader.columns("heading", 2)
    if np.count_nonzero(~np.isnan(heading)) >= len(at):
        at, compass = lines[~np.isnan(heading)], heading[~np.isnan(heading)]
    place = _positions(reader, lines, ts)
    if len(at):
        columns["heading [deg]"] = np.interp(lines, at, np.unwrap(compass, period=360))
    elif place is not None:
        # With no compass, the course over ten seconds stands for the heading.
        ahead = np.interp(ts + 5, ts, place) - np.interp(ts - 5, ts, place)
        columns["heading [deg]"] = np.angle(ahead, deg=True)
    if place is not None:
        columns |= {"north [m]": np.real(place), "east [m]": np.imag(place)}
    counts = {name: n for name, n in reader.counts.items() if n and not name.startswith("$")}
    return Log(Table(pd.DataFrame(columns, index=lines.astype(int))), kind, counts)
