"""SQLite caches that never fail: a broken one is rebuilt, and an unusable one is replaced by memory."""

import contextlib
import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from agent_hooks._base.deadline import NEVER, Deadline
from agent_hooks._base.dirs import private_dir

T = TypeVar("T")

_LOCK_WAIT_SECONDS = 2.0
_LOCK_WAIT_SHARE = 0.15
_KEYS_PER_QUERY = 500
# The file is sound, and cannot be used just now. Every other error means that it is damaged.
_UNAVAILABLE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PERM,
}


class Database:
    """One cache file. Threads and processes may share it, and anyone may delete it at any time.

    `schema` is a script of `CREATE ... IF NOT EXISTS`. Put its version in the file's name.
    """

    def __init__(self, path: Path, schema: str, deadline: Deadline = NEVER) -> None:
        self.path = path
        self.trouble = ""
        """Why the file could not be used, if that has happened."""
        self._schema = schema
        self._deadline = deadline
        self._memory: sqlite3.Connection | None = None
        self._memory_lock = threading.Lock()

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Do `work` in a transaction. After a fault it is called again, on a database that may be empty."""
        for last_try in (False, True):
            try:
                with contextlib.closing(self._connect()) as connection, connection:
                    return work(connection)
            except (OSError, sqlite3.DatabaseError, UnicodeDecodeError) as error:
                unavailable = getattr(error, "sqlite_errorcode", 0) & 0xFF in _UNAVAILABLE
                if last_try or unavailable or isinstance(error, OSError):
                    self.trouble = str(error)
                    break
                self._delete()
        with self._memory_lock:
            if self._memory is None:
                self._memory = sqlite3.connect(":memory:", check_same_thread=False)
                self._memory.executescript(self._schema)
            with self._memory:
                return work(self._memory)

    def _connect(self) -> sqlite3.Connection:
        if not self.path.exists():
            private_dir(self.path.parent)
            self.path.touch(mode=0o600)
        with contextlib.suppress(OSError):
            os.utime(self.path)  # the least recently used caches are pruned first
        left = self._deadline.left()
        wait = _LOCK_WAIT_SECONDS if left is None else min(_LOCK_WAIT_SECONDS, left * _LOCK_WAIT_SHARE)
        # No write-ahead log: its side files would outlive a pruned database, and need a writable folder.
        connection = sqlite3.connect(
            self.path, timeout=0 if self.trouble else wait, isolation_level="IMMEDIATE"
        )
        try:
            connection.executescript(f"PRAGMA synchronous = OFF; {self._schema}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _delete(self) -> None:
        for suffix in ("-journal", ""):
            with contextlib.suppress(OSError):
                os.unlink(f"{self.path}{suffix}")


class Store(Database):
    """Bytes by key. A damaged value is a miss: SQLite checks its own pages' structure, and not their content."""

    def __init__(self, path: Path, deadline: Deadline = NEVER) -> None:
        schema = "CREATE TABLE IF NOT EXISTS store (key BLOB PRIMARY KEY, crc INTEGER, value BLOB)"
        super().__init__(path, schema, deadline)

    def get(self, key: str) -> bytes | None:
        return self.get_many([key]).get(key)

    def get_many(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The values that are there."""
        wanted = {key.encode(errors="surrogatepass"): key for key in keys}
        ordered = sorted(wanted)

        def select(connection: sqlite3.Connection) -> dict[str, bytes]:
            found = {}
            for start in range(0, len(ordered), _KEYS_PER_QUERY):
                some = ordered[start : start + _KEYS_PER_QUERY]
                query = f"SELECT key, crc, value FROM store WHERE key IN ({','.join('?' * len(some))})"
                for key, crc, value in connection.execute(query, some):
                    if key in wanted and isinstance(value, bytes) and crc == _checksum(key, value):
                        found[wanted[key]] = value
            return found

        return self.run(select) if wanted else {}

    def put_many(self, values: Mapping[str, bytes]) -> None:
        encoded = ((key.encode(errors="surrogatepass"), value) for key, value in values.items())
        rows = [(key, _checksum(key, value), value) for key, value in encoded]
        if rows:
            self.run(
                lambda connection: connection.executemany("REPLACE INTO store VALUES (?, ?, ?)", rows).close()
            )


def _checksum(key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key))
