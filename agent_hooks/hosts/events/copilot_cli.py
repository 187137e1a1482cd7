"""Copilot CLI's hook events. Their input is in Claude Code's style, and the reply is flat.

Each prompt brings two events, and we answer the one that no other hook does (see `other_hooks.py`). The second does
not say whether the prompt is a subagent's, so the first leaves that in a file.
"""

from agent_hooks.hosts.events import HostEvent
from agent_hooks.hosts.events.command_hooks import event_name, host_event
from agent_hooks.live.sessions import SessionState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from agent_hooks.hosts.events import Json

_HOST = "copilot-cli"


def decode(data: "Json") -> HostEvent | None:
    if "transformedPrompt" in data:
        parent = SessionState(_HOST, str(data["sessionId"])).deferred_for()
        return None if parent is None else _prompt_event(data | {"session_id": data["sessionId"]}, parent)
    name = event_name(data)
    if name == "UserPromptSubmit":
        return _prompt_event(data, data.get("parent_agent_id"))
    if name == "PreCompact" and not data.get("parent_agent_id"):
        # No event follows a compaction, so the text returns with the next prompt.
        event = host_event("start", data)
        event.history_lost = True
        return event
    return None


def may_answer(data: "Json", root: "Path") -> bool:
    from agent_hooks.hosts.other_hooks import SUBMITTED, TRANSFORMED, copilot_event_to_answer

    chosen = copilot_event_to_answer(root)
    if "transformedPrompt" in data:
        return chosen == TRANSFORMED
    if chosen == TRANSFORMED:
        SessionState(_HOST, str(data["session_id"])).defer(str(data.get("parent_agent_id") or ""))
    return chosen == SUBMITTED


def encode(data: "Json", text: str, notice: str) -> "Json":
    if text and "transformedPrompt" in data:
        reminder = (
            f"<system_reminder>\n{text}\n</system_reminder>"  # as Copilot CLI wraps `additionalContext`
        )
        return {"modifiedTransformedPrompt": f"{data['transformedPrompt']}\n\n{reminder}"}
    return {"additionalContext": text} if text else {}


def _prompt_event(data: "Json", parent: object) -> HostEvent:
    if parent:
        return HostEvent("subagent", parent, data.get("cwd"), data.get("prompt"), data["session_id"])
    return host_event("prompt", data, data.get("prompt"))
