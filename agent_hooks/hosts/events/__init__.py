"""Each host's hook protocol: a module with `decode(data) -> HostEvent | None` and `encode(data, text, notice)`.

`data` is the JSON object that the host sent, and None means that the event needs no answer. These modules run on
every prompt, so they import only the lightest parts of the standard library.

If the host keeps only one hook's reply to an event, the module also has `may_answer(data, root)`. It says whether ours
would replace no other, and when it would, arranges for a later event to carry the text.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Json = dict[str, Any]
    Kind = Literal["prompt", "subagent", "compaction", "start", "fork", "clear", "brief", "model_call"]


class HostEvent:
    """What a host reported, in terms that are the same for all hosts.

    `prompt`, `subagent` and `compaction` reach the hooks as an `Event`. `start`, `fork` and `clear` say how a
    session's history began. `brief` gives the task of a subagent whose own event will lack it. `model_call` is a
    shim's report of a call to the model.
    """

    def __init__(
        self, kind: "Kind", session: object, cwd: str | None, prompt: object = "", agent: object = ""
    ) -> None:
        if not session and kind != "model_call":
            raise ValueError("the event has no session_id")
        self.kind = kind
        self.session = str(session or "")
        """The id of the user's session, as its log has it. A subagent's event has its parent's."""
        self.cwd = cwd
        self.prompt = str(prompt or "")
        self.agent = str(agent or "")
        """Tells a session's subagents apart."""
        self.time = ""
        """When the host made the event, if it says. This tells a prompt from the same one sent again."""
        self.summary = ""
        """For a host with no event on compaction: the id of the latest summary in the history."""
        self.history_lost = False
        """The host has dropped the earlier prompts, and our text with them."""
        self.repeats_text = False
        """The text goes into a system prompt that the host builds anew, so each reply must hold all of it."""
        self.process = ""
        """The id of the agent's process, if its MCP server can follow it from one session to the next."""


def append_to_brief(brief: str, text: str) -> str:
    """A subagent's brief with our text after it, in a tag by which the log readers leave the text out."""
    return f"{brief}\n\n<hook_context>\n{text}\n</hook_context>"
