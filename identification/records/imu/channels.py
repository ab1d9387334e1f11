"""A recording's channels in the hull's axes, rest by rest: it may be moved in between."""

from dataclasses import replace

import numpy as np
import pandas as pd

from diffsea import InputError
from diffsea.base import GRAVITY, HORIZONTAL_MODES, ROTATIONS, StillRecordError
from diffsea.waves import StraightTrack
from identification.records.faults import runs
from identification.records.formats.contents import Contents, Request
from identification.records.imu import handling, levelling
from identification.records.imu.streams import Recording
from identification.summary import Notice

# The steps in s of a decay, which may be a model's, and of a log.
_DECAY_STEP, _LOG_STEP = 0.05, 0.1
_LEAST_ROWS = 20
# In rad: how steeply the named axis may point; and how far down may be from where the gyroscopes
# have carried it, for the bow to be where they have carried that.
_STEEPEST, _LOST = np.radians(65), np.radians(25)
# A sensor that has turned by less than this in rad was only touched.
_UNMOVED = np.radians(4)
_AXES = [f"{mode}_acceleration [m/s2]" for mode in ("surge", "sway", "heave")]
_AXES += [f"{mode}_rate [rad/s]" for mode in ROTATIONS]
Columns = dict[str, np.ndarray]


def _bridged(values: np.ndarray) -> np.ndarray:
    return pd.DataFrame(values).interpolate(limit_direction="both").to_numpy()


def _check_gravity(force: np.ndarray) -> None:
    size = float(np.median(np.linalg.norm(force, axis=1)))
    if not 0.7 < size / GRAVITY < 1.3:
        raise InputError(
            f"the accelerometer reads {size:.3g} m/s², where gravity alone gives 9.81. Record the "
            "acceleration with gravity in it, and check its unit."
        )


def _roll_test(rates: np.ndarray, force: np.ndarray | None, rests: list[slice]) -> Columns:
    roll_rate = np.zeros(len(rates))
    for rest in rests:
        down = None if force is None else levelling.down_of(force[rest])
        roll_rate[rest] = rates[rest] @ levelling.roll_axis(rates[rest], down)
    return {"roll_rate [rad/s]": roll_rate}


def _bows(
    rates: np.ndarray, force: np.ndarray, rests: list[slice], forward: np.ndarray, step: float
) -> list[np.ndarray | None]:
    """Where the bow lies in each rest, if that is known. `forward` is of the longest."""
    downs = [levelling.down_of(force[rest]) for rest in rests]
    longest = max(range(len(rests)), key=lambda i: rests[i].stop - rests[i].start)
    if abs(forward @ downs[longest]) > np.sin(_STEEPEST):
        raise InputError(
            "forward_axis points up or down, as the sensor lies. Name the axis that points to the "
            'bow: for a phone on its back with its top forward, that is "+y".'
        )
    rates = rates - np.median(rates[rests[longest]], axis=0)
    bows: list[np.ndarray | None] = [None] * len(rests)
    bows[longest] = forward
    for i in [*range(longest + 1, len(rests)), *range(longest - 1, -1, -1)]:
        known = i - 1 if i > longest else i + 1
        first, last = sorted((known, i))
        turn = levelling.turn_through(rates[rests[first].stop : rests[last].start], step)
        carry = (turn.inv() if i > longest else turn).apply
        if (bow := bows[known]) is not None and carry(downs[known]) @ downs[i] > np.cos(_LOST):
            bows[i] = carry(bow)
    return bows


def _at_sea(
    rates: np.ndarray, force: np.ndarray, rests: list[slice], forward: np.ndarray, step: float
) -> tuple[Columns, list[int]]:
    """The channels and the heading's change, and the rows from which the sensor lies otherwise."""
    channels, yaw_rate = np.full((len(rates), 5), np.nan), np.full((len(rates), 1), np.nan)
    moved, last = [], None
    for rest, bow in zip(rests, _bows(rates, force, rests, forward, step), strict=True):
        if bow is None:
            continue
        axes = levelling.level_axes(bow, levelling.down_of(force[rest]))
        if last is not None and np.linalg.norm(axes - last, axis=0).max() > _UNMOVED:
            moved.append(rest.start)
        turning, pushed, last = rates[rest] @ axes, force[rest] @ axes, axes
        plumb = levelling.plumb_line(turning, pushed, step)
        channels[rest] = np.column_stack([levelling.linear_force(pushed, plumb), turning[:, :2]])
        yaw_rate[rest, 0] = np.sum(turning * plumb, axis=1)
    heading = levelling.turns(np.nan_to_num(yaw_rate[:, 0], nan=np.nanmedian(yaw_rate)), step)
    return dict(zip(_AXES, [*channels.T, *yaw_rate.T], strict=True)) | {"turn": heading}, moved


