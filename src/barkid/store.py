"""Finished work, kept on disk so that a killed or repeated job need not do it again."""

import hashlib
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from barkid.files import cache_folder
from barkid.progress import Progress
from barkid.version import __version__

SAVE_EVERY_SECONDS = 1.0
ABANDONED_AFTER_SECONDS = 30 * 24 * 3600
_SEAL_BYTES = 4


def _sealed(key: bytes, value: bytes) -> bytes:
    """With a checksum in front, since SQLite does not notice damage within a value."""
    return zlib.crc32(value, zlib.crc32(key)).to_bytes(_SEAL_BYTES) + value


class Store:
    """Bytes by key, shared between threads. If it fails, the job goes on without it."""

    def __init__(self, kind: str, identity: bytes, progress: Progress) -> None:
        name = hashlib.sha256(__version__.encode() + identity).hexdigest()[:32]
        self.path = cache_folder() / kind / f"{name}.sqlite"
        self.hits = 0
        self._progress = progress
        self._lock = threading.Lock()
        self._unsaved: dict[bytes, bytes] = {}
        self._saved_at = time.monotonic()
        self._database: sqlite3.Connection | None = None
        self._working = True
        with self._forgiving():
            if self.path.exists():
                self._connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._save()
            self._close()

    def get(self, key: bytes) -> bytes | None:
        """What was put under `key`; None if nothing was, or if it has been damaged since."""
        with self._lock, self._forgiving():
            query = "SELECT value FROM work WHERE key = ?"
            if self._database and (row := self._database.execute(query, [key]).fetchone()):
                stored = row[0] if isinstance(row[0], bytes) else b""
                if stored == _sealed(key, value := stored[_SEAL_BYTES:]):
                    self.hits += 1
                    return value
        return None

    def put(self, key: bytes, value: bytes) -> None:
        """Keep `value`. Values reach the disk in batches, and all by the end of the `with`."""
        with self._lock:
            self._unsaved[key] = _sealed(key, value)
            if time.monotonic() - self._saved_at >= SAVE_EVERY_SECONDS:
                self._save()

    def trim_folder(self, most_bytes: int) -> None:
        """Delete the stores of this kind unused for a month, and the oldest past `most_bytes`."""
        with suppress(OSError):
            os.utime(self.path)  # Reading it counts as use.
        with suppress(OSError):
            stores = {store: store.stat() for store in self.path.parent.iterdir()}
            total = 0
            for store, status in sorted(stores.items(), key=lambda it: -it[1].st_mtime):
                total += status.st_size
                if total > most_bytes or time.time() - status.st_mtime > ABANDONED_AFTER_SECONDS:
                    store.unlink()

    def _connect(self) -> sqlite3.Connection:
        if self._database is None:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, timeout=30, check_same_thread=False)
            # Every thread would wait for the disk, and what a power cut damages is only redone.
            self._database.execute("PRAGMA synchronous = OFF")
            self._database.execute("CREATE TABLE IF NOT EXISTS work (key BLOB PRIMARY KEY, value)")
        return self._database

    def _save(self) -> None:
        if self._unsaved and self._working:
            with self._forgiving(), self._connect() as database:
                database.executemany("REPLACE INTO work VALUES (?, ?)", self._unsaved.items())
        self._unsaved.clear()
        self._saved_at = time.monotonic()

    def _close(self) -> None:
        if self._database:
            self._database.close()
        self._database, self._working = None, False

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self._close()
            # Its subclasses are for a disk that is full, locked or read-only.
            if type(error) is sqlite3.DatabaseError:
                with suppress(OSError):
                    self.path.unlink()
                    self._working = True
                    self._progress.notice(f"The cache {self.path} was damaged, so it starts anew.")
                    return
            self._progress.notice(
                f"Going on without the cache {self.path} ({error}), so this run cannot be "
                "resumed. Delete it, or set BARKID_CACHE to a folder that you may write in."
            )
