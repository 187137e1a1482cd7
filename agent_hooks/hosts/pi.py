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

# pi acts on an error by matching its text. These make it act, and the words below stop it.
_PREFIXES = {"retry": "503 ", "shrink": "context_length_exceeded: "}
_BLOCKING_WORDS = {
    "retry": re.compile(r"(?=billing|quota exceeded|available balance|out of budget)\w", re.IGNORECASE),
    "shrink": re.compile(r"(?=rate limit|too many requests)\w", re.IGNORECASE),
}
_JOINER = "\u2060"
"""An invisible character. It splits a word for pi's patterns, and marks a text as already rewritten."""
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
    from agent_hooks.plugin import Failure

    text = event.get("error")
    if text is None:
        recovery.succeeded()
        return {}
    if text.endswith(_JOINER):  # the user's extension and the repository's both run
        return {}
    status = _STATUS.match(text)
    decision = recovery.failed(Failure(message=text, status=int(status[1]) if status else None))
    if decision is None:
        return {}
    text = _BLOCKING_WORDS[decision.action].sub(lambda letter: letter[0] + _JOINER, text)
    return {"error": _PREFIXES[decision.action] + text + _JOINER}


def _advice(shared: bool) -> Iterator[str]:
    if shared:
        yield "pi reads a repository's .pi folder only once you approve the project."


HOST = Host("pi", "pi", _folder, _edits, tested=("1.10.0",), recover=_recover, advice=_advice)