def _voyage(recording: Recording, ts: np.ndarray, turn: np.ndarray, request: Request) -> Columns:
    """The heading and speed: the device's own, or else the given track's with the turns it felt."""
    track, compass, log = request.track, recording.heading, recording.speed
    if not isinstance(track, StraightTrack):
        return {}
    heading, speed = float(track.heading) + turn, np.full(len(ts), float(track.speed))
    if compass and len(compass.ts):
        heading = np.interp(ts, compass.ts, np.unwrap(compass.values[:, 0]))
    # A GPS with no speed gives -1.
    if log and (is_known := log.values[:, 0] >= 0).any() and not track.speed:
        speed = np.interp(ts, log.ts[is_known], log.values[is_known, 0])
    return {"heading [rad]": heading, "speed [m/s]": speed}


def _forward(request: Request) -> np.ndarray:
    if request.options.forward_axis is None:
        raise InputError(
            "at sea, the motion does not show where the bow is. Name the sensor's axis that points "
            'roughly to it, as in forward_axis = "+y" for a phone with its top forward.'
        )
    return levelling.unit_vector(request.options.forward_axis)


def levelled(recording: Recording, request: Request) -> Contents:
    """A roll test has the roll rate. At sea it has all six axes, or in time the three of
    heave, roll and pitch: there, a horizontal mode's slow drift would rule the fit."""
    has_waves, notices = request.options.kind.has_waves, []
    ts = recording.even_times(_LOG_STEP if has_waves else _DECAY_STEP)
    step, rates = float(ts[1] - ts[0]), recording.gyroscope.smoothed(ts)
    force = recording.accelerometer and recording.accelerometer.smoothed(ts)
    is_lost = np.isnan(rates if force is None else rates + force).any(axis=1)
    if is_lost.all():
        raise InputError("its two sensors have no time in common. Check their clocks.")
    rates, force = _bridged(rates), None if force is None else _bridged(force)
    if force is not None:
        _check_gravity(force)
    is_handled = handling.handled(rates, force, step)
    pauses = np.searchsorted(ts, recording.pauses[recording.pauses < ts[-_LEAST_ROWS:][0]])
    is_handled[pauses] = True
    rests = [slice(a, b) for a, b in zip(*runs(~is_handled), strict=True) if b - a >= _LEAST_ROWS]
    if not rests:
        raise StillRecordError(
            "the sensor never lies still on the hull. Wedge it, and keep hands off."
        )

    if not has_waves:
        columns, moved = _roll_test(rates, force, rests), [rest.start for rest in rests[1:]]
    elif force is None:
        columns, moved = {"roll_rate [rad/s]": rates @ _forward(request)}, []
        cause = (
            f"{request.name} has no accelerometer with gravity, so only its roll is used, about "
            "forward_axis as it lies."
        )
        notices.append(Notice(code="no_accelerometer", cause=cause))
    else:
        columns, moved = _at_sea(rates, force, rests, _forward(request), step)
    if request.options.kind.needs_samples:
        columns = {n: x for n, x in columns.items() if not n.startswith(HORIZONTAL_MODES)}
    turn = columns.pop("turn", 0 * ts)
    columns = {header: np.where(is_lost | is_handled, np.nan, x) for header, x in columns.items()}
    voyage = _voyage(recording, ts, turn, request) if has_waves else {}

    # The table's own heading and speed come before the given track, which they hold.
    named = {header.split()[0]: header for header in voyage}
    options = request.options.model_copy(update={"columns": named, "units": {}})
    nearest = np.searchsorted(recording.gyroscope.ts, ts).clip(max=len(recording.gyroscope.ts) - 1)
    lines = recording.gyroscope.lines[nearest]
    return replace(
        Contents.of({"time [s]": ts} | columns | voyage, lines, request),
        options=options,
        notices=notices,
        handled=is_handled,
        breaks=tuple(ts[np.union1d(moved, pauses).astype(int)].tolist()),
    )
