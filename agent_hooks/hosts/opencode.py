"""opencode 1.x and 2: a plugin for context and failed calls, and MCP."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_hooks.base.repo import Repo
from agent_hooks.hosts.host import Host, folder_from
from agent_hooks.install.edits import Edit, Shim
from agent_hooks.install.json_edits import McpServer
from agent_hooks.install.program import NAME, Program

if TYPE_CHECKING:
    from agent_hooks.live.recovery import Recovery


def _folder() -> Path:
    return folder_from("XDG_CONFIG_HOME", ".config") / "opencode"


def _edits(root: Path | None, program: Program) -> list[Edit]:
    folder = root or _folder()
    plugins = folder / ".opencode/plugins" if root else folder / "plugins"
    server = {"type": "local", "command": program.mcp_command()}
    return [
        Shim(plugins / f"{NAME}.js", program.shim("opencode.js")),
        McpServer(_config_file(folder), "mcp", server, last_commas=True),
    ]


def _config_file(folder: Path) -> Path:
    """opencode reads both names. Take the one that has our entry, else the one that exists."""
    present = [file for file in (folder / "opencode.jsonc", folder / "opencode.json") if file.is_file()]
    ours = [file for file in present if f'"{NAME}"'.encode() in file.read_bytes()]
    return (*ours, *present, folder / "opencode.json")[0]


def _recover(recovery: "Recovery", event: Mapping[str, Any]) -> dict[str, Any]:
    from agent_hooks.live.error_responses import Opencode, client_at, whole_reply
    from agent_hooks.plugin import Failure

    if client_at(event["path"]) is None:
        return {}
    if event["status"] < 400:
        recovery.succeeded()
        return {}
    failure = Failure(message=event["body"], status=event["status"], headers=event["headers"])
    client = Opencode()
    decision = recovery.failed(failure, client)
    change = decision and client.rewrite(failure, decision)
    return {"response": whole_reply(failure, change)._asdict()} if change else {}


def _diagnose(repo: Repo, version: str) -> Iterator[str]:
    if not version or version.startswith(("0.", "1.")):
        return
    for root in HOST.installs(repo):
        for file in HOST.hook_files(root):
            if b"export default" not in file.read_bytes():
                again = f"{NAME} install opencode{' --shared' if root else ''}"
                yield f"opencode {version} refuses {file}, which was written for 1.x: run `{again}` again"


HOST = Host(
    "opencode",
    "opencode",
    _folder,
    _edits,
    tested=("1.19.5", "2.2.5"),
    recover=_recover,
    diagnose=_diagnose,
)
