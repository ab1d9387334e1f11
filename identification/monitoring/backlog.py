"""The last lines of a log, on a clock that outlasts them.

They are read as a file of their own, by the readers that a whole log has. A line that those refuse
is dropped, and where the time runs backwards the logger has restarted.
"""

import re
import time
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from diffsea import InputError
from diffsea.base import limits, located
from identification.records.formats.contents import Contents, Request
from identification.records.formats.kinds import read_contents

# No fewer lines than these can show what a log is. If this many more cannot, it is refused.
_FEWEST, _ENOUGH = 30, 3000
# The lines that are kept before a window, for what its first samples need of earlier ones.
_LEAD = 50
# Without one spoiled stamp, the lines around it have no step longer than this, in s.
WILD = 60.0
_MOST_AT_ONCE = 32


def is_row(line: str) -> bool:
    """Whether it starts with a number, as no header does."""
    return bool(re.match(r'[\s",;]*[-+.]?\d', line))


class Backlog:
    """`header` holds the lines above a table's first row. `waiting` are the lines after a restart,
    and `count` is of all that have come."""

    def __init__(self, request: Request, scratch: Path) -> None:
        self.request, self.path = request, scratch
        # A log whose clock starts before this, in s, is moved on to start then.
        self.earliest: float | None = None
        self.header: list[str] = []
        self.lines: list[str] = []
        self.waiting: list[str] = []
        self.count, self.dropped, self.seconds_to_read = 0, 0, 0.0
        # A line's index among `lines`, and its time.
        self._anchor: tuple[int, float] | None = None
        self._has_been_read, self._last_drop = False, (-1, 0)

    def add(self, lines: list[str]) -> None:
        """A header that comes again is passed over."""
        self.count += len(lines)
        (self.waiting or self.lines).extend(line for line in lines if line not in self.header)
        limits.refuse_past(limits.ROWS, len(self.lines), "lines in a window", "Log more slowly.")

    def _drop(self, start: int, stop: int) -> None:
        count = len(self.lines[start:stop])
        del self.lines[start:stop]
        self.dropped += count
        if self._anchor and start < self._anchor[0]:
            self._anchor = max(self._anchor[0] - count, start), self._anchor[1]

    def _read_as_is(self, lines: list[str]) -> Contents:
        started = time.monotonic()
        self.path.write_text("\n".join([*self.header, *lines, ""]), encoding="utf-8")
        contents = read_contents(self.path, self.request)
        self.seconds_to_read = time.monotonic() - started
        return contents

    def _joins(self, start: int, stop: int) -> bool:
        """Whether the time runs on across these lines, once they are left out."""
        before, after = self.lines[max(start - _LEAD, 0) : start], self.lines[stop:][:_LEAD]
        try:
            steps = np.diff(self._read_as_is(before + after).ts)
        except InputError:
            return False
        usual = (stop - start) * np.nanmedian(steps)
        return bool(before and len(after) > 1 and np.nanmax(steps) < WILD + 2 * usual)

    def _last_leap(self, index: int) -> int:
        """The index of the line that follows the longest step before this one."""
        try:
            contents = self._read_as_is(self.lines[:index])
        except InputError:
            return index - 1
        is_timed = ~np.isnan(contents.ts)
        row = np.argmax(np.diff(contents.ts[is_timed])) + 1
        return int(contents.table.lines[is_timed][row]) - 1 - len(self.header)

    def mend(self, error: InputError, is_last: bool = True) -> bool:
        """Whether the error's line was one to drop, or one at which to start anew."""
        found = re.search(r"\bline (\d+)", str(error))
        index = int(found[1]) - 1 - len(self.header) if found else -1
        is_hopeless = self.dropped > self.count / 10 + 5 and not self._has_been_read
        if not 0 <= index < len(self.lines) or is_hopeless:
            return False
        if "runs backwards" not in str(error) or not index:
            # In a run of them, as when the stamps stick, ever more go at a time.
            count = 2 * self._last_drop[1] if index == self._last_drop[0] else 1
            self._last_drop = index, min(count, _MOST_AT_ONCE)
            self._drop(index, index + count)
            return True
        if len(self.lines) - index < _LEAD and not (is_last or self.waiting):
            return False
        # Stamps that are too late or too early for a while are no restart.
        spans = [(index - 1, index), (self._last_leap(index), index)]
        spans += [(index, index + 2**n) for n in range(6)]
        if span := next((x for x in spans if self._joins(*x)), None):
            self._drop(*span)
        else:
            self.lines, self.waiting = self.lines[:index], self.lines[index:] + self.waiting
        return True

    def read(self, is_last: bool = False) -> Contents | None:
        """The lines up to any restart, on the lasting clock. None while they are too few."""
        self._last_drop = -1, 0
        while len(self.lines) >= _FEWEST or (is_last and not self._has_been_read):
            try:
                return self._timed(self._read_as_is(self.lines))
            except InputError as error:
                if self.mend(error, is_last):
                    continue
                if not self._has_been_read and (is_last or len(self.lines) > _ENOUGH):
                    with located(self.request.name):
                        raise
                # The sensor has gone quiet among other traffic.
                if len(self.lines) > 10 * _ENOUGH:
                    self.lines, self._anchor = self.lines[-_ENOUGH:], None
                break
        return None

    def _timed(self, contents: Contents) -> Contents:
        is_timed = ~np.isnan(contents.ts)
        indices = contents.table.lines[is_timed] - 1 - len(self.header)
        if not self._has_been_read and not contents.counts:
            rows = list(map(is_row, self.lines[: indices[0]]))
            # Rows of an IMU's other sensor may come before the first that was read.
            first = len(rows) - len(list(takewhile(bool, reversed(rows))))
            self.header, self.lines = self.header + self.lines[:first], self.lines[first:]
            indices = indices - first
            self.waiting = [line for line in self.waiting if line not in self.header]
        self._has_been_read, self._indices, own = True, indices, contents.ts[is_timed]
        if self._anchor is None:
            self._anchor = int(indices[0]), max(float(own[0]), self.earliest or -np.inf)
        lead = self._anchor[1] - float(np.interp(self._anchor[0], indices, own))
        self._ts = own + lead
        breaks = tuple(np.add(contents.breaks, lead))
        epoch = None if contents.epoch is None else contents.epoch - lead
        return replace(contents, ts=contents.ts + lead, breaks=breaks, epoch=epoch)

    def time_of(self, lines: list[str]) -> float | None:
        """That in s of the first sample among these, if the last reading had them."""
        first = next((line for line in lines if line not in self.header), "")
        if not self._has_been_read or first not in self.lines:
            return None
        row = np.searchsorted(self._indices, self.lines.index(first))
        return float(self._ts[row]) if row < len(self._ts) else None

    def forget(self, before: float) -> None:
        """Let go of what the last reading had before this time in s."""
        row = min(int(np.searchsorted(self._ts, before)), len(self._ts) - 1)
        first = max(int(self._indices[row]) - _LEAD, 0)
        self._anchor = int(self._indices[row]) - first, float(self._ts[row])
        self.lines, self._indices = self.lines[first:], self._indices - first

    def restart(self) -> None:
        """Go on with the lines that are waiting."""
        self.lines, self.waiting, self._anchor = self.waiting, [], None
