"""Copilot CLI, and Copilot in VS Code: one event a line, with subagents' events among them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from replay_corpus.formats.format import Format, Origin, first_text, place, text_in_file
from replay_corpus.formats.threads import OpenStep, OpenSubagent, usage_of
from replay_corpus.formats.transcript import Transcript, arguments_of
from replay_corpus.model import Usage
from replay_corpus.paths import local_path
from replay_corpus.stream import Log

_TYPES = (
    "session.start", "session.resume", "session.context_changed", "session.usage_record", "session.error",
    "session.compaction_complete", "user.message", "assistant.message", "tool.execution_start",
    "tool.execution_complete", "subagent.started",
)  # fmt: skip
_EXIT_CODE = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*\Z")
_HOOK_TEXT = re.compile(r'\n\nTool "[^"]*" \w+\. Additional guidance from .*', re.S)
_VS_CODE_BUILDS = ("Code", "Code - Insiders", "VSCodium")


class _Context(Struct, gc=False, rename="camel"):
    cwd: str | None = None
    branch: str | None = None
    head_commit: str | None = None


class _Usage(Struct, gc=False, rename="camel"):
    input_tokens: int = 0
    """Cached tokens included."""
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    output_tokens: int = 0
    model: str | None = None

    def usage(self) -> Usage | None:
        written, read = self.cache_write_tokens, self.cache_read_tokens
        return usage_of(self.input_tokens - written - read, written, read, self.output_tokens)


class _Data(Struct, gc=False, rename="camel"):
    session_id: str | None = None
    context: _Context | str | None = None
    cwd: str | None = None
    content: str | None = None
    transformed_content: str | None = None
    reasoning_text: str | None = None
    copilot_version: str | None = None
    trigger: str | None = None
    pre_compaction_tokens: int | None = None
    summary_content: str | None = None
    compaction_tokens_used: _Usage | None = None
    source: str | None = None
    attachments: list[Any] | None = None
    model: str | None = None
    usage: _Usage | None = None
    tool_call_id: str = ""
    parent_tool_call_id: str | None = None
    tool_name: str = ""
    arguments: Any = None
    success: bool | None = None
    result: Any = None
    error: Any = None
    message: str | None = None
    status_code: int | None = None


class _Event(Struct, gc=False, rename="camel"):
    type: str = ""
    timestamp: str | None = None
    agent_id: str | None = None
    data: _Data = field(default_factory=_Data)


def _recognizes(record: dict[str, Any]) -> bool:
    return record.get("type") in _TYPES and isinstance(record.get("data"), dict)


def _read(log: Log) -> list[Transcript]:
    reader = _Reader()
    reader.transcript.move_to(log.folder)
    for event in log.records(_Event, _TYPES):
        reader.take(event)
    reader.end()
    return [reader.transcript]


class _Reader:
    def __init__(self) -> None:
        self.transcript = Transcript(FORMAT.host)
        self._starting_calls: dict[str, str] = {}
        """The id of the call that started each subagent."""
        self._steps: dict[str, OpenStep] = {}
        """The latest step of each thread."""
        self._usage: dict[str, _Event] = {}
        """Each thread's latest usage record, until the message that it belongs to arrives."""
        self._model = ""

    def end(self) -> None:
        for thread in list(self._usage):
            self._count_unclaimed(thread)

    def take(self, event: _Event) -> None:
        transcript, kind, data = self.transcript, event.type, event.data
        if kind == "subagent.started" and event.agent_id:
            self._starting_calls[event.agent_id] = data.tool_call_id
        thread = (
            data.parent_tool_call_id or self._starting_calls.get(event.agent_id or "", event.agent_id) or ""
        )
        subagent = transcript.subagent(thread, event.agent_id or "") if thread else None
        if kind == "user.message":
            transcript.received(len(data.transformed_content or data.content or ""), subagent)
        if kind == "session.usage_record" and data.usage:
            self._count_unclaimed(thread)
            self._usage[thread] = event
        elif kind == "assistant.message":
            self._message(event, thread, subagent)
        elif kind == "tool.execution_start":
            step = self._steps.get(thread) or transcript.step(event.timestamp, subagent)
            arguments = arguments_of(data.arguments)
            transcript.call(
                step, data.tool_call_id, data.tool_name, arguments, event.timestamp, bool(subagent)
            )
        elif kind == "tool.execution_complete":
            self._result(data)
        elif kind == "session.compaction_complete" and data.success is not False:
            self._compaction(event, thread, subagent)
        elif subagent is None:
            self._main_thread(event)
        elif kind == "user.message":
            subagent.brief = subagent.brief or data.content or ""

    def _main_thread(self, event: _Event) -> None:
        transcript, kind, data = self.transcript, event.type, event.data
        context = data.context if isinstance(data.context, _Context) else _Context(data.cwd)
        if kind in ("session.start", "session.resume", "session.context_changed"):
            transcript.move_to(context.cwd)
        if kind == "session.start" and not transcript.id:
            transcript.id, transcript.version = data.session_id or "", data.copilot_version or ""
            transcript.commit, transcript.branch = context.head_commit or "", context.branch or ""
        elif kind == "user.message" and data.source in (None, "user") and (data.content or data.attachments):
            transcript.prompt(data.content or "", event.timestamp, "typed" if data.content else "attachment")
            self._steps.pop("", None)
        elif kind == "session.error":
            transcript.error(data.message or "Unknown error", data.status_code, event.timestamp)
        transcript.begin(event.timestamp)

    def _message(self, event: _Event, thread: str, subagent: OpenSubagent | None) -> None:
        step = self._steps[thread] = self.transcript.step(event.timestamp, subagent)
        step.model, step.written = event.data.model or "", len(event.data.reasoning_text or "")
        step.say(event.data.content or "")
        if used := self._usage.pop(thread, _Event()).data.usage:
            step.model, step.usage = step.model or used.model or "", used.usage()
        if subagent is None:
            self._model = step.model
            self.transcript.answered(event.timestamp)
            self.transcript.reply(event.data.content or "")

    def _compaction(self, event: _Event, thread: str, subagent: OpenSubagent | None) -> None:
        data = event.data
        if used := self._usage.pop(thread, _Event()).data.usage or data.compaction_tokens_used:
            step = self.transcript.side_call("compaction", event.timestamp)
            step.model, step.usage = used.model or self._model, used.usage()
        self.transcript.compacted(
            subagent,
            trigger=data.trigger,
            tokens_before=data.pre_compaction_tokens,
            summary_size=len(data.summary_content or ""),
        )

    def _count_unclaimed(self, thread: str) -> None:
        """A usage record that no message followed is still a call that was paid for."""
        if (event := self._usage.pop(thread, None)) and (used := event.data.usage):
            step = self.transcript.side_call("task", event.timestamp)
            step.model, step.usage = used.model or "", used.usage()

    def _result(self, data: _Data) -> None:
        failed = data.success is False
        if data.result is None and data.error is None:  # VS Code logs no output
            self.transcript.result(data.tool_call_id, None, failed)
            return
        output = _text_at(data.result, "content") or _text_at(data.error, "message")
        whole_size, output = len(output), _HOOK_TEXT.sub("", output)
        if exited := _EXIT_CODE.search(output, max(len(output) - 100, 0)):
            output, failed = output[: exited.start()], failed or exited[1] != "0"
        if call := self.transcript.result(data.tool_call_id, output, failed):
            call.appended_size = whole_size - call.output_size


