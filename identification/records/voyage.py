"""A record's track, from its own columns."""

import numpy as np
import scipy

from diffsea import Track
from diffsea.files import Table, track_through
from identification.case import TRACK_COLUMNS, RecordOptions

_FEW = 64
_KINDS: dict[str, str] = dict(
    zip(TRACK_COLUMNS, ("length", "length", "angle", "speed"), strict=True)
)


def track_of(
    table: Table, ts: np.ndarray, options: RecordOptions, given: Track | None
) -> Track | None:
    """The columns that the record names, else the given track, else the columns that it has.

    With no position, the track is reckoned from the heading and speed.
    """
    columns = options.columns
    if given and not columns.keys() & set(TRACK_COLUMNS):
        return given
    headers = {n: table.require(columns[n]) if n in columns else table.find(n) for n in _KINDS}

    def read(name: str) -> np.ndarray:
        return table.values(headers[name] or table.require(name), _KINDS[name], unit(name))

    def unit(name: str) -> str | None:
        return options.units.get(name)

    if headers["north"] or headers["east"]:
        return _through(np.array([ts, read("north"), read("east"), read("heading")]), options)
    if not (headers["heading"] or headers["speed"]):
        return None
    known = headers["heading"] or options.kind.has_directions
    heading = read("heading") if known else 0 * ts
    samples = np.array([ts, heading, read("speed") if headers["speed"] else 0 * ts])
    ts, heading, speed = samples[:, ~np.isnan(samples).any(axis=0)]
    if len(ts) < 2:
        return None
    place = speed[0] * np.exp(1j * heading[0]) * ts[0]
    place += scipy.integrate.cumulative_trapezoid(speed * np.exp(1j * heading), ts, initial=0)
    return _through(np.array([ts, place.real, place.imag, heading]), options)


def _through(samples: np.ndarray, options: RecordOptions) -> Track:
    """A spectrum needs only the run of the track. That is kept at one of a few numbers of times,
    since each number compiles anew."""
    ts, north, east, heading = samples = samples[:, ~np.isnan(samples).any(axis=0)]
    if options.kind.needs_samples or len(ts) <= _FEW:
        return track_through(*samples)
    even = np.linspace(ts[0], ts[-1], 2 ** (len(ts).bit_length() - 1))
    return track_through(even, *(np.interp(even, ts, x) for x in (north, east, np.unwrap(heading))))
