"""opencode's database. One that was upgraded has the tables of both versions, and may have a session in both."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from replay_corpus.formats.format import Origin, StoredSession
from replay_corpus.formats.opencode import messages
from replay_corpus.formats.transcript import Transcript
from replay_corpus.problems import UNKNOWN_FORMAT, UPGRADE, Problems, UnreadableLog
from replay_corpus.stream import Log, values_in

LOCK_WAIT_SECONDS = 2

_CONTENT_TABLES = {"session": ("message", "part"), "session_v2": ("session_message", "session_part")}
"""For each version's table of sessions, those of their messages and parts."""


class _Row(NamedTuple):
    id: str
    created: float
    message: Any


def list_sessions(database: Path, problems: Problems) -> list[StoredSession]:
    sessions: dict[str, StoredSession] = {}
    with _connect(database) as (connection, tables):
        for table in sorted(tables - _CONTENT_TABLES.keys()):
            if re.fullmatch(r"session_v\d+", table):
                problems.add(UNKNOWN_FORMAT, f": opencode's table {table} is in an unknown format. {UPGRADE}")
        for table in sorted(tables & _CONTENT_TABLES.keys()):
            for session in _listed(connection, table, tables):
                if older := sessions.get(session.id):
                    modified = max(older.modified, session.modified)
                    session = session._replace(
                        revision=f"{older.revision} {session.revision}", modified=modified
                    )
                sessions[session.id] = session
    return list(sessions.values())


def _listed(connection: sqlite3.Connection, table: str, tables: set[str]) -> Iterator[StoredSession]:
    message_table, part_table = _CONTENT_TABLES[table]
    query = f"SELECT session_id, count(*), CAST(max(time_updated) AS REAL) FROM {message_table} GROUP BY 1"
    changes = {id: (count, updated or 0) for id, count, updated in connection.execute(query)}
    query = f"SELECT session_id, count(*) FROM {part_table} GROUP BY 1"
    parts = dict(connection.execute(query)) if part_table in tables else {}
    query = f"SELECT id, directory, project_id, CAST(time_updated AS REAL) FROM {table}"
    for id, folder, first_commit, updated in connection.execute(query):
        count, changed = changes.get(id, (0, 0))
        revision = f"{updated} {count} {changed} {parts.get(id)}"
        yield StoredSession(
            str(id), Origin(str(folder), str(first_commit)), revision, max(updated or 0, changed) / 1000
        )


def read_session(log: Log, database: Path, session: str) -> list[Transcript]:
    """One session of the database. It is converted to the shape of an export, and read as one."""
    fields: dict[str, Any] = {}
    with _connect(database) as (connection, tables):
        for table in sorted(tables & _CONTENT_TABLES.keys()):
            found = connection.execute(f"SELECT * FROM {table} WHERE id = ?", [session])
            fields.update(
                zip([column[0] for column in found.description], found.fetchone() or (), strict=False)
            )
        old = _version_1(connection, session) if "session" in tables else []
        new = _version_2(connection, session, tables) if "session_v2" in tables else []
    export = {
        "info": {"id": session, "directory": fields.get("directory"), "version": fields.get("version")},
        "messages": [row.message for row in _merged(old, new)],
    }
    transcript = messages.read(log, [export])
    transcript.parent = str(fields.get("parent_id") or "")
    return [transcript]


def _merged(old: list[_Row], new: list[_Row]) -> list[_Row]:
    """Version 2 copies the sessions of version 1, and either version may have added messages afterwards."""
    times = [row.created for row in new if row.message and row.message.get("type") in ("user", "assistant")]
    if not times:
        return old + new
    copied = {row.id for row in new}
    old = [row for row in old if row.id not in copied]
    first, last = min(times), max(times)
    return [*(row for row in old if row.created < first), *new, *(row for row in old if row.created > last)]


def _version_1(connection: sqlite3.Connection, session: str) -> list[_Row]:
    query = "SELECT {}, CAST(time_created AS REAL), CAST(data AS BLOB) FROM {} WHERE session_id = ? ORDER BY 2, id"
    rows = {
        id: _Row(id, created or 0, {"info": _decode(data), "parts": []})
        for id, created, data in connection.execute(query.format("id", "message"), [session])
    }
    for id, _, data in connection.execute(query.format("message_id", "part"), [session]):
        if id in rows:
            rows[id].message["parts"].append(_decode(data))
    return list(rows.values())


def _version_2(connection: sqlite3.Connection, session: str, tables: set[str]) -> list[_Row]:
    parts: dict[str, list[Any]] = {}
    if "session_part" in tables:  # it holds a message's content while the model is still writing
        query = (
            "SELECT message_id, CAST(data AS BLOB) FROM session_part WHERE session_id = ? ORDER BY ordinal"
        )
        for id, data in connection.execute(query, [session]):
            parts.setdefault(id, []).append(_decode(data))
    query = """
        SELECT id, type, CAST(time_created AS REAL), CAST(data AS BLOB) FROM session_message
        WHERE session_id = ? ORDER BY seq
    """
    rows = []
    for id, kind, created, data in connection.execute(query, [session]):
        fields = _decode(data)
        content = {"content": parts[id]} if id in parts else {}
        rows.append(
            _Row(id, created or 0, {**fields, **content, "type": kind} if isinstance(fields, dict) else None)
        )
    return rows


@contextmanager
def _connect(database: Path) -> Iterator[tuple[sqlite3.Connection, set[str]]]:
    """A read-only connection and the names of the tables."""
    # With no journal beside it nobody is writing, and even a read-only connection would create one.
    in_use = any(Path(f"{database.resolve()}-{suffix}").exists() for suffix in ("wal", "journal"))
    address = f"{database.resolve().as_uri()}?mode=ro{'' if in_use else '&immutable=1'}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=LOCK_WAIT_SECONDS)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("BEGIN")  # one snapshot, although opencode may be writing
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            if tables.isdisjoint(_CONTENT_TABLES):
                raise sqlite3.OperationalError("no such table: session")
            yield connection, tables
    except sqlite3.Error as error:
        if str(error).startswith("no such "):
            raise UnreadableLog(
                UNKNOWN_FORMAT, f"a database in an unknown format ({error}). {UPGRADE}"
            ) from None
        raise UnreadableLog(
            "unreadable database", f"cannot be read as an opencode database ({error})"
        ) from None


def _decode(data: bytes | None) -> Any:
    try:
        return msgspec.json.decode(data or b"")
    except (ValueError, RecursionError):
        values, fault = values_in(data or b"")
        return values[0] if values and not fault else None
