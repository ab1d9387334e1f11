"""`follow`: monitoring a log while it is written."""

import hashlib
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

from diffsea import InputError, Track
from diffsea.base import located
from identification.api import one_blas_thread
from identification.monitoring import feed
from identification.monitoring.backlog import Backlog
from identification.monitoring.follower import Follower
from identification.monitoring.history import Window
from identification.monitoring.logbook import Logbook
from identification.monitoring.result import MonitorResult
from identification.monitoring.watch import check_records
from identification.records.formats.contents import Request
from identification.records.from_case import open_case
from identification.records.record import STANDARD_INPUT

# So many first lines tell one log from another.
_TELLING = 30
# While a log trickles in, this share of the time at most goes to reading it again.
_READING_SHARE = 0.05


def _windows(source: Path, follower: Follower, logbook: Logbook) -> Iterator[Window]:
    backlog = follower.backlog
    batches = feed.lines_of(None if source == STANDARD_INPUT else source)
    for lines in batches:
        backlog.add(lines)
        if backlog.count >= _TELLING:
            break
    log = hashlib.sha256("\n".join(backlog.lines[:_TELLING]).encode()).hexdigest()
    if (last_end := logbook.last_end) is not None:
        follower.end = last_end + follower.case.monitor.stride
    backlog.earliest = logbook.begin(log)

    yield from follower.closed(is_last=False)
    next_look, seen = 0.0, backlog.count
    for lines in batches:
        backlog.add(lines)
        is_due = backlog.count > follower.due or time.monotonic() > next_look
        if is_due and backlog.count > seen:
            seen = backlog.count
            yield from follower.closed(is_last=False)
            next_look = time.monotonic() + backlog.seconds_to_read / _READING_SHARE
    yield from follower.closed(is_last=True)


@one_blas_thread
def follow(
    case: str | PathLike[str],
    folder: str | PathLike[str],
    *,
    each: Callable[[str], None] | None = None,
    overwrite: bool = False,
) -> MonitorResult | None:
    """Monitor a log while it is written, until standard input ends or you interrupt it.

    `gm.csv` and `report.html` are brought up to date as each window closes. A later run into the
    same folder goes on from them.

    Args:
        case: The path of a case file, whose record's `file` is text that grows, or "-".
        folder: For the results.
        each: Called with each window's row of `gm.csv`, as a line of JSON.
        overwrite: Replace files there that diffsea did not write.

    Returns:
        The last windows, if this run closed any.
    """
    tables, values, records = open_case(path := Path(case))
    record, result = records[0], None
    with located(path):
        check_records(records, tables.fit)
        if record.options.window:
            raise InputError("a log that is followed takes no `window`. Remove it.")
    assert isinstance(record.data, Path)
    logbook = Logbook(Path(folder), tables.inputs(path), overwrite)
    name = record.name = (
        "standard input" if record.name == str(STANDARD_INPUT) else record.name or ""
    )
    speed = values["database"].speed if "database" in values else 0.0
    request = Request(record.options, name, record.track or Track.straight(speed=speed))

    with tempfile.TemporaryDirectory() as scratch, suppress(KeyboardInterrupt), located(path):
        follower = Follower(tables, values, record, Backlog(request, Path(scratch) / "log.txt"))
        for window in _windows(record.data, follower, logbook):
            assert follower.watch
            setting = tables.monitor, follower.watch.vessel, follower.watch.plan, follower.notices
            result, line = logbook.enter(window, MonitorResult(name, [], *setting, (path, tables)))
            if each:
                each(line)
    return result
