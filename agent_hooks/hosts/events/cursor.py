"""Cursor's hook events.

Its documentation allows context only at the start of a session, before there is a prompt to rank by. The editor
also takes it with a prompt, which is known from version 3.20 on, so that is used where it can be.
"""

from agent_hooks.hosts.events import HostEvent
from agent_hooks.hosts.events.command_hooks import event_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_hooks.hosts.events import Json

_PROMPT_CONTEXT_SINCE = (3, 20)
_FIRST_CLI_VERSION = (2025,)
"""The CLI's versions are dates."""


def decode(data: "Json") -> HostEvent | None:
    name, with_prompt = event_name(data), _takes_context_with_prompt(data)
    if name not in ("sessionStart", "beforeSubmitPrompt", "preCompact") or not data.get("workspace_roots"):
        return None
    takes_context = name == ("beforeSubmitPrompt" if with_prompt else "sessionStart")
    session = data.get("conversation_id") or data.get("session_id")
    event = HostEvent("prompt" if takes_context else "start", session, _workspace(data), data.get("prompt"))
    # Context from the start of a session is part of the system prompt, and outlasts a compaction.
    event.history_lost = name == "preCompact" and with_prompt
    return event


def encode(data: "Json", text: str, notice: str) -> "Json":
    if not text:
        return {}
    return {"additional_context": text} | (
        {"continue": True} if event_name(data) == "beforeSubmitPrompt" else {}
    )


def _takes_context_with_prompt(data: "Json") -> bool:
    version = tuple(int(part) for part in str(data.get("cursor_version")).split(".")[:2] if part.isdecimal())
    return not version or _PROMPT_CONTEXT_SINCE <= version < _FIRST_CLI_VERSION


def _workspace(data: "Json") -> str:
    """The first folder of the workspace. A user's hooks run in `~/.cursor`, so the working directory is no guide."""
    root = str(data["workspace_roots"][0])
    return root[1:] if root[2:3] == ":" else root  # on Windows it is written as /c:/project
