"""Cursor, editor and CLI: command hooks and MCP. Written from its documentation, and never run against it."""

from collections.abc import Iterator
from pathlib import Path

from agent_hooks.hosts.host import Host
from agent_hooks.install.edits import Edit
from agent_hooks.install.json_edits import FlatHooks, McpServer
from agent_hooks.install.program import HOOK_SECONDS, NAME, Program

_EVENTS = {"beforeSubmitPrompt": "", "sessionStart": "", "preCompact": ""}


def _folder() -> Path:
    return Path.home() / ".cursor"


def _edits(root: Path | None, program: Program) -> list[Edit]:
    folder = root / ".cursor" if root else _folder()
    handler = {"command": program.hook_command(HOST.name), "timeout": HOOK_SECONDS}
    # The editor does not start a server in the project's folder.
    command, *args = program.mcp_command("--workspace", "${workspaceFolder}")
    return [
        FlatHooks(folder / "hooks.json", _EVENTS, handler),
        McpServer(folder / "mcp.json", "mcpServers", {"type": "stdio", "command": command, "args": args}),
    ]


def _advice(shared: bool) -> Iterator[str]:
    yield f"The suite has not been run in Cursor itself: after a session, `{NAME} doctor` shows whether it was called."


def _tool_advice(project: Path) -> str:
    return f"Cursor offers the suite's tools once you approve the {NAME} MCP server: headless, pass --approve-mcps."


HOST = Host(
    "cursor",
    "cursor-agent",
    _folder,
    _edits,
    cap=10_000,
    advice=_advice,
    tool_advice=_tool_advice,
)
