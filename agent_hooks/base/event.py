"""The moments at which a hook may add text. It imports next to nothing, since an idle hook loads it."""

from typing import Literal, NamedTuple


class Event(NamedTuple):
    """A moment at which a hook may add text. Live hosts and replay both produce these."""

    kind: Literal["prompt", "subagent", "compaction"]
    """The user sent a prompt, a subagent is starting, or a compaction has dropped the hook's earlier text."""
    session: str = ""
    """The id of the user's session, which is also that of its subagents."""
    prompt: str = ""
    """The user's prompt, the subagent's brief if the host tells it, or the prompt that the dropped text was for."""
    agent: str = ""
    """The subagent's id, or "" for the main thread."""
