"""What happened earlier in a log, in plain words: its alarms, and the falls of GM."""

from itertools import groupby

import numpy as np
import pandas as pd
from scipy import ndimage

from identification.monitoring.alarms import ALARM_WORDS, LOW
from identification.monitoring.history import History

# A smaller fall than this share is within what a change of heading does to a real hull's reading.
_NOTABLE = 0.05
# A fall in a reading's last so many seconds may not show until the next.
_UNSEEN = 300.0
_MOST_LINES = 8


def wall_clock(time: float) -> str:
    """Of a time in s since 1970."""
    return pd.Timestamp(time, unit="s").strftime("%d %b %H:%M UTC")


def alarm_runs(result: History) -> list[range]:
    """The numbers of the windows in each unbroken run of alarms."""
    runs = groupby(range(len(result.windows)), lambda i: bool(result.windows[i].alarm))
    return [range((own := list(run))[0], own[-1] + 1) for is_raised, run in runs if is_raised]


def past_alarms(result: History) -> list[str]:
    """A line for each that has ended, the newest first."""
    windows, lines = result.windows, []
    for run in (x for x in alarm_runs(result) if x.stop < len(windows)):
        start, end = (result.clock(windows[i].end) for i in (run.start, run.stop))
        gms = [x.gmt.value for x in windows[run.start : run.stop] if x.gmt and x.alarm == LOW]
        cause = ALARM_WORDS[windows[run.start].alarm].replace(" has ", " had ")
        cause = f"GM was below the least GM, down to {min(gms):.2g} m" if gms else cause
        lines.append(f"Alarm from {start} to {end}{result.zone}: {cause}.")
    for start, end in result.live.silences if result.live else ():
        if end:
            lines.append(
                f"Alarm from {wall_clock(start)} to {wall_clock(end)}: the log had stopped."
            )
    older = len(lines) - _MOST_LINES
    return lines[::-1][:_MOST_LINES] + [f"There were {older} alarms before those."] * (older > 0)


def trend(result: History) -> tuple[bool, str | None]:
    """Whether GM stands below a level that it has had; and words for that, or for a dip.

    A level is the middle of three readings, or the first reading.
    """
    readings = [x for x in result.windows if x.gmt]
    if len(readings) < 2:
        return False, None
    gms = np.array([x.gmt.value for x in readings if x.gmt])
    errors = np.nan_to_num([x.scatter for x in readings], nan=np.inf)
    errors = np.fmin(errors, 4 * np.array([x.period_error for x in readings]) * np.abs(gms).max())
    levels = ndimage.median_filter(gms, 3, mode="nearest")
    peaks = [int(np.argmax((levels - 2 * errors)[: max(i, 1)])) for i in range(len(gms))]
    margins = np.maximum(3 * np.hypot(errors, errors[peaks]), _NOTABLE * np.abs(levels[peaks]))
    is_lower = levels[peaks] - gms > margins
    is_lower[0] = False
    if not is_lower.any():
        has_changed = any("changed" in x.codes or x.alarm for x in result.windows)
        return False, None if has_changed else "The readings show no fall."
    last = int(np.flatnonzero(is_lower)[-1])
    first = int(np.flatnonzero(~is_lower[:last])[-1]) + 1
    level, clock, zone = levels[peaks[last]], result.clock, result.zone
    if is_lower[-1]:
        since = (readings[first].span or (readings[first].start,))[0]
        before = readings[first - 1]
        start = clock(max(min(since, before.end) - _UNSEEN, before.start))
        between = f"between {start} and {clock(readings[first].end)}{zone}"
        return True, f"GM has fallen from {level:.3g} m, starting {between}."
    lowest, times = gms[first : last + 1].min(), (clock(readings[i].end) for i in (first, last + 1))
    return False, (
        f"GM dipped from {level:.3g} to {lowest:.3g} m between {' and '.join(times)}{zone}, and "
        "has recovered."
    )
