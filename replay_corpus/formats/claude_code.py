"""Claude Code: one record a line. Most "user" records are tool results or text that the program inserted."""

import json
import re
from itertools import chain
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from replay_corpus.effects.excerpts import REPORT_CHARS, clip
from replay_corpus.effects.tools import PendingCall, without_added_text
from replay_corpus.formats.claude_usage import LoggedUsage, update_usage
from replay_corpus.formats.format import Format, Origin, first_text, place
from replay_corpus.formats.threads import OpenStep, OpenSubagent
from replay_corpus.formats.transcript import Transcript
from replay_corpus.model import PromptKind
from replay_corpus.stream import Log

_TYPES = ("user", "assistant", "system", "progress", "attachment", "cost-state")
_INJECTED = re.compile(
    r"<(?:task-notification|teammate-message|local-command-|bash-(?:input|stdout|stderr)|user-memory-input"
    r"|user-prompt-submit-hook|agent-message|cross-session-message|ci-monitor-event)"
    r"|\[Request interrupted|This session is being continued from a previous|Caveat: The messages below"
    r"|Stop hook feedback:|Another Claude session sent a message|Unknown (?:skill|slash command):"
)
_WRAPPER = re.compile(
    r"<(system[-_](?:reminder|instruction)|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)", re.S
)
_CHANNEL = re.compile(r"<channel source=[^>]*>(.*?)(?:</channel>|\Z)", re.S)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>")
_ARGUMENTS = re.compile(r"<command-args>(.*?)(?:</command-args>|\Z)", re.S)
_HEAD_COMMIT = re.compile(r"Recent commits:(?:\s|\\n)+([0-9a-f]{7,40}) ")
_LAUNCHED = re.compile(r"agentId: (\w+)")
_NOTIFICATION = re.compile(r"<task-notification>\s*<task-id>(\w+)</task-id>.*?<result>(.*)</result>", re.S)


class _Part(Struct, gc=False):
    text: str = ""


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    tool_use_id: str = ""
    content: str | list[_Part] | dict[str, Any] | None = None
    is_error: bool | None = None


class _Message(Struct, gc=False):
    id: str | None = None
    usage: LoggedUsage | None = None
    content: str | list[_Block] = ""
    model: str | None = None


class _Progress(Struct, gc=False, rename="camel"):
    agent_id: str | None = None
    prompt: Any = None
    message: "_Record | str | None" = None


class _Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    command_mode: str | None = None
    prompt: str | list[_Block] | None = None
    context: Any = None
    content: Any = None


class _CompactMetadata(Struct, gc=False, rename="camel"):
    trigger: str | None = None
    pre_tokens: int | None = None


class _Record(Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    api_error_status: int | None = None
    message: _Message | None = None
    data: _Progress | None = None
    attachment: _Attachment | None = None
    rendered: Any = None
    """The text that an attachment became in the prompt. Older releases do not log it."""
    compact_metadata: _CompactMetadata | None = None
    forked_from: Any = None
    request_id: str | None = None
    version: Any = None
    error: Any = None
    cost: float | None = field(default=None, name="costUSD")
    parent_call: str | None = field(default=None, name="parentToolUseID")
    total_cost: float | None = field(default=None, name="totalCostUSD")


def _recognizes(record: dict[str, Any]) -> bool:
    if record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict):
        return True
    return "type" in record and ("sessionId" in record or "leafUuid" in record or "snapshot" in record)


def _read(log: Log) -> list[Transcript]:
    records = (record for record in log.records(_Record, _TYPES) if record.type in _TYPES)
    opening = []
    own_file = True
    for record in records:
        opening.append(record)
        if record.message and not record.is_sidechain:
            own_file = False
            break
    reader = _Reader(own_file)
    for record in chain(opening, records):
        reader.take(record)
    return [reader.transcript]


