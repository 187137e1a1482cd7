"""A cache of values by key in SQLite. It never fails: a broken file is rebuilt, and memory replaces an unusable one."""

import contextlib
import marshal
import os
import sqlite3
import sys
import threading
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from replay_corpus.base.deadline import NEVER, Deadline
from replay_corpus.base.folders import private_dir

T = TypeVar("T")

_SCHEMA = "CREATE TABLE IF NOT EXISTS store (key BLOB PRIMARY KEY, crc INTEGER, value BLOB)"
_LOCK_WAIT_SECONDS = 2.0
_LOCK_WAIT_SHARE = 0.15
_KEYS_PER_QUERY = 500
# With these errors the file is intact but cannot be used just now. Every other error means that it is damaged.
_UNAVAILABLE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PERM,
}


class Store:
    """One cache file. Threads and processes may share it, and anyone may delete it at any time.

    A damaged value is a miss. A deadline limits only the wait for another process's lock.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._faults: dict[str, str] = {}
        self._loaded: dict[str, Any] = {}
        self._fallback: sqlite3.Connection | None = None
        self._fallback_lock = threading.Lock()

    @property
    def trouble(self) -> str:
        """Why the latest read or the latest write could not use the file, or "" if both could."""
        return self._faults.get("read") or self._faults.get("write", "")

    def get(self, key: str, deadline: Deadline = NEVER) -> bytes | None:
        return self.get_many([key], deadline).get(key)

    def get_many(self, keys: Iterable[str], deadline: Deadline = NEVER) -> dict[str, bytes]:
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

        return self._run("read", select, deadline) if wanted else {}

    def put_many(self, values: Mapping[str, bytes], deadline: Deadline = NEVER) -> None:
        encoded = ((key.encode(errors="surrogatepass"), value) for key, value in values.items())
        rows = [(key, _checksum(key, value), value) for key, value in encoded]

        def replace(connection: sqlite3.Connection) -> None:
            connection.executemany("REPLACE INTO store VALUES (?, ?, ?)", rows).close()

        if rows:
            self._run("write", replace, deadline)

    def list_keys(self) -> list[str]:
        def select(connection: sqlite3.Connection) -> list[str]:
            rows = connection.execute("SELECT key FROM store WHERE typeof(key) = 'blob'")
            return [key.decode(errors="surrogatepass") for (key,) in rows]

        return self._run("read", select, NEVER)

    def delete(self, keys: Iterable[str]) -> None:
        """Remove the values, and overwrite their bytes in the file."""
        rows = [(key.encode(errors="surrogatepass"),) for key in keys]

        def remove(connection: sqlite3.Connection) -> None:
            connection.executemany("DELETE FROM store WHERE key = ?", rows).close()

        if rows:
            self._run("write", remove, NEVER)

    def load(self, key: str, deadline: Deadline = NEVER) -> Any:
        """The value that `save` was given, or None. It is read from the file once and then shared: do not change it."""
        if key not in self._loaded and (data := self.get(key, deadline)):
            self._loaded[key] = marshal.loads(data)
        return self._loaded.get(key)

    def save(self, key: str, value: Any, deadline: Deadline = NEVER) -> None:
        """Keep a value made of Python's built-in types, in memory and in the file."""
        self._loaded[key] = value
        self.put_many({key: marshal.dumps(value)}, deadline)

    def _run(
        self, action: Literal["read", "write"], work: Callable[[sqlite3.Connection], T], deadline: Deadline
    ) -> T:
        """Do `work` in a transaction. After a fault it is called again, on a database that may be empty."""
        for last_try in (False, True):
            try:
                with contextlib.closing(self._connect(deadline)) as connection, connection:
                    result = work(connection)
            except (OSError, sqlite3.DatabaseError, UnicodeDecodeError) as error:
                unavailable = getattr(error, "sqlite_errorcode", 0) & 0xFF in _UNAVAILABLE
                if last_try or unavailable or isinstance(error, OSError):
                    self._faults[action] = str(error)
                    break
                self._delete()
            else:
                self._faults.pop(action, None)
                return result
        with self._fallback_lock:
            if self._fallback is None:
                self._fallback = sqlite3.connect(":memory:", check_same_thread=False)
                self._fallback.executescript(_SCHEMA)
            with self._fallback:
                return work(self._fallback)

    def _connect(self, deadline: Deadline) -> sqlite3.Connection:
        if not self.path.exists():
            private_dir(self.path.parent)
            self.path.touch(mode=0o600)
        with contextlib.suppress(OSError):
            os.utime(self.path)  # the least recently used caches are pruned first
        left = deadline.left()
        wait = _LOCK_WAIT_SECONDS if left is None else min(_LOCK_WAIT_SECONDS, left * _LOCK_WAIT_SHARE)
        # No write-ahead log: its side files would outlive a pruned database, and need a writable folder.
        connection = sqlite3.connect(
            self.path, timeout=0 if self.trouble else wait, isolation_level="IMMEDIATE"
        )
        try:
            connection.executescript(f"PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; {_SCHEMA}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _delete(self) -> None:
        for suffix in ("-journal", ""):
            with contextlib.suppress(OSError):
                os.unlink(f"{self.path}{suffix}")


def code_version(*sources: Path, extra: str = "") -> str:
    """Eight hex digits for a cache's name, which change with these files or folders of code, or with Python."""
    checksum = zlib.crc32(f"{sys.version_info[:2]} {extra}".encode())
    for source in sources:
        for path in _code_files(os.fspath(source)):
            with open(path, "rb") as file:
                checksum = zlib.crc32(file.read(), checksum)
    return f"{checksum:08x}"


def _code_files(source: str) -> list[str]:
    if not os.path.isdir(source):
        return [source]
    names = sorted(name for name in os.listdir(source) if name != "__pycache__" and not name.startswith("."))
    return [path for name in names for path in _code_files(os.path.join(source, name))]


def _checksum(key: bytes, value: bytes) -> int:
    """SQLite checks the structure of its pages, and not their content."""
    return zlib.crc32(value, zlib.crc32(key))
