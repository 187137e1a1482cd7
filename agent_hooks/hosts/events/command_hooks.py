"""The protocol that Claude Code's command hooks began, as far as Codex and Gemini CLI share it."""

from agent_hooks.hosts.events import HostEvent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_hooks.hosts.events import Json, Kind

_START_KINDS: "dict[object, Kind]" = {"compact": "compaction", "fork": "fork", "clear": "clear"}


def event_name(data: "Json") -> str:
    if "hook_event_name" not in data:
        raise ValueError("the event has no hook_event_name")
    return str(data["hook_event_name"])


def host_event(kind: "Kind", data: "Json", prompt: object = "", agent: object = "") -> HostEvent:
    return HostEvent(
        kind, data.get("session_id") or data.get("transcript_path"), data.get("cwd"), prompt, agent
    )


def session_start(data: "Json") -> HostEvent:
    """A resumed session still has our text, so it is a plain `start`, even when Codex compacts it at once."""
    return host_event(_START_KINDS.get(data.get("source"), "start"), data)


def reply(data: "Json", notice: str, **output: object) -> "Json":
    """A reply with a notice for the user, and with the fields of `output` that are not empty."""
    fields: Json = {"systemMessage": notice} if notice else {}
    if output := {name: value for name, value in output.items() if value}:
        fields["hookSpecificOutput"] = {"hookEventName": event_name(data), **output}
    return fields
