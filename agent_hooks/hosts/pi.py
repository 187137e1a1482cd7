"""pi: an extension for context and failed calls, and MCP."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_hooks.hosts.host import Host, folder_from
from agent_hooks.install.edits import Edit, Shim
from agent_hooks.install.json_edits import McpServer
from agent_hooks.install.program import NAME, Program

if TYPE_CHECKING:
    from agent_hooks.live.recovery import Recovery

# pi decides by matching an error's text. A prefix makes it act, unless the text has words that override it.
_PREFIXES = {"retry": "503 ", "shrink": "context_length_exceeded: ", "end": ""}
_SPENT_PREFIX = "billing: "
_OVERRIDING_WORDS = {
    "retry": "billing|quota exceeded|insufficient_quota|available balance|out of budget"
    "|too (long|large|many tokens)|exceed|maximum|length|context",  # on these it would compact
    "shrink": "rate limit|too many requests",
    "end": "too many tokens|token limit exceeded|exceeds the limit of|maximum context",
}
_STATUS = re.compile(r"(?:[\w -]+ \()?([45]\d\d)\b")


def _folder() -> Path:
    return folder_from("PI_CODING_AGENT_DIR", ".pi/agent")


def _edits(root: Path | None, program: Program) -> list[Edit]:
    folder = root / ".pi" if root else _folder()
    command, *args = program.mcp_command()
    return [
        Shim(folder / "extensions" / f"{NAME}.ts", program.shim("pi.ts")),
        McpServer(
            folder / "mcp.json", "mcpServers", {"command": command, "args": args, "exposure": "direct"}
        ),
    ]


def _recover(recovery: "Recovery", event: Mapping[str, Any]) -> dict[str, Any]:
    from agent_hooks.live.error_responses import JOINER, RETRY_WORDS, Opencode, hide_words
    from agent_hooks.plugin import Failure

    text = event.get("error")
    if text is None:
        recovery.succeeded()
        return {}
    if text.endswith(JOINER):  # already rewritten: the user's extension and the repository's both run
        return {}
    status = _STATUS.match(text)
    failure = Failure(message=text, status=int(status[1]) if status else None)
    decision = recovery.failed(
        failure, Opencode()
    )  # left alone, pi retries and compacts on much the same words
    if decision is None:
        return {}
    prefix = _PREFIXES[decision.action]
    reworded = hide_words(re.compile(_OVERRIDING_WORDS[decision.action], re.IGNORECASE), text)
    if decision.action == "end" and RETRY_WORDS.search(text):
        if decision.kind == "quota":
            prefix = _SPENT_PREFIX
        else:  # that prefix would mislead the user
            reworded = hide_words(RETRY_WORDS, reworded)
    return {} if prefix + reworded == text else {"error": prefix + reworded + JOINER}


def _advice(shared: bool) -> Iterator[str]:
    if shared:
        yield "pi reads a repository's .pi folder only once you approve the project."


HOST = Host("pi", "pi", _folder, _edits, tested=("1.10.0",), recover=_recover, advice=_advice)
