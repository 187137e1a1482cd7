"""Claude Code: command hooks, MCP, and a gateway for failed calls."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_hooks.base.files import write_atomic
from agent_hooks.base.repo import Repo, find_repo
from agent_hooks.hosts.host import (
    Host,
    Launch,
    NoRoute,
    Route,
    bypass_proxy,
    folder_from,
    network_variables,
    option_values,
)
from agent_hooks.install.agent_files import dig, read_settings
from agent_hooks.install.edits import Edit
from agent_hooks.install.json_edits import CommandHooks, McpServer
from agent_hooks.install.program import HOOK_SECONDS, NAME, Program
from replay_corpus.base.folders import private_dir

_BASE_URL = "ANTHROPIC_BASE_URL"
_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY")
_CLIENT_CERTIFICATE = (
    "CLAUDE_CODE_CLIENT_CERT",
    "CLAUDE_CODE_CLIENT_KEY",
    "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
)
_MANAGED_FOLDER = Path(
    {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}.get(
        sys.platform, "/etc/claude-code"
    )
)
_MANAGED_PROFILE = Path("/Library/Managed Preferences/com.anthropic.claudecode.plist")
_PERSONAL_PLANS = ("claude_free", "claude_pro", "claude_max")
_DRAWBACK = (
    "behind a gateway, Claude Code does not fetch your organisation's managed settings and policy, "
    "and Remote Control will not start"
)
_EVENTS = {"UserPromptSubmit": "", "SessionStart": "", "PreToolUse": "Agent|Task", "SubagentStart": ""}
_TOOLS = f"mcp__{NAME}"


def _folder() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", ".claude")


def _state_file() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", "") / ".claude.json"


def _edits(root: Path | None, program: Program) -> list[Edit]:
    command, *args = program.mcp_command()
    server = {"type": "stdio", "command": command, "args": args, "alwaysLoad": True}
    handler = {"type": "command", "command": program.hook_command(HOST.name), "timeout": HOOK_SECONDS}
    if program.is_on_windows:  # its default shell there depends on whether it finds Git Bash
        handler["shell"] = "powershell"
    return [
        CommandHooks(_settings_files(root or Path())["project" if root else "user"], _EVENTS, handler),
        McpServer(root / ".mcp.json" if root else _state_file(), "mcpServers", server),
    ]


def _settings_files(project: Path) -> dict[str, Path]:
    """The settings files, by the names that `--setting-sources` takes. Each overrides the one before."""
    return {
        "user": _folder() / "settings.json",
        "project": project / ".claude/settings.json",
        "local": project / ".claude/settings.local.json",
    }


def _route(args: list[str]) -> Route:
    policy: dict[str, str] = {}
    for file in _managed_files():
        policy |= _variables(read_settings(file))
        if _BASE_URL in policy:
            raise NoRoute(f"{file} sets {_BASE_URL}")
    given = option_values(args, "--settings")
    flag_settings = _flag_settings(given[max(given)]) if given else {}
    chosen = _variables_in_files(args) | _variables(flag_settings) | policy
    env = {**os.environ, **chosen}
    for variable in (f"CLAUDE_CODE_USE_{cloud}" for cloud in _CLOUDS):
        if env.get(variable, "").lower() not in ("", "0", "false", "no", "off"):
            raise NoRoute(f"{variable} is set, and calls to a cloud provider cannot be proxied")

    network = network_variables(chosen, *_CLIENT_CERTIFICATE)

    def launch(url: str, folder: Path) -> Launch:
        ours = {_BASE_URL: url} | bypass_proxy(env)
        if not {name.upper() for name in chosen} & ours.keys():
            return Launch(args, {_BASE_URL: url})
        # A settings file beats the environment, and this flag beats the files. The user's value may hold keys.
        file = private_dir(folder) / "settings.json"
        write_atomic(file, json.dumps(flag_settings | {"env": _variables(flag_settings) | ours}).encode())
        if not given:
            return Launch(["--settings", str(file), *args], {_BASE_URL: url})
        at = max(given)
        word = args[at].removesuffix(given[at]) + str(file)
        return Launch([*args[:at], word, *args[at + 1 :]], {_BASE_URL: url})

    route = Route(env.get(_BASE_URL) or "https://api.anthropic.com", launch, network, _DRAWBACK)
    if env.get(_CLIENT_CERTIFICATE[0]):
        drawback = (
            f"the gateway would lend your client certificate to any program on this machine; {_DRAWBACK}"
        )
        return route._replace(objection=f"{_CLIENT_CERTIFICATE[0]} is set", drawback=drawback)
    return route._replace(objection=_sign_of_organisation())


def _managed_files() -> list[Path]:
    """The settings that an administrator put on this machine. Each overrides the one before."""
    return [
        _MANAGED_FOLDER / "managed-settings.json",
        *sorted(_MANAGED_FOLDER.glob("managed-settings.d/[!.]*.json")),
    ]


def _sign_of_organisation() -> str:
    """What suggests that an organisation's policy applies to this user, or ""."""
    fetched = [_folder() / "remote-settings.json", _folder() / "policy-limits.json"]
    for file in (*_managed_files(), *fetched):
        if any(read_settings(file).values()):
            return f"{file} holds an organisation's policy"
    if os.path.exists(_MANAGED_PROFILE):
        return f"{_MANAGED_PROFILE} holds an organisation's policy"
    if read_settings(user_file := _settings_files(Path())["user"]).get("forceLoginOrgUUID"):
        return f"{user_file} requires an organisation's login"
    account = read_settings(_state_file()).get("oauthAccount")
    plan, name = dig(account, "organizationType"), str(dig(account, "organizationName") or "")
    # A personal account has an organisation too, which is named after its owner.
    is_personal = plan in _PERSONAL_PLANS if plan else not name or name.endswith("s Organization")
    return "" if is_personal else "you are logged in with an organisation's account"


