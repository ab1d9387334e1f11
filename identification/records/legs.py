"""The stretches of a log in which the vessel held her heading and speed."""

import numpy as np

from diffsea import Track
from diffsea.base import GRAVITY
from diffsea.waves import poses_at

# A leg holds its heading to this in rad. It holds its speed to this share or Froude number.
_TURN, _SPEED_SHARE, _FROUDE = np.radians(10), 0.1, 0.015
# In roll periods: the span of the means that leave out the yawing in waves, and the shortest leg.
_BLOCK, _SHORTEST = 4, 25
# A departure ends a leg if it lasts for most of so many blocks, or is so many times the tolerance.
_LASTING, _SHARP = 7, 2.5


def _blocks(track: Track, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean heading and speed between each two times."""
    samples = 17
    ts = np.linspace(edges[0], edges[-1], samples * (len(edges) - 1) + 1)
    north, east, heading = poses_at(track, ts).T
    headings = np.unwrap(heading)[:-1].reshape(-1, samples).mean(axis=1)
    runs = np.diff((north + 1j * east)[::samples]) * np.exp(-1j * headings)
    return headings, runs.real / np.diff(edges)


def _starts(
    headings: np.ndarray, speeds: np.ndarray, least_speed: float, slack: float
) -> list[int]:
    """The first block of each run that keeps near its own mean."""
    states, starts, total = np.column_stack([headings, speeds]), [0], np.zeros(2)
    for i, state in enumerate(states):
        mean = total / (i - starts[-1]) if i else state
        tolerance = slack * np.array([_TURN, max(_SPEED_SHARE * abs(mean[1]), least_speed)])
        now = np.abs(state - mean) / tolerance
        has_left = now.max() > _SHARP
        if now.max() > 1 and not has_left:
            later = np.abs(np.median(states[i : i + _LASTING], axis=0) - mean) / tolerance
            has_left = later.max() > 1
        if has_left:
            starts.append(i)
        total = state if has_left else total + state
    return starts


def find_legs(
    track: Track, window: tuple[float, float], period: float, length: float
) -> list[tuple[float, float]]:
    """The start and end in s of each, for a vessel of about this roll period and length.

    A track that is mostly turns has none. A helmsman who wanders is allowed twice the tolerance.
    """
    count = int((window[1] - window[0]) / (_BLOCK * period))
    if count < 2:
        return [window]
    edges = np.linspace(*window, count + 1)
    headings, speeds = _blocks(track, edges)
    for slack in (1, 2):
        starts = _starts(headings, speeds, _FROUDE * np.sqrt(GRAVITY * length), slack)
        if len(starts) == 1:
            return [window]
        # The block in which a leg starts may hold the end of the turn.
        spans = [(a + (a > 0), b) for a, b in zip(starts, [*starts[1:], count], strict=True)]
        spans = [(a, b) for a, b in spans if (b - a) * _BLOCK >= _SHORTEST]
        if 2 * sum(b - a for a, b in spans) >= count:
            return [(float(edges[a]), float(edges[b])) for a, b in spans]
    return []
