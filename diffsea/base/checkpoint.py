"""The finished parts of a long run, kept on disk as they come."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from diffsea.base.errors import InputError


@contextmanager
def _claimed(path: Path) -> Iterator[sqlite3.Connection]:
    """With the right to write, which one run has at a time, and loses if it is killed."""
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
        try:
            database.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise InputError(
                f"another run is writing {path}. Wait for it, or choose another output."
            ) from None
        database.execute("PRAGMA busy_timeout = 60000")
        yield database


def discard(path: Path) -> None:
    """Delete a checkpoint, unless a run is using it."""
    if path.exists():
        with suppress(sqlite3.DatabaseError), _claimed(path):
            pass
        path.unlink(missing_ok=True)


@contextmanager
def opened(path: Path, fingerprint: str) -> Iterator["Checkpoint"]:
    """The checkpoint of the run that has this fingerprint, which no other run may then use."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with _claimed(path) as database:
            yield Checkpoint(path, database, fingerprint)
    except sqlite3.OperationalError as error:
        raise OSError(f"{path}: {error}.") from None
    except sqlite3.DatabaseError:
        raise InputError(f"{path} is not a checkpoint. Move it away.") from None


class Checkpoint:
    """An SQLite file, so that a part is either whole or absent after a crash."""

    def __init__(self, path: Path, database: sqlite3.Connection, fingerprint: str) -> None:
        self.path, self._database, self._run = path, database, (fingerprint,)
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if tables - {"run", "parts"}:
            raise sqlite3.DatabaseError
        database.execute("CREATE TABLE IF NOT EXISTS run (fingerprint TEXT)")
        database.execute("CREATE TABLE IF NOT EXISTS parts (first INTEGER PRIMARY KEY, rows)")
        if not database.execute("SELECT count(*) FROM parts").fetchone()[0]:
            database.execute("DELETE FROM run")
            database.execute("INSERT INTO run VALUES (?)", self._run)
        self._commit()

    def _commit(self) -> None:
        """The claim lapses for an instant, so the file is then checked to be this run's."""
        self._database.execute("COMMIT")
        self._database.execute("BEGIN IMMEDIATE")
        if self._database.execute("SELECT * FROM run").fetchone() != self._run:
            raise self.changed()

    def changed(self) -> InputError:
        """The error for a case that is not the one that was begun."""
        return InputError(
            f"{self.path} holds part of a run whose case was different. Put the case back to "
            "resume it, or delete that file (--restart) to begin again."
        )

    def parts(self) -> dict[int, np.ndarray]:
        """Each finished part's numbers, flat, by its number."""
        stored = self._database.execute("SELECT first, rows FROM parts")
        return {first: np.frombuffer(rows, "<f8") for first, rows in stored}

    def add(self, first: int, rows: np.ndarray) -> None:
        """Keep one part."""
        data = rows.astype("<f8").tobytes()
        self._database.execute("INSERT OR REPLACE INTO parts VALUES (?, ?)", (first, data))
        self._commit()
