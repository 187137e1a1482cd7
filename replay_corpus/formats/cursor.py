"""Cursor: prompts and tool calls only. Its logs hold no results, usage, session id or working directory."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import Struct

from replay_corpus.formats.format import Format
from replay_corpus.formats.transcript import Transcript, arguments_of, parse_time
from replay_corpus.model import PromptKind
from replay_corpus.stream import Log

STEP_TIME = timedelta(minutes=1)
"""Allowed for each step before the first known time. Too early a start is safer than one that sees the future."""

_FOLDER = "agent-transcripts"
_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.S)
_TIMESTAMP = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d+), (\d{4}), (\d+):(\d\d)\s?([AP]M)? \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)"
)
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_FROM_HOST = ("Briefly inform the user about the task result", "Your previous response", "<")
_PLAN = "Implement the plan as specified, it is attached for your reference"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    name: str = ""
    input: Any = None


class _Message(Struct, gc=False):
    content: str | list[_Block] = ""


class _Record(Struct, gc=False):
    role: str = ""
    message: _Message | None = None
    type: str = ""
    status: str = ""
    error: str | None = None


def _recognizes(record: dict[str, Any]) -> bool:
    is_message = record.get("role") in ("user", "assistant") and isinstance(record.get("message"), dict)
    return is_message and "type" not in record


def _read(log: Log) -> list[Transcript]:
    reader = _Reader(log)
    for record in log.records(_Record, ("turn_ended",)):
        reader.take(record)
    if reader.transcript.started is None:
        reader.start_before(parse_time(_earliest_file_time(log)))
    return [reader.transcript]


class _Reader:
    def __init__(self, log: Log) -> None:
        self.transcript = Transcript(FORMAT.host)
        self.transcript.move_to(log.folder)
        path = PurePosixPath(log.path.replace("\\", "/"))
        name = path.name.partition(".")[0]
        self.transcript.id = name if _FOLDER in path.parts or _UUID.fullmatch(name) else log.session
        self.transcript.parent = path.parent.parent.name if path.parent.name == "subagents" else ""
        self._steps = 0
        self._unanswered: str | None = None

    def take(self, record: _Record) -> None:
        content = record.message.content if record.message else []
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        text = "\n".join([block.text for block in blocks if block.type == "text"])
        if record.role == "user":
            self.transcript.received(len(text))
            self._user(text)
        elif record.role == "assistant":
            self._assistant(text.replace("[REDACTED]", ""), blocks)
        elif record.status == "error" and record.error and not record.error.startswith("User aborted"):
            self.transcript.error(record.error, None, None)

    def start_before(self, time: datetime | None) -> None:
        if time and self.transcript.started is None:
            self.transcript.started = time - self._steps * STEP_TIME

    def _user(self, text: str) -> None:
        time = _tagged_time(text)
        self.start_before(time)
        query = _QUERY.search(text)
        prompt = (query[1] if query else text).strip()
        from_host = prompt.startswith(_FROM_HOST[:1] if query else _FROM_HOST)
        if not from_host and prompt != self._unanswered and (query or prompt):
            self._unanswered = prompt
            kind: PromptKind = "plan" if _PLAN in prompt else "typed" if prompt else "attachment"
            self.transcript.prompt(prompt, time.isoformat() if time else None, kind)

    def _assistant(self, text: str, blocks: list[_Block]) -> None:
        self._steps += 1
        self._unanswered = None
        self.transcript.reply(text)
        step = self.transcript.step(None)
        step.say(text)
        for block in blocks:
            if block.type == "tool_use":
                id, name = str(len(self.transcript.call_digests)), block.name.removesuffix("_ide")
                arguments = arguments_of(block.input)
                if name in ("CallMcpTool", "CallDynamicTool") and "toolName" in arguments:
                    name = f"mcp__{arguments.get('server') or arguments.get('namespace')}__{arguments['toolName']}"
                    arguments = arguments_of(arguments.get("arguments"))
                self.transcript.call(step, id, name, arguments, self.transcript.id)


def _tagged_time(text: str) -> datetime | None:
    """The time in a tag such as `<timestamp>Thursday, Jul 9, 2026, 3:46 AM (UTC+4)</timestamp>`."""
    if tag := _TIMESTAMP.search(text):
        month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = tag.groups()
        with suppress(ValueError, OverflowError):
            hours = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
            local = datetime(int(year), _MONTHS.index(month) + 1, int(day), hours, int(minute), tzinfo=UTC)
            offset = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
            time = local + offset if sign == "-" else local - offset
            return time if time.year > 2000 else None
    return None


def _earliest_file_time(log: Log) -> float:
    """When the log was saved, or when its file was made on the systems that record that."""
    with suppress(OSError, ValueError):
        return min(log.saved, getattr(os.stat(log.path), "st_birthtime", log.saved))
    return log.saved


def _project_folder(file: str) -> str:
    project, found, _ = file.rpartition(f"{os.sep}{_FOLDER}{os.sep}")
    name = _dashed(os.path.basename(project)) if found else ""
    root, name = (f"{name[:1]}:\\", name[2:]) if os.name == "nt" else ("/", name)
    return name and _folder_named(name, root)


@lru_cache(maxsize=1000)
def _folder_named(dashed: str, parent: str) -> str:
    """Cursor names a project's folder by its path with dashes, which only the disk can turn back into a path."""
    with suppress(OSError):
        for entry in sorted(os.listdir(parent), key=len, reverse=True):
            name, path = _dashed(entry), os.path.join(parent, entry)
            if name == dashed and os.path.isdir(path):
                return path
            if (
                name
                and dashed.startswith(f"{name}-")
                and (found := _folder_named(dashed[len(name) + 1 :], path))
            ):
                return found
    return ""


def _dashed(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


FORMAT = Format(
    "cursor",
    "Cursor",
    _read,
    _recognizes,
    places=lambda checkouts: sorted(Path.home().glob(f".cursor/projects/*/{_FOLDER}")),
    folder_of=_project_folder,
)
