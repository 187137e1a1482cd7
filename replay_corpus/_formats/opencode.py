"""opencode: sessions of messages of parts, in its SQLite database or in an export."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field

from replay_corpus._formats.transcript import Transcript
from replay_corpus._problems import UnreadableLog
from replay_corpus._stream import Log, values_in

DATABASE_MAGIC = b"SQLite format 3\0"
LOCK_WAIT_SECONDS = 2

_EXPORT = re.compile(rb'\s*\{(?:\s*"info"\s*:\s*\{.*"(?:ses_|directory"|messages")|.*"sessionID"\s*:)', re.S)


class _Time(Struct):
    created: float | None = None
    start: float | None = None


class _Info(Struct):
    id: str = ""
    directory: str | None = None
    parent: str | None = field(default=None, name="parentID")


class _ErrorData(Struct, rename="camel"):
    message: str = ""
    status_code: int | None = None


class _Error(Struct):
    name: str = ""
    data: _ErrorData = field(default_factory=_ErrorData)


class _MessageInfo(Struct):
    role: str = ""
    time: _Time = field(default_factory=_Time)
    path: dict[str, str] = {}
    error: _Error | None = None
    summary: Any = None


class _Message(Struct):
    info: _MessageInfo
    parts: list[Any] = []


class _State(Struct):
    status: str = ""
    input: dict[str, Any] = {}
    output: str = ""
    error: str = ""
    metadata: dict[str, Any] | None = None
    time: _Time = field(default_factory=_Time)


class _Part(Struct):
    type: str = ""
    text: str = ""
    synthetic: bool | None = None
    tool: str = ""
    call_id: str = field(default="", name="callID")
    state: _State | None = None


class _Export(Struct):
    info: _Info = field(default_factory=_Info)
    messages: list[Any] = []


class StoredSession(NamedTuple):
    id: str
    folder: str
    project: str
    """The hash of the repository's first commit, or "global"."""
    revision: str


def opens_export(start: bytes) -> bool:
    return _EXPORT.match(start) is not None


def read_export(log: Log) -> list[Transcript]:
    """An export is one session, even if it was a subagent's: someone chose to export it."""
    return [_read(log, log.documents())]


def list_sessions(database: Path) -> list[StoredSession]:
    query = """
        SELECT id, directory, project_id, printf('%s %s %s', time_updated, messages, parts) FROM session
        LEFT JOIN (SELECT session_id AS id, count(*) || ' ' || max(time_updated) AS messages FROM message GROUP BY 1)
            USING (id)
        LEFT JOIN (SELECT session_id AS id, count(*) AS parts FROM part GROUP BY 1) USING (id)
    """
    with _connect(database) as connection:
        return [StoredSession(*map(str, row)) for row in connection.execute(query)]


def read_stored(log: Log, database: Path, session: str) -> list[Transcript]:
    """One session of the database, by way of the shape that an export has."""
    with _connect(database) as connection:
        connection.execute("BEGIN")  # one snapshot, although opencode may be writing
        row = connection.execute(
            "SELECT directory, parent_id FROM session WHERE id = ?", [session]
        ).fetchone()
        query = "SELECT {}, CAST(data AS BLOB) FROM {} WHERE session_id = ? ORDER BY time_created, id"
        messages: dict[str, dict[str, Any]] = {
            id: {"info": _decode(data), "parts": []}
            for id, data in connection.execute(query.format("id", "message"), [session])
        }
        for id, data in connection.execute(query.format("message_id", "part"), [session]):
            if id in messages:
                messages[id]["parts"].append(_decode(data))
    folder, parent = row or (None, None)
    export = {"info": {"id": session, "directory": folder}, "messages": list(messages.values())}
    transcript = _read(log, [export])
    transcript.parent = str(parent or "")
    return [transcript]


@contextmanager
def _connect(database: Path) -> Iterator[sqlite3.Connection]:
    # With no journal beside it nobody is writing, and even a read-only connection would create one.
    in_use = any(Path(f"{database.resolve()}-{suffix}").exists() for suffix in ("wal", "journal"))
    address = f"{database.resolve().as_uri()}?mode=ro{'' if in_use else '&immutable=1'}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=LOCK_WAIT_SECONDS)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            yield connection
    except sqlite3.Error as error:
        reason = "unknown format" if "no such table" in str(error) else "unreadable database"
        raise UnreadableLog(reason, f"cannot be read as an opencode database ({error})") from None


def _decode(data: bytes | None) -> Any:
    try:
        return msgspec.json.decode(data or b"")
    except (ValueError, RecursionError):
        values, fault = values_in(data or b"")
        return values[0] if values and not fault else None


def _read(log: Log, documents: list[Any]) -> Transcript:
    transcript = Transcript("opencode")
    for export in filter(None, (log.convert(document, _Export) for document in documents)):
        transcript.id = transcript.id or export.info.id
        transcript.delegated |= bool(export.info.parent)
        transcript.move_to(export.info.directory)
        for message in filter(None, (log.convert(value, _Message) for value in export.messages)):
            parts = [part for value in message.parts if (part := log.convert(value, _Part))]
            transcript.begin(message.info.time.created)
            transcript.move_to(message.info.path.get("cwd"))
            (_user if message.info.role == "user" else _assistant)(transcript, message.info, parts)
    return transcript


def _text(parts: list[_Part]) -> str:
    return "\n".join(part.text for part in parts if part.type == "text" and not part.synthetic).strip()


def _user(transcript: Transcript, info: _MessageInfo, parts: list[_Part]) -> None:
    text = _text(parts)
    if len(text) > 2 and text[0] == text[-1] == '"' and '"' not in text[1:-1].replace('\\"', ""):
        text = text[1:-1].replace('\\"', '"')  # `opencode run` quotes its argument
    if any(part.type == "compaction" for part in parts):
        transcript.compacted()
    elif text or any(part.type == "file" for part in parts):
        transcript.prompt(text, info.time.created, "typed" if text else "attachment")


def _assistant(transcript: Transcript, info: _MessageInfo, parts: list[_Part]) -> None:
    if info.error is None and info.summary is not True:
        transcript.answered(info.time.created)
        transcript.reply(_text(parts))
    for part in parts:
        if part.type == "tool" and (state := part.state):
            call = transcript.call(
                transcript.step(info.time.created), part.call_id, part.tool, state.input, state.time.start
            )
            failed = state.status != "completed" or bool((state.metadata or {}).get("exit"))
            transcript.settle(call, state.output or state.error, failed)
    if info.error and info.error.name != "MessageAbortedError":
        data = info.error.data
        transcript.error(data.message or info.error.name, data.status_code, info.time.created)
