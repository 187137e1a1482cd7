"""Gemini CLI: one JSON document, or lines in which a message is written again as it changes."""

import os
import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import Struct, field

from replay_corpus.effects.tools import without_added_text
from replay_corpus.formats.format import Format, Origin, first_text, place
from replay_corpus.formats.threads import usage_of
from replay_corpus.formats.transcript import Transcript
from replay_corpus.paths import MAX_PATH_CHARS
from replay_corpus.stream import Log

_TYPES = ("user", "gemini", "error")
_CONTEXT = re.compile(
    r"<(session_context|hook_context)>.*?(?:</\1>|\Z)|--- Content from referenced files ---.*", re.S
)
_DOCUMENT = re.compile(rb'\s*\{.*(?:"(?:projectHash|startTime)"\s*:|"type"\s*:\s*"gemini")', re.S)
_SHELL_OUTPUT = re.compile(
    r"(?:Command: .*?\n)?Output: (.*?)(?:\n(?:Error|Exit Code|Process Group PGID): .*)?", re.S
)
_UNTRUSTED = re.compile(r"<untrusted_context[^>]*>\n?(.*?)(?:\n?</untrusted_context>|\Z)", re.S)
_SUMMARY_RECEIVED = "Got it. Thanks for the additional context!"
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


class _Tokens(Struct):
    input: int = 0
    """Cached tokens included."""
    cached: int = 0
    tool: int = 0
    output: int = 0
    thoughts: int = 0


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
    thoughts: Any = None
    tokens: _Tokens | None = None
    model: str | None = None
    messages: list[Any] = []
    update: "_Record | None" = field(default=None, name="$set")

    @property
    def text(self) -> str:
        parts = self.content if isinstance(self.content, list) else [self.content or ""]
        return "\n".join(part if isinstance(part, str) else part.text for part in parts)


def _recognizes(record: dict[str, Any]) -> bool:
    return ("sessionId" in record and "projectHash" in record) or record.get("type") == "gemini"


def _opens_document(start: bytes) -> bool:
    return b'"messages"' in start and _DOCUMENT.match(start) is not None


def _read_lines(log: Log) -> list[Transcript]:
    return [_read(log, log.records(_Record, _TYPES))]


def _read_document(log: Log) -> list[Transcript]:
    return [_read(log, filter(None, (log.convert(document, _Record) for document in log.documents())))]


def _read(log: Log, records: Iterable[_Record]) -> Transcript:
    transcript = Transcript(FORMAT.host)
    project_hash = ""
    history = _History()
    for record in records:
        transcript.id = transcript.id or record.session_id or ""
        project_hash = project_hash or record.project_hash or ""
        transcript.delegated |= record.kind == "subagent"
        listed = (log.convert(value, _Record) for value in (record.update or record).messages)
        for message in filter(None, (record, *listed)):
            history.add(message)
    path = PurePosixPath(log.path.replace("\\", "/"))
    if transcript.delegated and path.parent.parent.name == "chats":
        transcript.parent, transcript.id = path.parent.name, path.name.partition(".")[0]
    transcript.move_to(log.folder or _hashed_folder(project_hash, history.messages.values()))
    for message in history.messages.values():
        _take(transcript, message)
    return transcript


class _History:
    """The last version of each message, without what a compaction adds.

    A compaction adds a summary as a user message, a fixed answer to it, and new copies of the latest messages.
    """

    def __init__(self) -> None:
        self.messages: dict[object, _Record] = {}
        self._prompts: set[str] = set()
        self._added: set[object] = set()
        self._copying = False

    def add(self, message: _Record) -> None:
        key = message.id or len(self.messages)
        original = message.type not in _TYPES or bool(message.tokens or message.tool_calls)
        self._copying &= not original
        if message.type not in _TYPES or key in self._added:
            return
        if message.type == "gemini" and not original and message.text == _SUMMARY_RECEIVED:
            summary = _Record()
            if self.messages:
                summary_key, summary = self.messages.popitem()
                self._added.add(summary_key)
            self.messages[key], self._copying = _Record(type="compaction", content=summary.text), True
            self._added.add(key)
        elif (
            self._copying
            and key not in self.messages
            and (message.type == "gemini" or _prompt(message) in self._prompts)
        ):
            self._added.add(key)
        else:
            self.messages[key] = message
            if message.type == "user":
                self._prompts.add(_prompt(message))


def _prompt(message: _Record) -> str:
    return _CONTEXT.sub("", message.text).strip()


def _hashed_folder(project_hash: str, messages: Iterable[_Record]) -> str | None:
    """The log holds only the SHA-256 of its working directory, which the start of some path may match."""
    arguments = (call.args or {} for message in messages for call in message.tool_calls or ())
    paths = {str(args.get("file_path") or args.get("absolute_path"))[:MAX_PATH_CHARS] for args in arguments}
    folders = {path[: slash.start()] for path in paths for slash in re.finditer(r"[\\/]", path)}
    return next((folder for folder in folders if sha256(folder.encode()).hexdigest() == project_hash), None)


def _take(transcript: Transcript, message: _Record) -> None:
    text = message.text
    transcript.begin(message.timestamp)
    if message.type == "user":
        transcript.received(len(text.strip()))
        if prompt := _prompt(message):
            transcript.prompt(prompt, message.timestamp)
    elif message.type == "compaction":
        transcript.compacted(summary_size=len(text))
    elif message.type == "gemini":
        transcript.answered(message.timestamp)
        transcript.reply(text)
        step = transcript.step(message.timestamp)
        thoughts = message.thoughts if isinstance(message.thoughts, list) else []
        step.id = message.id or ""
        step.written = sum(
            len(str(each.get("description", ""))) for each in thoughts if isinstance(each, dict)
        )
        step.say(text)
        used, step.model = message.tokens or _Tokens(), message.model or ""
        step.usage = usage_of(
            used.input + used.tool - used.cached, 0, used.cached, used.output + used.thoughts
        )
        for made in message.tool_calls or ():
            call = transcript.call(step, made.id, made.name, made.args or {}, message.timestamp)
            transcript.finish(call, *_outcome(made))
    elif text.startswith("[API Error: "):
        transcript.error(text.removeprefix("[API Error: ").removesuffix("]"), None, message.timestamp)


def _outcome(call: _ToolCall) -> tuple[str, bool]:
    failed = call.status != "success"
    if not isinstance(call.result, list):
        return call.result or "", failed
    responses = [part.function_response.response for part in call.result if part.function_response]
    output = "\n".join(str(response.get("output") or response.get("error") or "") for response in responses)
    output = _UNTRUSTED.sub(r"\1", without_added_text(output))
    failed = failed or any(response.get("error") for response in responses)
    if call.name == "run_shell_command" and (shell := _SHELL_OUTPUT.fullmatch(output)):
        return shell[1], failed or _EXIT_CODE.search(output) is not None
    return output, failed


def _project_root(file: str) -> str:
    project, chats, _ = file.rpartition(f"{os.sep}chats{os.sep}")
    try:
        return Path(project, ".project_root").read_text("utf-8-sig", "replace").strip() if chats else ""
    except OSError:
        return ""


FORMAT = Format(
    "gemini-cli",
    "Gemini CLI",
    _read_lines,
    _recognizes,
    opens_document=_opens_document,
    read_document=_read_document,
    places=lambda checkouts: sorted(place("GEMINI_CLI_HOME", Path.home()).glob(".gemini/tmp/*/chats")),
    origin=lambda start: Origin(folder_hash=first_text(start, "projectHash")),
    folder_of=_project_root,
)
