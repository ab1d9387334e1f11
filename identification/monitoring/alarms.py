"""Signs of a loss of GM. The worst of it takes the resonance out of the waves, and leaves no GM to
read. A calm or a head sea does so too, and is no alarm: the roll that is left must show that the
resonance is no longer where it was."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from identification.monitoring.history import Window

LOW, SILENT = "below_least_gm", "log_silent"
ALARM_WORDS = {
    LOW: "GM is below the least GM",
    "roll_faded": "the roll has faded and lost its resonance",
    "resonance_lost": "the roll has lost its resonance",
    "list": "the hull has taken a list",
    SILENT: "the log has stopped",
}
# A window is compared with the middle of this many of the last that gave a GM.
_RECENT = 5
# The log likelihood ratio for a lower GM that raises the alarm.
_RAISED = 9.0
# Wind and the trim of the load may heel a hull by this many rad.
_USUAL_HEEL = np.radians(5)
Evidence = Callable[[Window, Window], float]
"""As `Watch.evidence`, of one log."""


def _has_listed(window: Window, read: Sequence[Window]) -> bool:
    """A fresh GM that has not fallen explains a list as a shift of weight or wind."""
    if window.status == "heeled":
        return True
    if not (window.motion and (heels := [x.motion[0] for x in read if x.motion])):
        return False
    gms = [x.gmt.value for x in read if x.gmt]
    has_held = window.gmt and window.gmt.value > 0.9 * np.median(gms)
    return abs(window.motion[0] - np.median(heels)) > _USUAL_HEEL and not has_held


def sign_of(window: Window, earlier: Sequence[Window], evidence: Evidence) -> str:
    """The alarm that its motion raises, if any."""
    read = [x for x in earlier if x.gmt and x.alarm != "list"][-_RECENT:]
    if _has_listed(window, read):
        return "list"
    if window.gmt or not read:
        return ""
    # Only a reading ends an alarm of GM.
    is_raised = earlier[-1].alarm not in ("", "list") or read[-1].alarm == LOW
    if not (is_raised or (window.motion and evidence(window, read[-1]) > _RAISED)):
        return ""
    usual, now = read[-1].motion, window.motion
    has_faded = usual and now and now[1] / usual[1] < np.nan_to_num(now[2] / usual[2], nan=1) / 2
    return "roll_faded" if has_faded else "resonance_lost"


def against_limit(window: Window, least_gm: float | None) -> Window:
    """With the alarm that this limit gives it. With none, the limit is zero."""
    if window.gmt and window.gmt.value < (least_gm or 0):
        return replace(window, alarm=LOW)
    return replace(window, alarm="") if window.alarm == LOW else window


def with_alarm(
    window: Window, earlier: Sequence[Window], evidence: Evidence, least_gm: float | None
) -> Window:
    """After these, which have theirs."""
    return against_limit(replace(window, alarm=sign_of(window, earlier, evidence)), least_gm)
