"""pi: a header, then a tree of entries. Abandoned branches count too, since their edits were made."""

import re
from typing import Any

from msgspec import Struct

from replay_corpus._formats.transcript import Transcript
from replay_corpus._stream import Log

_TYPES = ("session", "message", "compaction", "model_change")
# Our extension puts a prefix before an error to make pi compact or retry, and invisible marks in and after it.
_OUR_MARK = "\u2060"
_OUR_PREFIX = re.compile(r"context_length_exceeded: |503 (?=[45]\d\d\b|.*\u2060\Z)", re.S)
_SKILL = re.compile(r'<skill name="([^"]*)".*?</skill>(.*)', re.S)


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: dict[str, Any] | None = None


class _Message(Struct, gc=False, rename="camel"):
    role: str = ""
    content: str | list[_Block] = ""
    stop_reason: str | None = None
    error_message: str | None = None
    tool_call_id: str = ""
    is_error: bool | None = None


class _Entry(Struct, gc=False):
    type: str = ""
    id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    message: _Message | None = None


def recognizes(record: dict[str, Any]) -> bool:
    if record.get("type") == "message":
        return isinstance(record.get("message"), dict) and "role" in record["message"]
    return record.get("type") == "session" and record.keys() >= {"cwd", "id", "timestamp"}


def read(log: Log) -> list[Transcript]:
    transcript = Transcript("pi")
    for entry in log.records(_Entry, _TYPES):
        if entry.type == "session":
            transcript.id = transcript.id or entry.id or ""
            transcript.move_to(entry.cwd)
        elif entry.type == "message" and entry.message:
            _take(transcript, entry.message, entry.timestamp)
        elif entry.type == "compaction":
            transcript.compacted()
        elif entry.type == "model_change":
            transcript.interrupt()
    return [transcript]


def _take(transcript: Transcript, message: _Message, stamp: str | None) -> None:
    blocks = [_Block("text", message.content)] if isinstance(message.content, str) else message.content
    text = "\n".join([block.text for block in blocks if block.type == "text"])
    transcript.begin(stamp)
    if message.role == "toolResult":
        transcript.result(message.tool_call_id, text, bool(message.is_error))
    elif message.role == "user":
        if skill := _SKILL.match(text):
            transcript.prompt(f"/skill:{skill[1]} {skill[2].strip()}", stamp, "slash")
        else:
            transcript.prompt(text, stamp, "typed" if text.strip() else "attachment")
    elif message.role == "assistant":
        _answer(transcript, message, text, stamp)
        for block in blocks:
            if block.type == "toolCall":
                transcript.call(transcript.step(stamp), block.id, block.name, block.arguments or {}, stamp)
                if message.stop_reason in ("error", "aborted"):  # pi never runs these
                    transcript.result(block.id, "", failed=True)


def _answer(transcript: Transcript, message: _Message, text: str, stamp: str | None) -> None:
    if message.stop_reason == "error":
        error = message.error_message or "Unknown error"
        prefix = _OUR_PREFIX.match(error)
        transcript.error(error[prefix.end() if prefix else 0 :].replace(_OUR_MARK, ""), None, stamp)
    elif message.stop_reason != "aborted":
        transcript.answered(stamp)
        transcript.reply(text)
