"""Claude Code's hook events."""

import os

from agent_hooks.hosts.events import HostEvent, append_to_brief
from agent_hooks.hosts.events.command_hooks import event_name, host_event, reply, session_start
from agent_hooks.live.sessions import SessionState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from agent_hooks.hosts.events import Json

# Claude Code submits these as prompts, though the user did not write them.
_NOTIFICATIONS = ("<task-notification>", "<teammate-message")


def decode(data: "Json") -> HostEvent | None:
    if _is_from_another_host(data):  # first, since Copilot CLI does not name its `SubagentStart` event
        return None
    name = event_name(data)
    if name == "UserPromptSubmit" and not str(data.get("prompt")).startswith(_NOTIFICATIONS):
        event = host_event("prompt", data, data.get("prompt"))
    elif name == "SessionStart":
        event = session_start(data)
    elif name == "PreToolUse" and data.get("tool_name") in ("Agent", "Task"):
        # `SubagentStart` lacks the brief, and has nothing that pairs it with one of several parallel calls.
        event = host_event("subagent", data, data["tool_input"].get("prompt"), data["tool_use_id"])
    elif name == "SubagentStart":
        event = host_event("subagent", data, agent=data["agent_id"])
    else:
        return None
    event.process = os.environ.get("CLAUDE_PID") or str(os.getppid())
    return event


def may_answer(data: "Json", root: "Path") -> bool:
    """A subagent's text goes in its task, unless another hook may rewrite that. Then `SubagentStart` carries it."""
    if event_name(data) not in ("PreToolUse", "SubagentStart"):
        return True
    from agent_hooks.hosts.other_hooks import claude_code_subagent_hooks

    others = claude_code_subagent_hooks(root)
    if event_name(data) == "SubagentStart":
        return bool(others)
    if others:
        state = SessionState("claude-code", host_event("brief", data).session)
        state.add_brief(data["tool_use_id"], str(data["tool_input"].get("prompt")))
    return not others


def encode(data: "Json", text: str, notice: str) -> "Json":
    if text and event_name(data) == "PreToolUse":
        arguments = data["tool_input"]
        return reply(
            data, notice, updatedInput=arguments | {"prompt": append_to_brief(arguments["prompt"], text)}
        )
    return reply(data, notice, additionalContext=text)


def _is_from_another_host(data: "Json") -> bool:
    """Copilot CLI and Cursor also run the hooks in Claude Code's files. They are served by their own entries."""
    from_copilot = "timestamp" in data and "transcript_path" not in data
    return from_copilot or "conversation_id" in data
