"""Copilot CLI: command hooks, MCP, and a gateway for failed calls to the user's own provider."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from agent_hooks.base.repo import Repo
from agent_hooks.hosts import claude_code
from agent_hooks.hosts.host import Host, Launch, NoRoute, Route, folder_from
from agent_hooks.hosts.other_hooks import SUBMITTED, TRANSFORMED, copilot_event_to_answer, copilot_listeners
from agent_hooks.install.agent_files import read_settings
from agent_hooks.install.edits import Edit
from agent_hooks.install.json_edits import FlatHooks, McpServer
from agent_hooks.install.program import HOOK_SECONDS, NAME, Program

# Only events that are registered in PascalCase say their own name in their input. The second has no such spelling.
_EVENTS = {SUBMITTED: "", TRANSFORMED: "", "PreCompact": ""}
_BASE_URL = "COPILOT_PROVIDER_BASE_URL"


def _folder() -> Path:
    return folder_from("COPILOT_HOME", ".copilot")


def _edits(root: Path | None, program: Program) -> list[Edit]:
    handler = {
        "type": "command",
        "bash": program.sh_command(HOST.name),
        "powershell": program.powershell_command(HOST.name),
        "timeoutSec": HOOK_SECONDS,
    }
    command, *args = program.mcp_command()
    server = {"type": "stdio", "command": command, "args": args}
    folder = root / ".github" if root else _folder()
    edits: list[Edit] = [
        FlatHooks(folder / "hooks" / f"{NAME}.json", _EVENTS, handler),
        McpServer(folder / ("mcp.json" if root else "mcp-config.json"), "mcpServers", server),
    ]
    # A .mcp.json hides .github/mcp.json. If Claude Code's shared install is here, the entry in it is that one's.
    if root and (root / ".mcp.json").exists() and not claude_code.HOST.hook_files(root):
        edits.append(McpServer(root / ".mcp.json", "mcpServers", server))
    return edits


def _route(args: list[str]) -> Route:
    if not (base_url := os.environ.get(_BASE_URL, "").strip()):
        raise NoRoute(f"{_BASE_URL} is not set, and calls to GitHub's own models cannot be proxied")
    if os.environ.get("COPILOT_PROVIDER_TRANSPORT", "").lower() == "websockets":
        raise NoRoute("COPILOT_PROVIDER_TRANSPORT chooses WebSockets, which cannot be proxied")
    try:
        parts = urlsplit(base_url)
    except ValueError:
        raise NoRoute(f"{_BASE_URL} is not a URL") from None
    # The path stays in the agent's URL, since for Azure it builds its requests from the path's shape.
    upstream = parts._replace(path="").geturl()
    return Route(upstream, lambda url, scratch: Launch(args, {_BASE_URL: url + parts.path}))


def _advice(shared: bool) -> Iterator[str]:
    if shared:
        yield "Copilot CLI reads a repository's hooks and MCP servers only in a folder that you trust."


def _diagnose(repo: Repo, version: str) -> Iterator[str]:
    for file in (_folder() / "settings.json", repo.root / ".github/copilot/settings.json"):
        if read_settings(file).get("disableAllHooks"):
            yield f"Copilot CLI runs no hooks, since {file} sets disableAllHooks: remove that key"
    if HOST.installs(repo) and copilot_event_to_answer(repo.root) is None:
        first, second = (copilot_listeners(event, repo.root).others for event in (SUBMITTED, TRANSFORMED))
        fix = (
            f"remove that hook or the one in {second[0]}"
            if second
            else "run `agent-hooks install copilot-cli`"
        )
        yield f"Copilot CLI gets no text from the suite, since it would replace that of the hook in {first[0]}: {fix}"


HOST = Host(
    "copilot-cli",
    "copilot",
    _folder,
    _edits,
    tested=("1.0.102",),
    cap=50_000,
    route=_route,
    advice=_advice,
    diagnose=_diagnose,
)