def _text_at(value: Any, key: str) -> str:
    text = value.get(key) if isinstance(value, dict) else value
    return text if isinstance(text, str) else ""


def _origin(start: bytes) -> Origin:
    return Origin(first_text(start, "cwd"), first_text(start, "headCommit"), first_text(start, "branch"))


def _places(checkouts: list[Path]) -> list[Path]:
    state = place("COPILOT_HOME", Path.home() / ".copilot") / "session-state"
    return sorted([*state.glob("*/events.jsonl"), *state.glob("*.jsonl")])


def _vs_code_places(checkouts: list[Path]) -> Iterator[Path]:
    home = Path.home()
    settings = (
        place("XDG_CONFIG_HOME", home / ".config"),
        home / "Library/Application Support",
        place("APPDATA", home / "AppData/Roaming"),
    )
    for data in (
        *(folder / build for folder in settings for build in _VS_CODE_BUILDS),
        home / ".vscode-server/data",
    ):
        yield from sorted(data.glob("User/workspaceStorage/*/GitHub.copilot-chat/transcripts"))


def _vs_code_workspace(file: str) -> str:
    workspace, found, _ = file.rpartition("GitHub.copilot-chat")
    return local_path(text_in_file(Path(workspace, "workspace.json"), "folder")) if found else ""


FORMAT = Format("copilot-cli", "Copilot CLI", _read, _recognizes, places=_places, origin=_origin)
VS_CODE = Format(
    "vs-code",
    "Copilot in VS Code",
    _read,
    places=_vs_code_places,
    origin=_origin,
    folder_of=_vs_code_workspace,
)
