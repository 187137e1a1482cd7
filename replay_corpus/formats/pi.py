"""pi: a header, then a tree of entries. Abandoned branches count too, since their edits were made."""

import os
import re
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from replay_corpus.formats.format import Format, Origin, first_text, place, text_in_file
from replay_corpus.formats.threads import usage_of
from replay_corpus.formats.transcript import Transcript
from replay_corpus.model import Usage
from replay_corpus.stream import Log

_TYPES = ("session", "message", "compaction", "branch_summary", "usage", "custom_message", "model_change")
# Our extension puts a prefix before an error to make pi compact or retry, and invisible marks in and after it.
_OUR_MARK = "\u2060"
_OUR_PREFIX = re.compile(r"context_length_exceeded: |503 (?=[45]\d\d\b|.*\u2060\Z)", re.S)
_BUILT_IN_TOOLS = ("read", "bash", "edit", "write", "grep", "find", "ls")
_SKILL = re.compile(r'<skill name="([^"]*)".*?</skill>(.*)', re.S)


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    arguments: dict[str, Any] | None = None


class _Cost(Struct, gc=False):
    total: float | None = None


class _Usage(Struct, gc=False, rename="camel"):
    input: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = field(default=None, name="cacheWrite1h")
    cache_read: int | None = None
    output: int | None = None
    cost: _Cost = field(default_factory=_Cost)

    def usage(self) -> Usage | None:
        return usage_of(self.input, self.cache_write, self.cache_read, self.output, self.cache_write_1h)


class _Message(Struct, gc=False, rename="camel"):
    role: str = ""
    content: str | list[_Block] = ""
    stop_reason: str | None = None
    error_message: str | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    is_error: bool | None = None
    model: str | None = None
    response_id: str | None = None
    output: Any = None
    """Of a shell command that the user ran."""
    usage: _Usage | None = None


class _Entry(Struct, gc=False, rename="camel"):
    type: str = ""
    id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    message: _Message | None = None
    content: str | list[_Block] = ""
    summary: str = ""
    tokens_before: int | None = None
    model: str | None = None
    model_id: str | None = None
    usage: _Usage | None = None


def _recognizes(record: dict[str, Any]) -> bool:
    if record.get("type") == "message":
        return isinstance(record.get("message"), dict) and "role" in record["message"]
    return record.get("type") == "session" and record.keys() >= {"cwd", "id", "timestamp"}


def _read(log: Log) -> list[Transcript]:
    transcript = Transcript(FORMAT.host)
    model = ""
    for entry in log.records(_Entry, _TYPES):
        model = entry.model_id or (entry.message and entry.message.model) or model
        if (
            entry.usage
        ):  # a call outside the conversation, such as one that writes a summary or keeps the cache warm
            step = transcript.side_call("compaction" if entry.summary else "task", entry.timestamp)
            step.model, step.usage, step.cost = (
                entry.model or model,
                entry.usage.usage(),
                entry.usage.cost.total,
            )
        if entry.type == "session":
            transcript.id = transcript.id or entry.id or ""
            transcript.move_to(entry.cwd)
        elif entry.type == "message" and entry.message:
            _take(transcript, entry.message, entry.timestamp)
        elif entry.type == "compaction":
            transcript.compacted(tokens_before=entry.tokens_before, summary_size=len(entry.summary))
        elif entry.type in ("branch_summary", "custom_message"):
            transcript.received(len(entry.summary) + len(_text(entry.content)))
        elif entry.type == "model_change":
            transcript.interrupt()
    return [transcript]


def _text(content: str | list[_Block]) -> str:
    return content if isinstance(content, str) else "\n".join([b.text for b in content if b.type == "text"])


def _take(transcript: Transcript, message: _Message, stamp: str | None) -> None:
    blocks = [_Block("text", message.content)] if isinstance(message.content, str) else message.content
    text = _text(blocks)
    transcript.begin(stamp)
    if message.role == "toolResult":
        if message.tool_name in _BUILT_IN_TOOLS and blocks:
            transcript.received(len(text) - len(blocks[0].text))
            text = blocks[0].text  # an extension's text follows in a block of its own
        transcript.result(message.tool_call_id, text, bool(message.is_error))
        if message.usage:  # the tool called a model itself
            step = transcript.side_call("task", stamp)
            step.usage, step.cost = message.usage.usage(), message.usage.cost.total
    elif message.role == "bashExecution" and isinstance(message.output, str):
        transcript.received(len(message.output))
    elif message.role == "user":
        transcript.received(len(text))
        if skill := _SKILL.match(text):
            transcript.prompt(f"/skill:{skill[1]} {skill[2].strip()}", stamp, "slash")
        else:
            transcript.prompt(text, stamp, "typed" if text.strip() else "attachment")
    elif message.role == "assistant":
        _answer(transcript, message, text, stamp)
        _step(transcript, message, blocks, text, stamp)


def _step(
    transcript: Transcript, message: _Message, blocks: list[_Block], text: str, stamp: str | None
) -> None:
    calls = [block for block in blocks if block.type == "toolCall"]
    used, cut_off = message.usage or _Usage(), message.stop_reason in ("error", "aborted")
    usage = used.usage()
    if cut_off and not (calls or usage):
        return
    step = transcript.step(stamp)
    step.model, step.usage, step.cost = message.model or "", usage, used.cost.total
    step.id, step.written = message.response_id or "", sum(len(block.thinking) for block in blocks)
    step.say(text)
    for block in calls:
        transcript.call(step, block.id, block.name, block.arguments or {}, stamp)
        if cut_off:  # pi never runs these
            transcript.result(block.id, "", failed=True)


def _answer(transcript: Transcript, message: _Message, text: str, stamp: str | None) -> None:
    if message.stop_reason == "error":
        error = message.error_message or "Unknown error"
        prefix = _OUR_PREFIX.match(error)
        transcript.error(error[prefix.end() if prefix else 0 :].replace(_OUR_MARK, ""), None, stamp)
    elif message.stop_reason != "aborted":
        transcript.answered(stamp)
        transcript.reply(text)


def _places(checkouts: list[Path]) -> list[Path]:
    """The default folder, and those that the variable and the `sessionDir` settings name."""
    agent = place("PI_CODING_AGENT_DIR", Path.home() / ".pi/agent")
    places = [agent / "sessions", place("PI_CODING_AGENT_SESSION_DIR", agent / "sessions")]
    personal = text_in_file(agent / "settings.json", "sessionDir")
    for checkout in checkouts or [Path.cwd()]:
        if personal:
            places.append(checkout / os.path.expanduser(personal))
        if shared := text_in_file(checkout / ".pi/settings.json", "sessionDir"):
            # The repository chose this folder, so it is not walked: it could be the whole disk.
            places += sorted((checkout / os.path.expanduser(shared)).glob("*.jsonl"))
    return places


FORMAT = Format(
    "pi", "pi", _read, _recognizes, places=_places, origin=lambda start: Origin(first_text(start, "cwd"))
)
