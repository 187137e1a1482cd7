"""Gemini CLI: one JSON document, or lines in which a message is written again as it changes."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from msgspec import Struct, field

from replay_corpus._formats.transcript import Transcript
from replay_corpus._paths import MAX_PATH_CHARS
from replay_corpus._stream import Log

_TYPES = ("user", "gemini", "error")
_CONTEXT = re.compile(
    r"<(session_context|hook_context)>.*?(?:</\1>|\Z)|--- Content from referenced files ---.*", re.S
)
_DOCUMENT = re.compile(rb'\s*\{.*(?:"(?:projectHash|startTime)"\s*:|"type"\s*:\s*"gemini")', re.S)
_SHELL_OUTPUT = re.compile(
    r"(?:Command: .*?\n)?Output: (.*?)(?:\n(?:Error|Exit Code|Process Group PGID): .*)?", re.S
)
_EXIT_CODE = re.compile(r"^Exit Code: [1-9]", re.M)


class _Response(Struct):
    response: dict[str, Any] = {}


class _Part(Struct, rename="camel"):
    text: str = ""
    function_response: _Response | None = None


class _ToolCall(Struct):
    id: str = ""
    name: str = ""
    args: dict[str, Any] | None = None
    status: str = "success"
    result: list[_Part] | str | None = None


class _Record(Struct, rename="camel"):
    """A header, a message or an update."""

    session_id: str | None = None
    project_hash: str | None = None
    kind: str | None = None
    id: str | None = None
    type: str = ""
    timestamp: str | None = None
    content: str | list[_Part | str] | _Part | None = None
    tool_calls: list[_ToolCall] | None = None
    messages: list[Any] = []
    update: "_Record | None" = field(default=None, name="$set")


def recognizes(record: dict[str, Any]) -> bool:
    return ("sessionId" in record and "projectHash" in record) or record.get("type") == "gemini"


def opens_document(start: bytes) -> bool:
    return b'"messages"' in start and _DOCUMENT.match(start) is not None


def read(log: Log) -> list[Transcript]:
    return [_read(log, log.records(_Record, _TYPES))]


def read_document(log: Log) -> list[Transcript]:
    return [_read(log, filter(None, (log.convert(document, _Record) for document in log.documents())))]


def _read(log: Log, records: Iterable[_Record]) -> Transcript:
    transcript = Transcript("gemini-cli")
    project_hash = ""
    latest: dict[object, _Record] = {}
    for record in records:
        transcript.id = transcript.id or record.session_id or ""
        project_hash = project_hash or record.project_hash or ""
        transcript.delegated |= record.kind == "subagent"
        listed = (log.convert(value, _Record) for value in (record.update or record).messages)
        for message in filter(None, (record, *listed)):
            if message.type in _TYPES:
                latest[message.id or len(latest)] = message
    transcript.move_to(log.folder or _hashed_folder(project_hash, latest.values()))
    for message in latest.values():
        _take(transcript, message)
    return transcript


def _hashed_folder(project_hash: str, messages: Iterable[_Record]) -> str | None:
    """The log holds only the SHA-256 of its working directory, which the start of some path may match."""
    arguments = (call.args or {} for message in messages for call in message.tool_calls or ())
    paths = {str(args.get("file_path") or args.get("absolute_path"))[:MAX_PATH_CHARS] for args in arguments}
    folders = {path[: slash.start()] for path in paths for slash in re.finditer(r"[\\/]", path)}
    return next((folder for folder in folders if sha256(folder.encode()).hexdigest() == project_hash), None)


def _take(transcript: Transcript, message: _Record) -> None:
    parts = message.content if isinstance(message.content, list) else [message.content or ""]
    text = "\n".join(part if isinstance(part, str) else part.text for part in parts)
    transcript.begin(message.timestamp)
    if message.type == "user":
        if prompt := _CONTEXT.sub("", text).strip():
            transcript.prompt(prompt, message.timestamp)
    elif message.type == "gemini":
        transcript.answered(message.timestamp)
        transcript.reply(text)
        step = transcript.step(message.timestamp)
        step.say(text)
        for made in message.tool_calls or ():
            call = transcript.call(step, made.id, made.name, made.args or {}, message.timestamp)
            transcript.settle(call, *_outcome(made))
    elif text.startswith("[API Error: "):
        transcript.error(text.removeprefix("[API Error: ").removesuffix("]"), None, message.timestamp)


def _outcome(call: _ToolCall) -> tuple[str, bool]:
    failed = call.status != "success"
    if not isinstance(call.result, list):
        return call.result or "", failed
    responses = [part.function_response.response for part in call.result if part.function_response]
    output = "\n".join(str(response.get("output") or response.get("error") or "") for response in responses)
    failed = failed or any(response.get("error") for response in responses)
    if call.name == "run_shell_command" and (shell := _SHELL_OUTPUT.fullmatch(output)):
        return shell[1], failed or _EXIT_CODE.search(output) is not None
    return output, failed
