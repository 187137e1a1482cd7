"""Copilot CLI's hook events. Their input is in Claude Code's style, and the reply is flat."""

from agent_hooks.hosts.events import HostEvent
from agent_hooks.hosts.events.command_hooks import event_name, host_event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_hooks.hosts.events import Json


def decode(data: "Json") -> HostEvent | None:
    name = event_name(data)
    if name == "UserPromptSubmit" and (parent := data.get("parent_agent_id")):
        return HostEvent("subagent", parent, data.get("cwd"), data.get("prompt"), data["session_id"])
    if name == "UserPromptSubmit":
        return host_event("prompt", data, data.get("prompt"))
    if name == "PreCompact" and not data.get("parent_agent_id"):
        # No event follows a compaction, so the text returns with the next prompt.
        event = host_event("start", data)
        event.history_lost = True
        return event
    return None


def encode(data: "Json", text: str, notice: str) -> "Json":
    return {"additionalContext": text} if text else {}
