"""The neutral format, which any loop can write. docs/logs.md describes it."""

from typing import Any

from msgspec import Struct

from replay_corpus._formats.transcript import Transcript
from replay_corpus._model import PromptKind, Search
from replay_corpus._paths import resolve
from replay_corpus._problems import UnreadableLog
from replay_corpus._stream import Log

NAME = "agent-hooks-session"
VERSION = 1

_TYPES = ("session", "prompt", "tool_call", "reply", "model_error", "compaction")


class _Search(Struct):
    query: str
    files: list[str] = []
    capped: bool = False


class _Record(Struct):
    type: str = ""
    time: str | float | None = None
    version: int = VERSION
    id: str = ""
    host: str = "python"
    cwd: str | None = None
    commit: str | None = None
    branch: str | None = None
    text: str = ""
    kind: PromptKind = "typed"
    name: str = ""
    input: dict[str, Any] = {}
    result: str = ""
    failed: bool = False
    subagent: bool = False
    reads: list[str] = []
    edits: list[str] = []
    searches: list[_Search] = []
    message: str = ""
    status: int | None = None


def recognizes(record: dict[str, Any]) -> bool:
    return record.get("format") == NAME


def read(log: Log) -> list[Transcript]:
    transcripts: list[Transcript] = []
    for record in log.records(_Record, _TYPES):
        if record.type == "session" or not transcripts:
            transcripts.append(_open(record))
        _take(transcripts[-1], record)
    return transcripts


def _open(header: _Record) -> Transcript:
    if header.version > VERSION:
        explanation = f"format version {header.version} is newer than this release reads ({VERSION}): upgrade"
        raise UnreadableLog("newer format", explanation)
    transcript = Transcript(header.host)
    if header.type == "session":
        transcript.id, transcript.commit, transcript.branch = (
            header.id,
            header.commit or "",
            header.branch or "",
        )
    return transcript


def _take(transcript: Transcript, record: _Record) -> None:
    transcript.begin(record.time)
    transcript.move_to(record.cwd)
    if record.type == "prompt":
        transcript.prompt(record.text, record.time, record.kind)
    elif record.type == "tool_call":
        _call(transcript, record)
    elif record.type == "reply":
        transcript.answered(record.time)
        transcript.reply(record.text)
    elif record.type == "model_error":
        transcript.error(record.message, record.status, record.time)
    elif record.type == "compaction":
        transcript.compacted()


def _call(transcript: Transcript, record: _Record) -> None:
    def paths(names: list[str]) -> tuple[str, ...]:
        return tuple(path for name in names if (path := resolve(name, transcript.folder)))

    if not record.subagent:
        transcript.answered(record.time)
    id = record.id or f"{transcript.id}:{len(transcript.marks)}"
    step = transcript.step(record.time, transcript.subagent() if record.subagent else None)
    call = transcript.call(
        step, id, record.name, record.input, f"{transcript.id} {record.time}", record.subagent
    )
    transcript.settle(call, record.result, record.failed)
    call.reads = paths(record.reads) or call.reads
    call.edits = () if record.failed else paths(record.edits) or call.edits
    if record.searches:
        call.searches = tuple(
            Search(
                query=search.query, files=paths(search.files), capped=search.capped, empty=not search.files
            )
            for search in record.searches
        )