def _variables_in_files(args: list[str]) -> dict[str, str]:
    files = _settings_files(Path.cwd())
    *_, sources = ",".join(files), *option_values(args, "--setting-sources").values()
    chosen = _variables(read_settings(_state_file()))
    for source, file in files.items():
        if source not in sources.split(","):
            continue
        found = _variables(read_settings(file))
        steers = network_variables(found, _BASE_URL, *_CLIENT_CERTIFICATE)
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


def _tool_advice(project: Path) -> str:
    rules: dict[str, list[str]] = {"allow": [], "deny": []}
    for file in (*_settings_files(project).values(), *_managed_files()):
        for kind, found in rules.items():
            listed = dig(read_settings(file), "permissions", kind)
            found += (
                [rule for rule in listed if str(rule).startswith(_TOOLS)] if isinstance(listed, list) else []
            )
    if rules["deny"]:
        return f"Claude Code's settings deny {rules['deny'][0]}: remove that rule from permissions.deny."
    if rules["allow"]:
        return ""
    return (
        "Claude Code asks before it calls the suite's tools, and denies them when headless: "
        f'add "{_TOOLS}" to permissions.allow in its settings, or pass --allowedTools {_TOOLS}.'
    )


def _diagnose(repo: Repo, version: str) -> Iterator[str]:
    for file in reversed([*_settings_files(repo.root).values(), *_managed_files()]):
        disabled = read_settings(file).get("disableAllHooks")
        if disabled:
            yield f"Claude Code runs no hooks, since {file} sets disableAllHooks: remove that key"
        if disabled is not None:
            break
    for file in _managed_files():
        if read_settings(file).get("allowManagedHooksOnly"):
            yield f"Claude Code runs only managed hooks, since {file} says so: ask your administrator"


HOST = Host(
    "claude-code",
    "claude",
    _folder,
    _edits,
    tested=("2.1.358",),
    cap=10_000,
    route=_route,
    tool_advice=_tool_advice,
    diagnose=_diagnose,
)
