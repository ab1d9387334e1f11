"""The finished parts of a long run, kept on disk as they come."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from diffsea.errors import InputError


class Checkpoint:
    """An SQLite file, so that a part is either whole or absent after a crash."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction() as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if tables - {"run", "parts"}:
                raise sqlite3.DatabaseError
            database.execute("CREATE TABLE IF NOT EXISTS run (fingerprint TEXT)")
            database.execute("CREATE TABLE IF NOT EXISTS parts (first INTEGER PRIMARY KEY, rows)")
            is_begun = database.execute("SELECT count(*) FROM parts").fetchone()[0]
            if is_begun and database.execute("SELECT * FROM run").fetchone() != (fingerprint,):
                raise self.changed()
            database.execute("DELETE FROM run")
            database.execute("INSERT INTO run VALUES (?)", (fingerprint,))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                yield database
        except sqlite3.OperationalError as error:
            raise OSError(f"{self.path}: {error}.") from None
        except sqlite3.DatabaseError:
            raise InputError(f"{self.path} is not a checkpoint. Move it away.") from None

    def changed(self) -> InputError:
        """The error for a case that is not the one that was begun."""
        return InputError(
            f"{self.path} holds part of a run whose case was different. Put the case back to "
            "resume it, or delete that file (--restart) to begin again."
        )

    def parts(self) -> dict[int, np.ndarray]:
        """Each finished part's numbers, flat, by its number."""
        with self._transaction() as database:
            stored = database.execute("SELECT first, rows FROM parts")
            return {first: np.frombuffer(rows, "<f8") for first, rows in stored}

    def add(self, first: int, rows: np.ndarray) -> None:
        """Keep one part."""
        with self._transaction() as database:
            data = rows.astype("<f8").tobytes()
            database.execute("INSERT OR REPLACE INTO parts VALUES (?, ?)", (first, data))
