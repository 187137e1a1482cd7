"""Gemini CLI's hook events. It has none for a compaction or a dropped prompt, so those are read from its log."""

import os
import zlib

from agent_hooks.hosts.events import HostEvent, append_to_brief
from agent_hooks.hosts.events.command_hooks import event_name, host_event, reply, session_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from agent_hooks.hosts.events import Json

_SUMMARY = b"<state_snapshot>"
_USER_TEXT = b'"type":"user","content":[{"text":'
_MODEL_REPLY = b'"type":"gemini"'
_TAIL_BYTES = 4_000_000
"""How much of the log is read on every prompt. A summary that is further back goes unnoticed."""


def decode(data: "Json") -> HostEvent | None:
    name = event_name(data)
    if name == "BeforeAgent":
        event = host_event("prompt", data, data.get("prompt"))
        event.time = str(data.get("timestamp", ""))
        if tail := _log_tail(str(data.get("transcript_path"))):
            event.summary = _last_summary(tail)
            # When the first model call fails, Gemini CLI drops the prompt from the history.
            event.history_lost = len(tail) < _TAIL_BYTES and _MODEL_REPLY not in tail
        return event
    if name == "SessionStart":
        return session_start(data)
    if name == "BeforeTool" and data.get("tool_name") == "invoke_agent":
        brief = str(data["tool_input"].get("prompt"))
        return host_event("subagent", data, brief, zlib.crc32(ascii(brief).encode()))  # the call has no id
    return None


def may_answer(data: "Json", root: "Path") -> bool:
    """Only its task can carry text to a subagent, so it gets none if another hook may rewrite that."""
    if event_name(data) != "BeforeTool":
        return True
    from agent_hooks.hosts.other_hooks import gemini_cli_subagent_hooks

    return not gemini_cli_subagent_hooks(root)


def encode(data: "Json", text: str, notice: str) -> "Json":
    if text and event_name(data) == "BeforeTool":
        arguments = data["tool_input"]
        return reply(
            data, notice, tool_input=arguments | {"prompt": append_to_brief(arguments["prompt"], text)}
        )
    return reply(data, notice, additionalContext=text)


def _log_tail(log: str) -> bytes:
    if not os.path.isfile(log):
        return b""
    with open(log, "rb") as file:
        file.seek(max(0, os.path.getsize(log) - _TAIL_BYTES))
        return file.read()


def _last_summary(tail: bytes) -> str:
    """The id of the latest summary, which is logged as a user's message, or ""."""
    end = len(tail)
    while (found := tail.rfind(_SUMMARY, 0, end)) >= 0:
        end = tail.rfind(b"\n", 0, found) + 1
        line = tail[end:found]
        if line.startswith(b'{"id":"') and _USER_TEXT in line:
            return line.split(b'"')[3].decode(errors="replace")
    return ""
