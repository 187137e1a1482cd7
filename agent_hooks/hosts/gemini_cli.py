"""Gemini CLI: command hooks, MCP, and a gateway for failed calls."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_hooks.base.repo import Repo
from agent_hooks.hosts.host import Host, Launch, NoRoute, Route, folder_from, network_variables, read_dotenv
from agent_hooks.hosts.other_hooks import gemini_cli_subagent_hooks
from agent_hooks.install.agent_files import dig, read_settings
from agent_hooks.install.edits import Edit
from agent_hooks.install.json_edits import CommandHooks, McpServer
from agent_hooks.install.program import HOOK_SECONDS, NAME, Program

_EVENTS = {"BeforeAgent": "", "SessionStart": "", "BeforeTool": "invoke_agent"}
_KEYED = ("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com")
_LOGGED_IN = ("CODE_ASSIST_ENDPOINT", "https://cloudcode-pa.googleapis.com")
_ENDPOINTS = {
    "gemini-api-key": _KEYED,
    "gateway": _KEYED,
    "oauth-personal": _LOGGED_IN,
    "compute-default-credentials": _LOGGED_IN,
    "vertex-ai": ("GOOGLE_VERTEX_BASE_URL", ""),  # its default depends on the region and the kind of login
}


def _home() -> Path:
    return folder_from("GEMINI_CLI_HOME", "")


def _settings_file(root: Path | None) -> Path:
    return (root or _home()) / ".gemini/settings.json"


def _edits(root: Path | None, program: Program) -> list[Edit]:
    file = _settings_file(root)
    command, *args = program.mcp_command(needs_offer=True)
    handler = {"type": "command", "command": program.hook_command(HOST.name), "timeout": HOOK_SECONDS * 1000}
    return [
        CommandHooks(file, _EVENTS, handler),
        McpServer(file, "mcpServers", {"command": command, "args": args}),
    ]


def _setting(project: Path, *keys: str) -> Any:
    values = (dig(read_settings(_settings_file(root)), *keys) for root in (project, None))
    return next((value for value in values if value is not None), None)


def _route(args: list[str]) -> Route:
    env = {**_dotenv(args), **os.environ}
    if _is_sandboxed(args, env):
        raise NoRoute("a sandbox cannot reach this machine's loopback")
    selected = _setting(Path.cwd(), "security", "auth", "selectedType")
    login = selected or _login_from(env)
    variable, default = _ENDPOINTS.get(str(login), ("", ""))
    if not (upstream := env.get(variable) or default):
        raise NoRoute(
            f"the endpoint for {login} is not known" if login else "Gemini CLI is not logged in yet"
        )
    # With no login selected, Gemini CLI would infer another from our variable, and then refuse to start.
    pinned = {} if selected else {"GEMINI_CLI_AUTH_OVERRIDE": str(login)}
    return Route(
        upstream, lambda url, folder: Launch(args, {variable: url, **pinned}), network_variables(env)
    )


def _is_sandboxed(args: list[str], env: dict[str, str]) -> bool:
    if chosen := env.get("GEMINI_SANDBOX", "").strip().lower():  # it beats the flag and the settings
        return chosen not in ("0", "false")
    flagged = {"-s", "--sandbox", "--sandbox=true"} & set(args)
    setting = _setting(Path.cwd(), "tools", "sandbox")
    return bool(flagged or setting)


def _login_from(env: dict[str, str]) -> str | None:
    if env.get("GOOGLE_GENAI_USE_GCA") == "true":
        return "oauth-personal"
    if env.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    return "gemini-api-key" if env.get("GEMINI_API_KEY") or env.get(_KEYED[0]) else None


def _dotenv(args: list[str]) -> dict[str, str]:
    """The one `.env` file that Gemini CLI would load."""
    ignored = "--ignore-env" in args or _setting(Path.cwd(), "advanced", "ignoreLocalEnv")
    for folder in (Path.cwd(), *Path.cwd().parents, _home()):
        for file in (folder / ".gemini/.env", folder / ".env")[: 1 if ignored and folder != _home() else 2]:
            if file.is_file():
                found = read_dotenv(file)
                urls = (variable for variable, _ in _ENDPOINTS.values())
                steers = network_variables(found, *urls).keys() - os.environ.keys()
                if steers and not _trusts_folder(args):
                    raise NoRoute(
                        f"{file} chooses where calls go, and Gemini CLI does not trust this folder yet"
                    )
                return found
    return {}


def _trusts_folder(args: list[str]) -> bool:
    if os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or "--skip-trust" in args:
        return True
    rules = read_settings(_home() / ".gemini/trustedFolders.json")
    levels = {
        Path(path).parent if level == "TRUST_PARENT" else Path(path): level for path, level in rules.items()
    }
    nearest = next((levels[folder] for folder in (Path.cwd(), *Path.cwd().parents) if folder in levels), None)
    return nearest in ("TRUST_FOLDER", "TRUST_PARENT")


def _tool_advice(project: Path) -> str:
    if _setting(project, "mcpServers", NAME, "trust"):
        return ""
    return (
        "Gemini CLI asks before it calls the suite's tools, and hides them when headless: "
        f'add "trust": true to mcpServers.{NAME} in its settings, or pass --allowed-mcp-server-names {NAME}.'
    )


def _diagnose(repo: Repo, version: str) -> Iterator[str]:
    if _setting(repo.root, "hooksConfig", "enabled") is False:
        yield "Gemini CLI runs no hooks, since its settings turn hooksConfig.enabled off: remove that key"
    readable = [file for file in gemini_cli_subagent_hooks(repo.root) if read_settings(file)]
    for file in readable[:1] if HOST.installs(repo) else ():
        yield (
            "Gemini CLI's subagents get no text from the suite, since it could undo what the BeforeTool hook in "
            f"{file} does: give that hook a matcher that leaves out invoke_agent"
        )


HOST = Host(
    "gemini-cli",
    "gemini",
    lambda: _settings_file(None).parent,
    _edits,
    tested=("0.72.0",),
    route=_route,
    tool_advice=_tool_advice,
    diagnose=_diagnose,
)
