"""Codex's hook events."""

from agent_hooks.hosts.events import HostEvent
from agent_hooks.hosts.events.command_hooks import event_name, host_event, reply, session_start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_hooks.hosts.events import Json


def decode(data: "Json") -> HostEvent | None:
    name, agent = event_name(data), data.get("agent_id")
    if name == "UserPromptSubmit":
        return host_event("subagent" if agent else "prompt", data, data.get("prompt"), agent)
    if name == "SessionStart" and not agent:
        return session_start(data)
    if name == "PreToolUse" and str(data.get("tool_name")).endswith("spawn_agent"):
        return host_event("brief", data, data["tool_input"].get("message"), data["tool_use_id"])
    if name == "SubagentStart":
        return host_event("subagent", data, agent=agent)
    return None


def encode(data: "Json", text: str, notice: str) -> "Json":
    return reply(data, notice, additionalContext=text)
