"""What each log format declares: how to recognize and read its logs, and where its agent keeps them."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from replay_corpus.formats.transcript import Transcript
from replay_corpus.problems import Problems
from replay_corpus.stream import Log

Reader = Callable[[Log], list[Transcript]]


class Origin(NamedTuple):
    """Where a log says it was recorded."""

    folder: str = ""
    commit: str = ""
    branch: str = ""
    folder_hash: str = ""
    """The SHA-256 of the folder, for a log that does not name it."""


class StoredSession(NamedTuple):
    """A session in a database."""

    id: str
    origin: Origin
    revision: str
    """Changes when the session does."""
    modified: float


class Database(NamedTuple):
    """How to read a format's SQLite database. Both functions raise `UnreadableLog` for any other database."""

    list_sessions: Callable[[Path, Problems], list[StoredSession]]
    read: Callable[[Log, Path, str], list[Transcript]]


class Format(NamedTuple):
    """One agent's logs."""

    host: str
    title: str
    read: Reader
    recognizes: Callable[[dict[str, Any]], bool] = lambda record: False
    """Whether a line is one of its records."""
    opens_document: Callable[[bytes], bool] = lambda start: False
    """Whether these first bytes open one of its logs that is a single JSON document."""
    read_document: Reader | None = None
    database: Database | None = None
    places: Callable[[list[Path]], Iterable[Path]] = lambda checkouts: ()
    """The files and folders that hold its logs. It gets the repository's checkouts, whose settings may name more."""
    origin: Callable[[bytes], Origin] = lambda start: Origin()
    """Where a log was recorded, from its first bytes."""
    folder_of: Callable[[str], str] = lambda file: ""
    """The working directory of a log file, if it is recorded outside the file."""


def place(variable: str, default: Path) -> Path:
    """The path in an environment variable, or else the default."""
    return Path(os.path.expanduser(os.environ.get(variable) or default))


def first_text(start: bytes, key: str) -> str:
    """The first text under a JSON key, at any depth, in bytes that may end in mid-record."""
    found = re.search(rf'"{key}"\s*:\s*("(?:[^"\\]|\\.)*+")'.encode(), start)
    try:
        return msgspec.json.decode(found[1], type=str).replace("\0", "") if found else ""
    except ValueError:
        return ""


def text_in_file(file: Path, key: str) -> str:
    """The first text under a key in a small JSON file, or "" if there is no such file."""
    try:
        with open(os.open(file, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)), "rb") as opened:
            return first_text(opened.read(1 << 20) or b"", key)
    except (OSError, ValueError):
        return ""
