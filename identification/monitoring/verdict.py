"""How GM stands at the end of a log, in plain words. The present leads, and sets the colour."""

from typing import Literal

from identification.monitoring.alarms import ALARM_WORDS, LOW
from identification.monitoring.history import History, Window
from identification.monitoring.past import alarm_runs, trend, wall_clock
from identification.wording import inertia_clause

Level = Literal["good", "caution", "bad"]
# The age in s up to which a reading counts as the present one.
_FRESH = 300.0


def level_of(window: Window, least_gm: float | None) -> Level:
    """One window's colour. It is good only if all its interval is above the least GM."""
    if window.alarm:
        return "bad"
    interval = window.gmt and window.gmt.interval
    return "good" if interval and interval[0] >= (least_gm or 0) else "caution"


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _of_the_monitor(result: History) -> tuple[Level, str] | None:
    """If a live one has no fresh reading to give."""
    if not (live := result.live):
        return None
    if live.error:
        return "bad", f"ALARM: the monitor has stopped, and GM is not known now. {live.error}"
    if since := live.silent_since:
        return (
            "bad",
            f"ALARM: the log has stood still since {wall_clock(since)}. GM is not known now.",
        )
    if live.is_waiting:
        return "caution", "GM is not known now. The monitor has started, and waits for a window."
    return None


def _alarm(result: History) -> str | None:
    if not (now := result.windows[-1]).alarm:
        return None
    since = result.clock(result.windows[alarm_runs(result)[-1].start].end) + result.zone
    if now.alarm != LOW:
        danger = "GM may have fallen too low to be read. " * (not now.gmt)
        return f"ALARM: since {since}, {ALARM_WORDS[now.alarm]}. {danger}Check the stability now."
    least = result.options.least_gm
    limit = f"the least GM of {least:g} m" if least else "zero"
    return f"ALARM: GM is below {limit}. The alarm began at {since}."


def _reading(result: History, last: Window, is_present: bool) -> tuple[bool, str]:
    """Whether it is fresh, and its words. A turn or a gap may end a window's data early."""
    assert last.gmt and last.gmt.interval
    value = "{:.3g} m (95% interval {:.3g} to {:.3g})".format(last.gmt.value, *last.gmt.interval)
    value += f", {inertia_clause(last.gmt)},"
    until = last.span[1] if last.span and last.span[1] < last.end - 60 else last.end
    age, when = result.windows[-1].end - until, result.clock(until) + result.zone
    if not is_present:
        return False, f"The last reading was {value} at {when}."
    if last is result.windows[-1] and age < _FRESH:
        return True, f"GM is {value} in the last window, which ends at {when}."
    return (
        False,
        f"GM is not known now. The last reading is {_duration(age)} old: {value} at {when}.",
    )


def verdict(result: History) -> tuple[Level, str]:
    """Any alarm; the last reading, and how it stands to the limit; and whether GM has fallen."""
    windows, least, state = result.windows, result.options.least_gm, _of_the_monitor(result)
    readings = [window for window in windows if window.gmt]
    if not readings:
        alarm = _alarm(result) if windows else None
        return state or (
            "bad",
            alarm or "No window gives a GM. Nothing is known of it from this log.",
        )
    level, (has_fallen, course) = level_of(windows[-1], least), trend(result)
    is_fresh, reading = _reading(result, readings[-1], not state)
    limit = None
    if is_fresh and least and not windows[-1].alarm:
        limit = (
            f"It {'is above' if level == 'good' else 'may be below'} the least GM of {least:g} m."
        )
    usable = f"{len(readings)} of {len(windows)} windows are usable."
    sentences = [state and state[1], _alarm(result), reading, limit, course, usable]
    if level != "bad" and state:
        level = state[0]
    elif level == "good" and (has_fallen or not is_fresh or "model_mismatch" in windows[-1].codes):
        level = "caution"
    return level, " ".join(filter(None, sentences))