class _Reader:
    def __init__(self, own_file: bool) -> None:
        self.transcript = Transcript(FORMAT.host)
        self._own_file = own_file
        """Whether this is a subagent's own file, in which the side chain is the main thread."""
        self._seen: set[str] = set()
        self._steps: dict[object, OpenStep] = {}
        self._briefed: dict[str, OpenSubagent] = {}
        """The subagents that calls started, by their briefs."""
        self._side_chains: dict[str, OpenSubagent] = {}
        self._folders: dict[str, str] = {}
        """The working directory of the main thread, and of each subagent."""
        self._background: dict[str, PendingCall] = {}
        self._pending: tuple[str, str | None, PromptKind] | None = None
        """A slash command, or a message with no words, that is a prompt only if the model goes on to answer it."""

    def take(self, record: _Record) -> None:
        transcript = self.transcript
        if record.type == "progress":
            if record.data and isinstance(inner := record.data.message, _Record) and self._is_new(inner):
                self._move(record.parent_call or "progress", inner.type, record.cwd)
                subagent = transcript.subagent(record.parent_call or "", record.data.agent_id or "")
                if not subagent.brief and isinstance(record.data.prompt, str):
                    subagent.brief = record.data.prompt.strip()
                inner.timestamp = inner.timestamp or record.timestamp
                self._message(inner, subagent)
        elif record.type == "cost-state":
            transcript.cost = record.total_cost or transcript.cost
        elif self._is_new(record):
            self._move(
                (record.agent_id or "side chain") if record.is_sidechain else "", record.type, record.cwd
            )
            if record.message:
                self._identify(record)
                self._message(record, self._side_chain(record))
            elif record.attachment:
                if self._own_file or not record.is_sidechain:
                    shown = record.rendered or record.attachment.prompt or record.attachment.content
                    transcript.received(
                        _text_size(shown), report=record.attachment.command_mode == "task-notification"
                    )
                self._attachment(record.attachment, record.timestamp)
            elif record.subtype == "api_error" and (self._own_file or not record.is_sidechain):
                self._send_pending()
                transcript.error(*_retried_error(record.error), record.timestamp)
            elif record.subtype == "compact_boundary":
                details = record.compact_metadata or _CompactMetadata()
                transcript.compacted(
                    self._side_chain(record), trigger=details.trigger, tokens_before=details.pre_tokens
                )

    def _move(self, thread: str, record_type: str, folder: str | None) -> None:
        """A command can start before its record is written, which then has the folder from after its `cd`."""
        if folder and (record_type != "assistant" or thread not in self._folders):
            self._folders[thread] = folder
        self.transcript.move_to(self._folders.get(thread))

    def _side_chain(self, record: _Record) -> OpenSubagent | None:
        """The subagent that a record belongs to. Older releases wrote subagents' records into the session's file."""
        if not record.is_sidechain or self._own_file:
            return None
        id = record.agent_id or ""
        text = _text(record.message.content) if record.message and record.type == "user" else ""
        brief = without_added_text(text).strip()
        if brief in self._briefed or id not in self._side_chains:
            subagent = self._briefed.get(brief) or self.transcript.subagent(id=id)
            subagent.id, subagent.brief = id, brief
            self._side_chains[id] = subagent
        return self._side_chains[id]

    def _is_new(self, record: _Record) -> bool:
        if record.uuid in self._seen:
            return False
        if record.uuid and record.uuid != "REDACTED":
            self._seen.add(record.uuid)
        return True

    def _identify(self, record: _Record) -> None:
        transcript = self.transcript
        if transcript.started is None:
            transcript.begin(record.timestamp)
            transcript.branch = record.git_branch or ""
            source = record.forked_from if isinstance(record.forked_from, dict) else {}
            transcript.forked_from = str(source.get("sessionId") or record.session_id or "")
        if isinstance(record.version, str):
            transcript.version = record.version
        if self._own_file:
            transcript.parent = record.session_id or ""
            transcript.id = f"agent-{record.agent_id}" if record.agent_id else ""
        elif record.session_id:
            transcript.id = record.session_id  # the last, since a resumed log opens with another's lines

    def _message(self, record: _Record, subagent: OpenSubagent | None) -> None:
        if record.message is None:
            return
        content = record.message.content
        if record.type == "assistant":
            if not subagent:
                self._answer(record, record.message)
            if not record.is_api_error_message and record.message.model != "<synthetic>":
                self._step(record, record.message, subagent)
        elif record.type == "user":
            text = _text(content)
            if record.is_compact_summary:
                self.transcript.compacted(subagent, summary_size=len(text))
                return
            self.transcript.received(len(text), subagent, report=text.startswith("<task-notification>"))
            if self._results(content) or subagent:
                return
            if record.is_meta and not _CHANNEL.match(text.lstrip()):
                self.transcript.interrupt()
            else:
                self._user(content, record.timestamp)

    def _step(self, record: _Record, message: _Message, subagent: OpenSubagent | None) -> None:
        """Each block of a reply is a record of its own."""
        used, id = message.usage or LoggedUsage(), message.id or ""
        key: object = id or record.request_id
        if "REDACTED" in id:  # the size of the input then tells one reply from the next
            id, key = "", (used.input_tokens, used.cache_creation_input_tokens, used.cache_read_input_tokens)
        step = self._steps.get(key) if key else None
        if step is None:
            step = self._steps[key] = self.transcript.step(record.timestamp, subagent)
            step.id, step.model = id, message.model or ""
        update_usage(step, used)
        step.cost = record.cost or step.cost
        step.say(_text(message.content))
        for block in () if isinstance(message.content, str) else message.content:
            step.written += len(block.thinking)
            if block.type == "tool_use" and not _repeats_call(step, block):
                stamp = f"{record.uuid} {record.timestamp}"
                call = self.transcript.call(
                    step, block.id, block.name, block.input or {}, stamp, bool(subagent)
                )
                if brief := call.brief:
                    self._briefed[brief.strip()] = self.transcript.subagent(block.id)

    def _answer(self, record: _Record, message: _Message) -> None:
        if record.is_api_error_message:
            self._send_pending()
            self.transcript.error(_text(message.content), record.api_error_status, record.timestamp)
        elif message.model != "<synthetic>":
            self._send_pending()
            self.transcript.answered(record.timestamp)
            self.transcript.reply(_text(message.content))

    def _results(self, content: str | list[_Block]) -> bool:
        found = False
        for block in () if isinstance(content, str) else content:
            if block.type == "tool_result":
                found = True
                output = block.content
                if not isinstance(output, str):
                    output = "\n".join([part.text for part in output]) if isinstance(output, list) else ""
                call = self.transcript.result(block.tool_use_id, output, bool(block.is_error))
                if call and call.kinds == ("delegate",) and (launched := _LAUNCHED.search(output)):
                    self.transcript.subagent(call.id, launched[1])
                    if output.startswith("Async agent"):
                        self._background[launched[1]] = call
        return found

    def _user(self, content: str | list[_Block], stamp: str | None) -> None:
        whole = _text(content)
        text = (_WRAPPER.sub("", whole) if "<" in whole else whole).strip()
        if _CHANNEL.match(text):  # the user's words, relayed from a chat
            text = "\n".join(message.strip() for message in _CHANNEL.findall(text))
        if _INJECTED.match(text):
            self.transcript.interrupt()
            self._notification(text)
            if text.startswith("<local-command-std"):
                self._pending = None
        elif text.startswith("<command-") and (name := _COMMAND.search(text)):
            arguments = _ARGUMENTS.search(text)
            self._pending = (f"{name[1]} {arguments[1] if arguments else ''}", stamp, "slash")
            # Built-in commands put their name first. Of those only `/plan TASK` is sent to the model.
            if text.startswith("<command-message>") or (name[1] == "/plan" and arguments and arguments[1]):
                self._send_pending()
        elif text or (isinstance(content, list) and any(b.type in ("image", "document") for b in content)):
            self._pending = None
            self.transcript.prompt(text, stamp, "typed" if text else "attachment")
        # How some apps attach a file.
        elif "<system_instruction>" in whole or "<system-instruction>" in whole:
            self._pending = self._pending or ("", stamp, "attachment")

    def _send_pending(self) -> None:
        if self._pending:
            self.transcript.prompt(*self._pending)
            self._pending = None

    def _notification(self, text: str) -> None:
        """A background subagent's report arrives later, and belongs to the call that started it."""
        if (report := _NOTIFICATION.match(text)) and (call := self._background.get(report[1])):
            call.result, call.result_size = clip(report[2].strip(), REPORT_CHARS), len(report[2])

    def _attachment(self, attachment: _Attachment, stamp: str | None) -> None:
        if attachment.type == "queued_command" and attachment.prompt:
            if attachment.command_mode in ("prompt", None):
                self._user(attachment.prompt, stamp)
            else:
                self._notification(_text(attachment.prompt))
        elif attachment.type == "session_context" and isinstance(attachment.context, dict):
            head = _HEAD_COMMIT.search(str(attachment.context.get("gitStatus")))
            if head and not self.transcript.call_digests:  # it is written again after a compaction
                self.transcript.commit = self.transcript.commit or head[1]


