"""When each of a log's sentences came: by its own clock, the logger's stamp, or its neighbours."""

import numpy as np
import pandas as pd

from diffsea import InputError
from diffsea.files import cells, shared_out, units
from identification.records.nmea.sentences import Sentences

_DAY = 86400.0
# The seconds in one unit of a logger's plain number.
_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "days": _DAY}
# A logger's stamp may come this many seconds after a sentence's own time, and vary by as much.
_LATENCY = 3.0


def _past_midnight(ts: np.ndarray) -> np.ndarray:
    """Times of day, with a day added each time that they start again. NaN stays."""
    ts, timed = ts.copy(), ~np.isnan(ts)
    ts[timed] += _DAY * np.cumsum(np.diff(ts[timed], prepend=-np.inf) < -23 * 3600)
    return ts


def _as_hhmmss(numbers: np.ndarray) -> np.ndarray | None:
    """The seconds of the day, if the numbers skip from 59 to 100 as such a clock does."""
    hours, minutes, seconds = numbers // 1e4, numbers // 100 % 100, numbers % 100
    is_clock = hours.max() < 24 and minutes.max() < 60 and seconds.max() < 61
    return 3600 * hours + 60 * minutes + seconds if is_clock and np.ptp(numbers // 100) else None


def _agrees(stamps: np.ndarray, gps: np.ndarray) -> bool:
    """Whether two clocks keep step at nine in ten of the same sentences."""
    lead = _past_midnight(stamps) - gps
    return bool(np.mean(np.abs(lead - np.median(lead)) < _LATENCY + 1e-3 * np.ptp(gps)) > 0.9)


def _spaced(stamps: pd.Series) -> pd.Series:
    """With a space between each date and its time."""
    return stamps.str.replace(r"[,;]+(?=\d\d?:)", " ", regex=True)


def _stamped(sentences: Sentences, unit: str | None) -> pd.Series:
    """The logger's stamps in s, by line. A plain number has the unit that keeps step with GPS."""
    text = _spaced(pd.Series(sentences.stamps, dtype=str))
    if cells.has_time_stamps(text):
        readings = [cells.elapsed_seconds(text)]
    else:
        numbers = cells.numbers(text)
        factors = [units.factor(unit, "time")] if unit else _UNITS.values()
        readings = [
            None if unit else _as_hhmmss(numbers),
            *((numbers - numbers[0]) * x for x in factors),
        ]
        readings = [reading for reading in readings if reading is not None]
    lines, gps = sentences.columns("clock", 2)
    rows = text.index.get_indexer(pd.Index(lines.astype(int)))
    gps, rows = _past_midnight(gps)[rows >= 0], rows[rows >= 0]
    if len(rows) > 2 and np.ptp(gps) > 4 * _LATENCY:
        agreeing = [reading for reading in readings if _agrees(reading[rows], gps)]
        if not agreeing:
            raise InputError(
                f"the logger's stamps, such as '{text.iloc[0]}', do not keep step with the GPS "
                f"times, which span {np.ptp(gps):,.0f} s. Mend the stamps, or remove them."
            )
        readings = agreeing
    return pd.Series(readings[0], text.index)


class Clock:
    """`ts` are the times in s of the attitude sentences at `lines`, or NaN, from the first."""

    def __init__(
        self, sentences: Sentences, kind: str, lines: np.ndarray, own: np.ndarray, unit: str | None
    ) -> None:
        self._lines, self._own = lines, _past_midnight(own)
        self._gps_lines, gps = sentences.columns("clock", 2)
        self._gps, self._has_own = _past_midnight(gps), bool(np.isnan(own).mean() < 0.5)
        is_stamped = np.isin(lines, list(sentences.stamps)).mean() > 0.5
        self._stamps = _stamped(sentences, unit) if is_stamped and not self._has_own else None
        self._first_stamp = _spaced(pd.Series([*sentences.stamps.values(), ""][:1]))[0]
        if self._has_own:
            ts = self._own.copy()
        elif self._stamps is not None:
            ts = self._stamps_at(lines)
        else:
            ts = self._by_the_last_fix(kind)
        timed = np.flatnonzero(~np.isnan(ts))
        if len(timed) < 2:
            raise InputError("the log holds fewer than two timed attitude sentences.")
        ticks = ts[timed]
        if (back := np.maximum.accumulate(ticks) - ticks).max() > 5:
            line = lines[timed[np.argmax(back > 5)]]
            raise InputError(f"line {line:.0f}: time runs backwards. Split the log.")
        self._first = ticks[0]
        ts[timed] = shared_out(np.maximum.accumulate(ticks) - ticks[0])
        self.ts, self._timed = ts, timed
        if (step := np.median(np.diff(ts[timed]))) >= 5 and self._stamps is not None:
            raise InputError(
                f"by the logger's stamps, the attitude comes every {step:,.0f} s, which shows no "
                'motion. If they are milliseconds, set units = { time = "ms" }.'
            )

    @property
    def epoch(self) -> float | None:
        """The time of day in s at which `ts` is zero: by the GPS, or else the logger's stamps."""
        if self._stamps is None:
            return float(self._first)
        if len(self._gps):
            return float(np.median(self._gps - self.at(self._gps_lines)))
        if not cells.has_time_stamps(text := pd.Series([self._first_stamp])):
            return None
        stamp = cells.first_stamp(text)
        since = stamp if isinstance(stamp, pd.Timedelta) else stamp - stamp.normalize()
        return since.total_seconds() + float(self._first)

    @property
    def is_utc(self) -> bool:
        """Whether that is. The sentences' own times are."""
        has_own = self._stamps is None or len(self._gps)
        return bool(has_own) or cells.has_zone(pd.Series([self._first_stamp]))

    def _stamps_at(self, lines: np.ndarray) -> np.ndarray:
        assert self._stamps is not None
        return _past_midnight(self._stamps.reindex(lines.astype(int)).to_numpy())

    def _by_the_last_fix(self, kind: str) -> np.ndarray:
        before = np.searchsorted(self._gps_lines, self._lines)
        if len(np.unique(before)) < 3:
            raise InputError(
                f"${kind} has no time of its own, and the log has neither time stamps nor GGA, RMC "
                "or ZDA among those sentences. Log it with time stamps."
            )
        return np.append(np.nan, self._gps)[before]

    def at(self, lines: np.ndarray) -> np.ndarray:
        """The times of other sentences. Those of a file that was joined on have no neighbours to
        go by, and take their stamps, or the GPS time."""
        by_line = np.interp(lines, self._lines[self._timed], self.ts[self._timed])
        if self._stamps is not None and len(lines):
            apart = self._stamps_at(lines) - self._first
        elif self._has_own and len(lines) and len(self._gps):
            apart = np.interp(lines, self._gps_lines, self._gps) - self._first
        else:
            return by_line
        if np.isnan(apart).all():
            return by_line
        apart = pd.Series(apart).ffill().bfill().to_numpy()
        # Times of day may differ by whole days.
        apart = apart - _DAY * np.rint(apart[0] / _DAY) * (np.ptp(self.ts[self._timed]) < _DAY / 2)
        lead = apart - by_line
        return by_line if np.ptp(np.percentile(lead, [5, 95])) < _LATENCY else apart
