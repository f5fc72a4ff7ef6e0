"""The SQLite file itself: its tables, and changing it whole or not at all."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from barkid.errors import DataError, OutputError
from barkid.files import write_bytes

FILE_NAME = "barkid-project.sqlite"
FORMAT = 1
APPLICATION_ID = int.from_bytes(b"bark")
WAIT_SECONDS = 30

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE properties (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE photos (id INTEGER PRIMARY KEY, path BLOB NOT NULL, record TEXT NOT NULL);
CREATE TABLE thumbnails (photo INTEGER PRIMARY KEY, jpeg BLOB NOT NULL);
CREATE TABLE features (photo INTEGER PRIMARY KEY, features BLOB NOT NULL);
CREATE TABLE records (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT, description TEXT NOT NULL, is_undone INTEGER NOT NULL
);
CREATE TABLE changes (
    step INTEGER NOT NULL, record INTEGER NOT NULL, before TEXT, after TEXT,
    PRIMARY KEY (record, step)
);
CREATE INDEX changes_of_step ON changes (step);
"""


def project_file(path: Path) -> Path | None:
    """The project that `path` is, or that the folder `path` holds."""
    file = path / FILE_NAME if path.is_dir() else path
    return file if file.suffix == Path(FILE_NAME).suffix and file.is_file() else None


def create(path: Path) -> None:
    """An empty project. It is made in memory, so a kill cannot leave half of one."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(_SCHEMA)
        write_bytes(path, connection.serialize())


class Database:
    """One connection, which its owner must keep to one thread at a time.

    It keeps SQLite's rollback journal. With a write-ahead log, a copy of the one file could lack
    the latest names.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            # Not `mode=ro`: after a kill, even a reader must first roll back the unfinished change.
            self._connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?mode=rw",
                timeout=WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
        try:
            self._check_format()
        except DataError:
            self.close()
            raise

    def rows(self, query: str, *values: object) -> list[Any]:
        """All the rows of a query."""
        with self._explained():
            return self._connection.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All that the block writes is on the disk when it ends, or else none of it."""
        try:
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield self._connection
        except sqlite3.Error as error:
            raise OutputError(
                f"That could not be saved in {self.path}: {error}. All that came before is safe. "
                "Check that the disk is connected and has free space, and try again."
            ) from error

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """The block's queries all see one moment, even while a studio writes."""
        with self._explained(), self._connection:
            self._connection.execute("BEGIN")
            yield

    def close(self) -> None:
        self._connection.close()

    def _check_format(self) -> None:
        if self.rows("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise DataError(f"{self.path} is not a project of barkid's studio.")
        if self.rows("PRAGMA user_version")[0][0] > FORMAT:
            raise DataError(f"{self.path} is from a newer barkid: upgrade barkid to open it.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise DataError(f"The project {self.path} could not be read: {error}.") from error