def _text(content: str | list[_Block]) -> str:
    return content if isinstance(content, str) else "\n".join([b.text for b in content if b.type == "text"])


def _text_size(value: Any, depth: int = 4) -> int:
    """The characters of text in an attachment, whose shape depends on its type."""
    if isinstance(value, str):
        return len(value)
    if isinstance(value, _Block):
        return len(value.text)
    if isinstance(value, dict):
        value = [value.get(key) for key in ("content", "text", "file")]
    return sum([_text_size(item, depth - 1) for item in value]) if depth and isinstance(value, list) else 0


def _repeats_call(step: OpenStep, block: _Block) -> bool:
    """A side question or a resumed session can write a reply again, in records with new ids."""
    return "REDACTED" not in block.id and any(call.id == block.id for call in step.calls)


def _retried_error(error: object) -> tuple[str, int | None]:
    """The text and status of a retry record, whose shape has changed between releases."""
    if not isinstance(error, dict):
        return (error if isinstance(error, str) else "Unknown error"), None
    status = error["status"] if isinstance(error.get("status"), int) else None
    if isinstance(message := error.get("message"), str):
        return message, status
    if body := error.get("error"):
        return f"{status or ''} {json.dumps(body, separators=(',', ':'))}".lstrip(), status
    if isinstance(cause := error.get("cause"), dict):
        return f"Connection error: {cause.get('code', 'unknown cause')}", status
    return (f"{status} status code (no body)" if status else "Unknown error"), status


def _origin(start: bytes) -> Origin:
    head = _HEAD_COMMIT.search(start.decode(errors="replace"))
    return Origin(first_text(start, "cwd"), head[1] if head else "", first_text(start, "gitBranch"))


FORMAT = Format(
    "claude-code",
    "Claude Code",
    _read,
    _recognizes,
    places=lambda checkouts: [place("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "projects"],
    origin=_origin,
)
