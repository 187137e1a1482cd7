"""Codex: tool calls as the API sent them, and separate events that say what each call did."""

import json
import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from replay_corpus.effects.tools import PendingCall, command_text
from replay_corpus.formats.fingerprints import is_unique
from replay_corpus.formats.format import Format, Origin, first_text, place
from replay_corpus.formats.threads import OpenStep, usage_of
from replay_corpus.formats.transcript import Transcript, arguments_of
from replay_corpus.model import Usage
from replay_corpus.paths import resolve
from replay_corpus.stream import Log

_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted", "token_usage_record")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_INJECTED = re.compile(
    r"# AGENTS\.md instructions|<(?:environment_context|user_instructions|recommended_plugins|turn_aborted"
    r"|heartbeat|skill|user_shell_command|subagent_notification|hook_prompt|codex_internal_context"
    r"|goal_context|user_action|/?image)\b|Warning: apply_patch was requested"
)
_REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Process|Original token|Exit code|Script|Total).*\n)+Output:\n?"
)
_FAILED = re.compile(r"(?:Process exited with code|Exit code:) (?!0\b)|Script failed")
_REFUSED = re.compile(
    r"apply_patch verification failed|patch rejected|\w+ failed|failed to |aborted|rejected"
)
_STRING = re.compile(r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`""", re.S)
_KEY_BEFORE = re.compile(r"""\b(cmd|command|workdir)["']?\s*:\s*\Z""")
_ESCAPE = re.compile(r"\\(.)", re.S)


class _Part(Struct, gc=False):
    text: str = ""


class _Item(Struct, gc=False):
    type: str = ""
    id: str = ""
    content: list[_Part] | str | None = None
    command: list[str] | str | None = None
    cwd: str | None = None
    aggregated_output: str | None = None
    exit_code: int | None = None
    status: str | None = None
    changes: dict[str, Any] | None = None


class _Tokens(Struct, gc=False):
    input_tokens: int = 0
    """Cached tokens included."""
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0
    output_tokens: int = 0

    def usage(self) -> Usage | None:
        written, read = self.cache_write_input_tokens, self.cached_input_tokens
        return usage_of(self.input_tokens - written - read, written, read, self.output_tokens)


class _TokenCount(Struct, gc=False):
    total_token_usage: _Tokens | None = None
    last_token_usage: _Tokens | None = None


class _Payload(Struct, gc=False):
    type: str = ""
    id: str | None = None
    cwd: str | None = None
    git: dict[str, Any] | None = None
    source: Any = None
    session_id: Any = None
    thread_source: Any = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    cli_version: str | None = None
    response_id: str | None = None
    summary: Any = None
    subagent_history_start_ordinal: int | None = None
    role: str | None = None
    content: list[_Part] | str | None = None
    message: Any = None
    name: str | None = None
    call_id: str | None = None
    arguments: str | dict[str, Any] | None = None
    input: str | None = None
    action: Any = None
    output: str | list[_Part] | dict[str, Any] | None = None
    success: bool | None = None
    changes: dict[str, Any] | None = None
    item: _Item | None = None
    error: Any = None
    last_agent_message: str | None = None
    model: str | None = None
    usage: _Tokens | None = None
    info: _TokenCount | None = None


class _Record(Struct, gc=False):
    type: str = ""
    timestamp: str | None = None
    ordinal: int | None = None
    payload: _Payload | None = None


def _recognizes(record: dict[str, Any]) -> bool:
    return record.get("type") in _TYPES and "payload" in record


def _read(log: Log) -> list[Transcript]:
    reader = _Reader()
    for record in log.records(_Record, _TYPES):
        if record.payload and (record.ordinal is None or record.ordinal >= reader.first_own_ordinal):
            reader.take(record.type, record.payload, record.timestamp)
    return [reader.transcript]


class _Reader:
    def __init__(self) -> None:
        self.transcript = Transcript(FORMAT.host)
        self.first_own_ordinal = 0
        self._calls: dict[str, PendingCall] = {}
        self._script: PendingCall | None = None
        """The turn's latest JavaScript call, to which events with no call id belong."""
        self._reported: set[tuple[str, str]] = set()
        """The scripts whose commands or patches came as events, and need not be guessed from their text."""
        self._prompt_forms: set[str] = set()
        """The kinds of record that have carried the present prompt: each is written up to three times."""
        self._last_error = ""
        self._model = ""
        self._step: OpenStep | None = None
        """The model call under way. Its usage is logged last, and ends it."""
        self._ended: OpenStep | None = None
        self._reasoning_size = 0
        """Reasoning is logged before anything else of its step."""
        self._logs_usage = False
        self._got_output = False
        """A call of the step has returned. In a log with no usage, that is the only sign of the step's end."""
        self._last_total: _Tokens | None = None
        self._has_usage_records = False

    def take(self, kind: str, payload: _Payload, stamp: str | None) -> None:
        if kind == "response_item":
            self._response(payload, stamp)
        elif kind == "event_msg":
            self._event(payload, stamp)
        elif kind == "turn_context":
            self.transcript.move_to(payload.cwd)
            self._model = payload.model or self._model
        elif kind == "token_usage_record" and payload.usage:
            self._model = payload.model or self._model
            self._has_usage_records = True
            self._end_step(payload.usage, stamp, payload.response_id or "")
        elif kind == "compacted":
            self._compacted(_dig(payload.message))
        elif kind == "session_meta" and not self.transcript.id:
            self._meta(payload, stamp)

    def _meta(self, meta: _Payload, stamp: str | None) -> None:
        transcript = self.transcript
        transcript.id = meta.id or ""
        transcript.forked_from, transcript.version = meta.forked_from_id or "", meta.cli_version or ""
        transcript.begin(stamp)
        transcript.move_to(meta.cwd)
        transcript.commit = _dig(meta.git, "commit_hash")
        transcript.branch = _dig(meta.git, "branch")
        spawner = _dig(meta.source, "subagent", "thread_spawn", "parent_thread_id")
        root = meta.session_id if meta.thread_source == "subagent" and meta.session_id != meta.id else None
        transcript.parent = meta.parent_thread_id or spawner or _dig(root)
        self.first_own_ordinal = meta.subagent_history_start_ordinal or 0

    def _response(self, item: _Payload, stamp: str | None) -> None:
        if item.type in _CALLS:
            self._call(item.call_id or item.id or "", item.name or "local_shell", _arguments(item), stamp)
        elif item.type.endswith("_call_output"):
            if call := self.transcript.waiting(item.call_id or ""):
                self._output(call, *_unwrap(item.output))
            self._got_output = True
        elif item.role == "assistant":
            self._say("\n".join(_texts(item.content)), stamp)
        elif item.type == "reasoning":
            parts = item.summary if isinstance(item.summary, list) else []
            self._reasoning_size += sum(map(len, _texts(item.content) + [_dig(p, "text") for p in parts]))
        elif item.role:
            self.transcript.received(sum(map(len, _texts(item.content))))
            if item.role == "user":
                self._prompt("response", _texts(item.content), stamp)

    def _compacted(self, summary: str) -> None:
        """The call that wrote the summary is logged just before, like any other step."""
        step = self._step or self._ended
        if step and not step.calls and step.text[:100] in summary:
            self.transcript.wrote_summary(step)
        self._step = self._ended = None
        self.transcript.compacted(summary_size=len(summary))

    def _event(self, event: _Payload, stamp: str | None) -> None:
        if event.type == "item_completed" and event.item:
            self._item(event.item, stamp)
        elif event.type == "token_count" and event.info:
            self._token_count(event.info, stamp)
        elif event.type == "user_message" and isinstance(event.message, str):
            self._prompt("event", [event.message], stamp)
        elif event.type == "patch_apply_end":
            self._changes(event.call_id or "", event.changes, event.success is not False, stamp)
        elif event.type in ("error", "stream_error") and isinstance(event.message, str):
            self._error(event.message, stamp)
        elif event.type == "task_complete":
            self.transcript.reply(event.last_agent_message or "")
            if (message := _dig(event.error, "message")) != self._last_error and message:
                self._error(message, stamp)

    def _item(self, item: _Item, stamp: str | None) -> None:
        if item.type == "UserMessage":
            self._prompt("item", _texts(item.content), stamp)
        elif item.type == "AgentMessage":
            self._say("\n".join(_texts(item.content)), stamp)
        elif item.type == "ContextCompaction":
            self.transcript.compacted()
        elif item.type == "FileChange":
            self._changes(item.id, item.changes, item.status in ("completed", None), stamp)
        elif item.type == "CommandExecution" and item.id not in self._calls:
            output, failed = item.aggregated_output or "", bool(item.exit_code)
            if script := self._script:
                self._reported.add((script.id, "commands"))
                folder = resolve(item.cwd or "") or script.folder
                script.run(command_text(item.command), folder, output, failed)
            else:
                arguments = {"command": item.command, "workdir": item.cwd}
                self.transcript.finish(self._call(item.id, "exec_command", arguments, stamp), output, failed)

    def _prompt(self, form: str, texts: list[str], stamp: str | None) -> None:
        text = "\n".join(text for text in texts if not _INJECTED.match(text.lstrip()))
        if not text.strip():
            return
        if not self._prompt_forms or form in self._prompt_forms:
            request = _REQUEST_HEADING.split(text)[-1].strip()
            self.transcript.prompt(request, stamp, "typed" if request else "attachment")
            self._prompt_forms, self._script, self._last_error = set(), None, ""
            self._step = None
        self._prompt_forms.add(form)

    def _current_step(self, stamp: str | None) -> OpenStep:
        if self._step is None or (self._got_output and not self._logs_usage):
            self._step, self._got_output = self.transcript.step(stamp), False
            self._step.model = self._model
        self._step.written += self._reasoning_size
        self._reasoning_size = 0
        return self._step

    def _say(self, text: str, stamp: str | None) -> None:
        self._answered(stamp)
        self.transcript.reply(text)
        self._current_step(stamp).say(text)

    def _token_count(self, count: _TokenCount, stamp: str | None) -> None:
        """A count is written again when rate limits change, and newer releases first write it as a record."""
        is_new = count.total_token_usage is None or count.total_token_usage != self._last_total
        self._last_total = count.total_token_usage
        if is_new and count.last_token_usage and not self._has_usage_records:
            self._end_step(count.last_token_usage, stamp)

    def _end_step(self, tokens: _Tokens, stamp: str | None, id: str = "") -> None:
        if usage := tokens.usage():
            self._logs_usage = True
            self._ended = self._current_step(stamp)
            self._ended.id, self._ended.usage = id, usage
            self._ended.model = self._model
            self._step = None

    def _answered(self, stamp: str | None) -> None:
        self.transcript.answered(stamp)
        self._prompt_forms = set()

    def _error(self, message: str, stamp: str | None) -> None:
        self._last_error = message
        self.transcript.error(message, None, stamp)

    def _call(self, id: str, name: str, arguments: dict[str, Any], stamp: str | None) -> PendingCall:
        self._answered(stamp)
        # A fork writes its copies with new times, so the time is left out when the id is unique.
        call = self._calls[id] = self.transcript.call(
            self._current_step(stamp), id, name, arguments, None if is_unique(id) else stamp
        )
        if name == "exec":
            self._script = call
        return call

    def _changes(self, id: str, changes: dict[str, Any] | None, applied: bool, stamp: str | None) -> None:
        call = self._calls.get(id) or self._script or self._call(id, "apply_patch", {}, stamp)
        self._reported.add((call.id, "patches"))
        for name, change in (changes or {}).items() if applied else ():
            paths = (resolve(path, call.folder) for path in (name, _dig(change, "move_path")))
            call.edits += tuple(filter(None, paths))

    def _output(self, call: PendingCall, output: str, failed: bool) -> None:
        if call.name == "exec" and isinstance(script := call.input.get("input"), str):
            folder, commands, patches = _read_script(script, call.folder)
            if (call.id, "commands") not in self._reported:
                call.run("\n".join(commands), folder, output, failed)
            if patches and (call.id, "patches") not in self._reported and not failed:
                call.patch("\n".join(patches), call.folder)
        self.transcript.finish(call, output, failed)


def _read_script(script: str, folder: str) -> tuple[str, list[str], list[str]]:
    """The working directory, shell commands and patches among a script's string literals."""
    commands, others, patches = [], [], []
    for literal in _STRING.finditer(script):
        named = _KEY_BEFORE.search(script, max(literal.start() - 30, 0), literal.start())
        key, text = named[1] if named else "", literal[0][1:-1]
        if "\\" in text:
            text = _ESCAPE.sub(lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text)
        if key == "workdir":
            folder = resolve(text, folder) or folder
        elif key:
            commands.append(text)
        elif "*** Begin Patch" in text:
            patches.append(text)
        elif " " in text:
            others.append(text)
    # With no literal `cmd`, the script maps a list of commands over the tool.
    return folder, commands or (others if "exec_command" in script else []), patches


def _arguments(item: _Payload) -> dict[str, Any]:
    return arguments_of(item.arguments or item.action) if item.input is None else {"input": item.input}


def _unwrap(output: str | list[_Part] | dict[str, Any] | None) -> tuple[str, bool]:
    """The output without Codex's header, and whether it reports a failure."""
    text = _dig(output, "content") if isinstance(output, dict) else "\n".join(_texts(output))
    if header := _HEADER.match(text):
        return text[header.end() :].lstrip("\n"), _FAILED.search(header[0]) is not None
    if text.startswith('{"output":'):  # releases of 2025
        try:
            wrapped = json.loads(text)
            return _dig(wrapped, "output").encode(errors="replace").decode(), bool(
                wrapped["metadata"]["exit_code"]
            )
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
    return text, _REFUSED.match(text) is not None


def _texts(content: str | list[_Part] | None) -> list[str]:
    return [content] if isinstance(content, str) else [part.text for part in content or ()]


def _dig(value: Any, *keys: str) -> str:
    """The text under nested keys, or "" if there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def _places(checkouts: list[Path]) -> list[Path]:
    home = place("CODEX_HOME", Path.home() / ".codex")
    return [home / "sessions", home / "archived_sessions"]


def _origin(start: bytes) -> Origin:
    return Origin(first_text(start, "cwd"), first_text(start, "commit_hash"), first_text(start, "branch"))


FORMAT = Format("codex", "Codex", _read, _recognizes, places=_places, origin=_origin)
