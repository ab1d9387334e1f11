"""Signal K deltas: one to a line, as a server sends or logs them, or all in one JSON array.

The specification has SI units, roll positive to starboard and pitch positive bow up. It gives heave
no sign.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from diffsea import InputError
from diffsea.base import first_bytes, limits, read_text
from diffsea.files import shared_out
from identification.records.formats.contents import Contents, Request, unsigned_heave
from identification.summary import Notice

# Each column's paths, the best first.
_PATHS = {
    "roll [rad]": ("navigation.attitude.roll",),
    "pitch [rad]": ("navigation.attitude.pitch",),
    "heave [m]": ("environment.heave",),
    "heading [rad]": (
        *("navigation.headingTrue", "navigation.headingMagnetic", "navigation.attitude.yaw"),
    ),
    "speed [m/s]": ("navigation.speedThroughWater", "navigation.speedOverGround"),
}
_WANTED = {path for paths in _PATHS.values() for path in paths}
_ROLL = _PATHS["roll [rad]"][0]
# A value that comes out of turn by up to this many seconds was only held up on the way.
_LATE = 5.0


def _deltas(text: str, counts: Counter[str]) -> Iterator[tuple[int, Any]]:
    """Each with its line; or in an array, its place."""
    if re.match(r"\s*\[\s*\{", text):
        try:
            yield from enumerate(json.loads(text), 1)
        except (ValueError, RecursionError) as error:
            raise InputError(f"this is not valid JSON: {error}. Mend it.") from None
        return
    for number, line in enumerate(text.split("\n"), 1):
        if "{" in line:
            try:
                # A server's own log has the time and the source in front.
                yield number, json.loads(line[line.index("{") :].rstrip(", \t"))
            except (ValueError, RecursionError):
                counts["malformed"] += 1


def _values(update: dict) -> Iterator[tuple[str, float]]:
    for entry in update.get("values", ()):
        path, value = entry["path"], entry["value"]
        parts = value.items() if isinstance(value, dict) else [("", value)]
        for part, number in parts:
            name = f"{path}.{part}" if part else path
            if name in _WANTED and type(number) in (int, float) and abs(number) < 1e6:
                yield name, number


def _series(text: str, counts: Counter[str]) -> dict[tuple[str, str, str], list]:
    """The line, stamp and value of each sample, by vessel, path and source."""
    found = defaultdict(list)
    for number, delta in _deltas(text, counts):
        try:
            for update in delta.get("updates", ()):
                source = update.get("$source") or str(update.get("source", {}).get("label"))
                source = f"{source} {update.get('source', {}).get('src', '')}"
                for path, value in _values(update):
                    key = str(delta.get("context", "vessels.self")), path, source
                    found[key].append((number, str(update["timestamp"]), value))
            counts["deltas"] += 1
        except (AttributeError, KeyError, TypeError):
            counts["malformed"] += 1
    return found


def _timed(rows: list) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lines, seconds since 1970 and values, in order of time."""
    lines, stamps, values = zip(*rows, strict=True)
    times = pd.to_datetime(pd.Series(stamps), format="ISO8601", utc=True, errors="coerce")
    ts = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    lines, ts, values = np.array([lines, ts, values])[:, ~np.isnan(ts)]
    if (is_back := np.maximum.accumulate(ts) - ts > _LATE).any():
        raise InputError(f"line {lines[is_back][0]:.0f}: time runs backwards. Split the log.")
    order = np.argsort(ts, kind="stable")
    is_new = np.append(True, (np.diff(ts[order]) != 0) | (np.diff(values[order]) != 0))
    kept = order[is_new[: len(order)]]
    return lines[kept].astype(int), ts[kept], values[kept]


def _at(ts: np.ndarray, header: str, own: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A series at the roll's times. The track is bridged over its gaps, and a motion is not."""
    if header.startswith(("heading", "speed")):
        return np.interp(ts, own, np.unwrap(values) if header.startswith("heading") else values)
    after = np.clip(np.searchsorted(own, ts), 1, len(own) - 1)
    nearest = np.minimum(np.abs(own[after] - ts), np.abs(own[after - 1] - ts))
    return np.where(nearest <= np.median(np.diff(own)), np.interp(ts, own, values), np.nan)


def read(path: Path, request: Request) -> Contents | None:
    """Of the vessel that has the most attitudes. Each path is taken from its busiest source."""
    if not re.search(rb'"updates"\s*:\s*\[', first_bytes(path)):
        return None
    counts: Counter[str] = Counter()
    series = _series(read_text(path, limits.TABLE_BYTES), counts)
    keys = sorted(series, key=lambda key: -len(series[key]))
    vessel = next((context for context, name, _ in keys if name == _ROLL), None)
    found = {}
    for header, names in _PATHS.items():
        key = next((k for name in names for k in keys if k[:2] == (vessel, name)), None)
        if key and len((timed := _timed(series[key]))[0]) > 1:
            found[header] = timed
    if "roll [rad]" not in found:
        raise InputError(
            "the deltas have no navigation.attitude with a roll and a timestamp, and so no motion."
        )
    is_unsigned = "heave" not in request.options.signs and found.pop("heave [m]", None)
    lines, stamps, _ = found["roll [rad]"]
    ts = shared_out(stamps - stamps[0])
    columns = {"time [s]": ts}
    for header, (_, own, values) in found.items():
        columns[header] = _at(ts, header, shared_out(own - stamps[0]), values)

    cause = f"In {request.name}, {counts['malformed']:,} malformed deltas are left out."
    return replace(
        Contents.of(columns, lines, request),
        notices=[Notice(code="log_quality", cause=cause)] if counts["malformed"] else [],
        counts=dict(+counts),
        epoch=float(stamps[0]),
        is_utc=True,
        heave_notice=unsigned_heave(request.name, "Signal K") if is_unsigned else None,
    )
