"""The lines of a log as they come, from a growing file or from standard input."""

import os
import queue
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

# The bytes that are taken at a time, and the seconds between looks at a file that has not grown.
_CHUNK, _PAUSE = 2**16, 0.2
_LONGEST_LINE = 100_000


def _growing(path: Path) -> Iterator[bytes | None]:
    """For ever; nothing while it waits. A file that is cut short or replaced is read anew, after
    a None."""
    while True:
        with path.open("rb") as file:
            while True:
                yield (chunk := file.read(_CHUNK))
                if chunk:
                    continue
                time.sleep(_PAUSE)
                now = path.stat() if path.exists() else os.fstat(file.fileno())
                is_same = os.path.samestat(now, os.fstat(file.fileno()))
                if now.st_size < file.tell() or not is_same:
                    break
        # Its last line may have been cut short.
        yield b"\n"
        yield None


def _piped() -> Iterator[bytes]:
    """Until the end of standard input; nothing while it waits."""
    chunks: queue.Queue[bytes] = queue.Queue(16)
    # The buffer's own lock would be held at exit by a thread that waits in it.
    stream = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)

    def listen() -> None:
        while chunk := stream.read(_CHUNK):
            chunks.put(chunk)
        chunks.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            if not (chunk := chunks.get(timeout=_PAUSE)):
                break
        except queue.Empty:
            chunk = b""
        yield chunk
    yield b"\n"


def lines_of(path: Path | None) -> Iterator[list[str] | None]:
    """Whole lines, some at a time; none while it waits; and None before those of a new file. With
    no path, of standard input."""
    rest = b""
    for chunk in _growing(path) if path else _piped():
        if chunk is None:
            yield None
            continue
        *lines, rest = (rest + chunk).split(b"\n")
        rest = rest[-_LONGEST_LINE:]
        # A byte that the wire has spoiled costs its own line, and no more.
        text = [line.decode("utf-8-sig", "replace").strip("\r\0") for line in lines]
        if any(text) or not chunk:
            yield [line for line in text if line]
