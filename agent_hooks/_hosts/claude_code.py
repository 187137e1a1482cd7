"""Claude Code: command hooks, MCP, and a gateway for failed calls."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_hooks._base.repo import Repo, find_repo
from agent_hooks._hosts.host import Host, Launch, NoRoute, Route, folder_from, option_values
from agent_hooks._install.agent_files import dig, read_settings
from agent_hooks._install.edits import CommandHooks, Edit, McpServer
from agent_hooks._install.program import HOOK_SECONDS, Program

_BASE_URL = "ANTHROPIC_BASE_URL"
_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_NETWORK = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS")
_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}


def _folder() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", ".claude")


def _state_file() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", "") / ".claude.json"


def _edits(root: Path | None, program: Program) -> list[Edit]:
    command, *args = program.mcp_command()
    server = {"type": "stdio", "command": command, "args": args, "alwaysLoad": True}
    return [
        CommandHooks(
            _settings_files(root or Path())["project" if root else "user"],
            ("UserPromptSubmit", "SessionStart"),
            program.hook_command(HOST.name),
            HOOK_SECONDS,
        ),
        McpServer(root / ".mcp.json" if root else _state_file(), "mcpServers", server),
    ]


def _settings_files(project: Path) -> dict[str, Path]:
    """By the names that `--setting-sources` takes. Each overrides the one before."""
    return {
        "user": _folder() / "settings.json",
        "project": project / ".claude/settings.json",
        "local": project / ".claude/settings.local.json",
    }


def _route(args: list[str]) -> Route:
    managed = Path(_MANAGED.get(sys.platform, "/etc/claude-code"), "managed-settings.json")
    if _BASE_URL in (policy := _variables(read_settings(managed))):
        raise NoRoute(f"{managed} fixes {_BASE_URL}")
    given = option_values(args, "--settings")
    flag_settings = _flag_settings(given[max(given)]) if given else {}
    chosen = _variables_in_files(args) | _variables(flag_settings) | policy
    env = {**os.environ, **chosen}
    for cloud in _CLOUDS:
        if env.get(cloud, "").lower() not in ("", "0", "false"):
            raise NoRoute(f"{cloud} is set, and calls to a cloud provider cannot be proxied")

    def launch(url: str, scratch: Path) -> Launch:
        if _BASE_URL not in chosen:
            return Launch(args, {_BASE_URL: url})
        # A settings file beats the environment, and this flag beats the files. The user's value may hold keys.
        file = scratch / "settings.json"
        file.write_text(json.dumps(flag_settings | {"env": _variables(flag_settings) | {_BASE_URL: url}}))
        if not given:
            return Launch(["--settings", str(file), *args], {_BASE_URL: url})
        at = max(given)
        word = args[at].removesuffix(given[at]) + str(file)
        return Launch([*args[:at], word, *args[at + 1 :]], {_BASE_URL: url})

    network = {name: value for name, value in chosen.items() if name.upper() in _NETWORK}
    return Route(env.get(_BASE_URL) or "https://api.anthropic.com", launch, network)


def _variables_in_files(args: list[str]) -> dict[str, str]:
    files = _settings_files(Path.cwd())
    *_, sources = ",".join(files), *option_values(args, "--setting-sources").values()
    chosen = _variables(read_settings(_state_file()))
    for source, file in files.items():
        if source not in sources.split(","):
            continue
        found = _variables(read_settings(file))
        steers = any(name.upper() in (_BASE_URL, *_NETWORK) for name in found)
        if steers and file != files["user"] and not _trusts_folder(args):
            raise NoRoute(f"{file} chooses where calls go, and Claude Code does not trust this folder yet")
        chosen |= found
    return chosen


def _trusts_folder(args: list[str]) -> bool:
    """Claude Code applies a project's variables when headless, or once its trust dialog was accepted."""
    projects = read_settings(_state_file()).get("projects")
    folders = (Path.cwd(), *Path.cwd().parents, find_repo().home)
    accepted = any(dig(projects, folder.as_posix(), "hasTrustDialogAccepted") for folder in folders)
    return accepted or "-p" in args or "--print" in args


def _flag_settings(value: str) -> dict[str, Any]:
    try:
        document = json.loads(value if value.lstrip().startswith("{") else Path(value).read_bytes())
        return dict(document)
    except (OSError, ValueError, TypeError):
        raise NoRoute("the value of --settings cannot be read") from None


def _variables(settings: dict[str, Any]) -> dict[str, str]:
    env = settings.get("env")
    return {name: str(value) for name, value in env.items()} if isinstance(env, dict) else {}


def _diagnose(repo: Repo) -> Iterator[str]:
    for file in reversed(_settings_files(repo.root).values()):
        disabled = read_settings(file).get("disableAllHooks")
        if disabled:
            yield f"Claude Code runs no hooks, since {file} sets disableAllHooks: remove that key"
        if disabled is not None:
            break


HOST = Host("claude-code", "claude", _edits, cap=10_000, route=_route, diagnose=_diagnose)
