"""The cache of parsed logs. An entry is deleted once its log is deleted or changed."""

import os
import re
import struct
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from replay_corpus.base.store import Store, code_version
from replay_corpus.sources.sources import current_revisions

T = TypeVar("T")

INDEX = "index"
"""The kind of the entry that lists a repository's sessions. The other kinds are those of `LogSource`."""

_FILE = "logs.sqlite"


class Entry(NamedTuple):
    """What an entry was made from."""

    kind: str
    path: str
    """The log's file, or the database or repository that holds it."""
    revision: str
    name: str
    """Tells apart the entries of one path."""

    @property
    def key_prefix(self) -> str:
        return f"{self.kind}\0{self.path}\0{self.revision}\0"


class Cache(NamedTuple):
    """A private folder, or None to keep nothing. An entry has numbered parts, which are read one at a time.

    `stamp` stands for whatever else the content depends on. An entry with another stamp is a miss.
    """

    folder: Path | None

    def read(self, entry: Entry, stamp: str, part: int, shape: type[T]) -> T | None:
        data = Store(self.folder / _FILE).get(_key(entry, part)) if self.folder else None
        header = _header(stamp)
        if data is None or not data.startswith(header):
            return None
        return msgspec.msgpack.decode(memoryview(data)[len(header) :], type=shape)

    def write(self, entry: Entry, stamp: str, parts: Sequence[bytes]) -> None:
        if self.folder:
            rows = {_key(entry, part): _header(stamp) + data for part, data in enumerate(parts)}
            Store(self.folder / _FILE).put_many(rows)

    def forget_deleted_logs(self) -> None:
        """Delete the entries of logs that are gone or have changed, whichever repository they belong to."""
        if self.folder is None:
            return
        _delete_unmasked_files(self.folder)
        if os.path.exists(self.folder / _FILE):
            forget_deleted_logs(Store(self.folder / _FILE), with_indexes=True)


def forget_deleted_logs(store: Store, *, with_indexes: bool = False) -> None:
    """Delete each value unless its key starts with the `key_prefix` of a log or a repository that is still there.

    `with_indexes` also deletes the repositories' values once any log is gone, since they list its session.
    """
    rows = sorted(key.split("\0", 3) for key in store.list_keys())
    stale = ["\0".join(row) for row in rows if len(row) < 4]
    indexes: list[str] = []
    any_gone = False
    for (kind, path), group in groupby((row for row in rows if len(row) == 4), key=lambda row: row[:2]):
        revisions = {"\0".join(row): row[2] for row in group}
        if kind == INDEX and os.path.exists(path):
            indexes += revisions
            continue
        current = current_revisions(kind, path, set(revisions.values()))
        stale += [key for key, revision in revisions.items() if revision not in current]
        any_gone |= not current
    store.delete(stale + indexes if any_gone and with_indexes else stale)


def _key(entry: Entry, part: int) -> str:
    return f"{entry.key_prefix}{entry.name}\0{part}"


def _header(stamp: str) -> bytes:
    return f"{_readers_version()} {stamp}\0".encode()


@cache
def _readers_version() -> str:
    return code_version(Path(__file__).parent)


def _delete_unmasked_files(folder: Path) -> None:
    """Releases before 0.3.0 kept a file for each log, with its secrets, and never deleted it.

    The folder may hold other files, so each is checked: 32 bytes of stamp, then a part with its size and checksum.
    """
    with suppress(OSError):
        for name in filter(re.compile(r"[0-9a-f]{32}|[0-9a-f]{16}\.tmp").fullmatch, os.listdir(folder)):
            with suppress(OSError, struct.error):
                data = (folder / name).read_bytes()
                size, checksum = struct.unpack_from("<QI", data, 32)
                if size and zlib.crc32(data[44 : 44 + size]) == checksum:
                    os.unlink(folder / name)
