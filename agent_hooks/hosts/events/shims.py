"""The events that our own shims send, from inside pi and opencode."""

from agent_hooks.hosts.events import HostEvent
from agent_hooks.hosts.events.command_hooks import event_name, host_event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_hooks.hosts.events import Json


def decode(data: "Json") -> HostEvent | None:
    name = event_name(data)
    if name == "ModelCall":
        return host_event("model_call", data)
    if name != "SystemPrompt":
        return None
    agent = data.get("agent_id")
    event = host_event("subagent" if agent else "prompt", data, data.get("prompt"), agent)
    event.repeats_text = True
    return event


def encode(data: "Json", text: str, notice: str) -> "Json":
    return {key: value for key, value in (("context", text), ("notice", notice)) if value}
