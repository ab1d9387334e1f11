"""Qualisys Track Manager's 6DOF export, as TSV.

Each body has its position in mm, three angles, a residual, and its rotation matrix by columns. The
angles' order and signs can be set in QTM and are not in the file, so the matrix is read.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from diffsea import InputError
from diffsea.base import first_bytes, limits, read_text, suggestion
from diffsea.files import Table, parse_delimited
from identification.records.formats.contents import Contents, Request
from identification.records.imu.levelling import unit_vector
from identification.summary import Notice

_PER_BODY, _FIRST_OF_MATRIX = 16, 7
_HEADER_WITHIN = 5000


def _body(names: list[str], wanted: str | None) -> int:
    lowered = [name.lower() for name in names]
    if wanted is None and len(names) > 1:
        raise InputError(f'it has the bodies {names[:20]}. Name the hull, as in body = "...".')
    if wanted is not None and wanted.lower() not in lowered:
        raise InputError(f"it has no body '{wanted}'. {suggestion(wanted, names)}")
    return lowered.index(wanted.lower()) if wanted else 0


def _numbers(text: str) -> tuple[dict[str, list[str]], Table]:
    """The header's entries, and the rows under numbered columns: their own names are optional."""
    lines = text.split("\n", _HEADER_WITHIN)
    first = next((i for i, x in enumerate(lines[:-1]) if re.match(r"\s*-?\d", x)), None)
    if first is None:
        raise InputError("it has no frames. Export it again.")
    entries = [line.strip().split("\t") for line in lines[:first]]
    header = {key.upper(): values for key, *values in entries}
    width = max(line.count("\t") for line in lines[first:_HEADER_WITHIN]) + 1
    names = "\t".join(f"c{i}" for i in range(width))
    frame = parse_delimited("\n".join([names, *lines[first:]]), ["c0"])
    return header, Table(frame.set_axis(frame.index + first - 1))


def read(path: Path, request: Request) -> Contents | None:
    """The lab's z is taken as up, and the body's x as forward, unless `forward_axis` says not."""
    if not re.search(rb"(?im)^NO_OF_BODIES\t", first_bytes(path)):
        return None
    header, table = _numbers(read_text(path, limits.TABLE_BYTES))
    names, options = header.get("BODY_NAMES") or ["the body"], request.options
    filled = np.array([table.values(name, "length") for name in table.headers])
    # A column with nothing in it parts one body from the next.
    filled = filled[~np.isnan(filled).all(axis=1)]
    leading = len(filled) - _PER_BODY * len(names)
    if leading not in (0, 2):
        raise InputError(
            f"it has {len(filled)} columns of numbers, where each of {len(names)} bodies needs "
            f"{_PER_BODY}. Export the 6DOF data again, of the hull alone."
        )
    rate = header.get("FREQUENCY", [""])[0].replace(",", ".")
    if not (leading or (re.fullmatch(r"\d*\.?\d+", rate) and float(rate))):
        raise InputError("it has no times. In QTM, export the time data for every frame.")
    ts = filled[1] if leading else np.arange(filled.shape[1]) / float(rate)

    own = filled[leading + _PER_BODY * _body(names, options.body) :][:_PER_BODY]
    # Each of the body's axes, upwards.
    rises = own[_FIRST_OF_MATRIX + 2 :: 3].T
    # A frame in which the body was lost holds zeros, or nothing.
    is_seen = np.abs(np.linalg.norm(rises, axis=1) - 1) < 0.01
    if not is_seen.any():
        raise InputError("the body is not tracked in any frame. Check `body`, and the export.")
    rises = np.where(is_seen[:, None], rises, np.nan)
    forward, mean = unit_vector(options.forward_axis or "+x"), np.nanmean(rises, axis=0)
    up = np.eye(3)[np.argmax(np.abs(mean))] * np.sign(mean[np.argmax(np.abs(mean))])
    if forward @ up:
        raise InputError("the body's forward_axis points up or down. Name a level one.")
    columns = {
        "time [s]": ts,
        "heave [m]": np.where(is_seen, -own[2] / 1000, np.nan),
        "roll [rad]": np.arctan2(rises @ np.cross(up, forward), rises @ up),
        "pitch [rad]": np.arcsin(np.clip(rises @ forward, -1, 1)),
    }
    cause = (
        f"{request.name} does not say how its axes lie. The lab's z is taken as up, as QTM has it, "
        f"and the body's {options.forward_axis or '+x'} as forward."
    )
    # A decay is the same either way up.
    notices = [Notice(code="axes_assumed", cause=cause)] * options.kind.has_waves
    return replace(Contents.of(columns, table.lines, request), notices=notices)
