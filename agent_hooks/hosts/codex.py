"""Codex: command hooks, MCP, and a gateway for failed calls."""

import json
import os
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_hooks.base.judge_spec import FALLBACK_VARIABLES, HTTP_JUDGES
from agent_hooks.base.repo import Repo
from agent_hooks.base.version import __version__
from agent_hooks.gate.catalog import load_catalog
from agent_hooks.gate.config import named_key_variables, variable_name
from agent_hooks.gate.settings import FRAME_TABLES
from agent_hooks.hosts.codex_profile import remove_profile, write_profile
from agent_hooks.hosts.host import (
    ASK_SECONDS,
    Host,
    Launch,
    NoRoute,
    Route,
    bypass_proxy,
    folder_from,
    network_variables,
    option_values,
    read_dotenv,
)
from agent_hooks.install.agent_files import dig, parse_toml, read_settings
from agent_hooks.install.edits import Absent, Edit
from agent_hooks.install.handlers import has_other_handlers
from agent_hooks.install.json_edits import CommandHooks
from agent_hooks.install.program import HOOK_SECONDS, NAME, Program, hook_program
from agent_hooks.install.toml_edits import TomlHooks, TomlServer

_UPSTREAMS = {"key": "https://api.openai.com/v1", "chatgpt": "https://chatgpt.com/backend-api/codex"}
_EVENTS = {"UserPromptSubmit": "", "SessionStart": "", "PreToolUse": ".*spawn_agent", "SubagentStart": ""}
_COMMANDS_WITH_PROFILES = ("exec", "e", "review", "resume", "fork")
_OTHER_COMMANDS = (
    *("agents", "login", "logout", "mcp", "plugin", "app-server", "remote-control", "completion", "update"),
    *("doctor", "sandbox", "debug", "exec-server", "features", "help", "migrate-rollouts"),
)
_REVIEW = "start `codex`, type /hooks, and trust the agent-hooks entries"
_SERVER_VARIABLES = ("PYTHONPATH", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")


def _folder() -> Path:
    return folder_from("CODEX_HOME", ".codex")


def _edits(root: Path | None, program: Program) -> list[Edit]:
    folder = root / ".codex" if root else _folder()
    command, *args = program.mcp_command()
    for_judges, keys = _judge_variables(), named_key_variables()
    needed = [*keys, *filter(os.environ.get, for_judges)]
    # Codex hides MCP tools behind a search, and gives a server almost no environment, unless told otherwise.
    server = {
        "command": command,
        "args": args,
        "omit_tools_from": ["deferred"],
        "env_vars": list(dict.fromkeys([*_server_variables(), *for_judges, *keys])),
    }
    handler = {"type": "command", "command": program.hook_command(HOST.name), "timeout": HOOK_SECONDS}
    in_json = CommandHooks(folder / "hooks.json", _EVENTS, handler)
    in_toml = TomlHooks(folder / "config.toml", _EVENTS, handler)
    used, unused = (in_toml, in_json) if _prefers_toml(in_json, in_toml) else (in_json, in_toml)
    return [used, Absent(unused), TomlServer(in_toml.path, server, needed)]


def _prefers_toml(in_json: Edit, in_toml: Edit) -> bool:
    """Codex warns at each start if both files have hooks, so ours go where the user's own are."""
    json_used, toml_used = (
        has_other_handlers(read_settings(edit.path).get("hooks")) for edit in (in_json, in_toml)
    )
    return in_toml.is_mentioned() if json_used == toml_used else toml_used


def _server_variables() -> list[str]:
    offering = [entry for entry in load_catalog().values() if "tools" in entry.offers]
    return [
        *_SERVER_VARIABLES,
        *(variable_name(entry.name, each.name) for entry in offering for each in entry.settings),
    ]


def _judge_variables() -> list[str]:
    """Every variable that the judges read unless the user names another."""
    settings = [(judge, setting) for judge in HTTP_JUDGES for setting in FRAME_TABLES[judge]]
    return [
        *(each.default for _, each in settings if each.name == "key_variable" and each.default),
        *(name for variables in FALLBACK_VARIABLES.values() for name in variables.values()),
        *(variable_name(judge, each.name) for judge, each in settings),
    ]


def _route(args: list[str]) -> Route:
    if "--oss" in args or "--cloud" in args or option_values(args, "--remote"):
        raise NoRoute("--oss, --cloud and --remote do not call a provider that can be proxied")
    overrides = option_values(args, "-c", "--config")
    layers = _layers(args, list(overrides.values()))

    def setting(*keys: str) -> Any:
        return next((value for layer in reversed(layers) if (value := dig(layer, *keys)) is not None), None)

    provider = str(setting("model_provider") or "openai")
    keys = ("openai_base_url",) if provider == "openai" else ("model_providers", provider, "base_url")
    if provider != "openai" and (not setting(*keys[:2]) or setting(*keys[:2], "aws") or "." in provider):
        raise NoRoute(f"the provider {provider} cannot be proxied")

    def launch(url: str, folder: Path) -> Launch:
        if bypass_proxy({**os.environ, **network}).get("NO_PROXY", "").strip() == "*":
            url = url.replace("127.0.0.1", "localhost")  # to Codex, the star covers names but no IP address
        is_overridden = any(dig(_override(text), *keys) for text in overrides.values())
        if _takes_our_profile(args) and not is_overridden and not setting("profile"):
            return Launch(["--profile", write_profile(_folder(), folder, keys, url), *args])
        # Codex has deprecated -c, and has nothing else for these cases.
        at = max(overrides, default=-1) + 1  # after the user's own, since the last one counts
        return Launch([*args[:at], "-c", f"{'.'.join(keys)}={json.dumps(url)}", *args[at:]])

    own_key = provider != "openai" and not setting(*keys[:2], "requires_openai_auth")
    network = network_variables(read_dotenv(_folder() / ".env"))
    return Route(str(setting(*keys) or _UPSTREAMS["key" if own_key else _login(args)]), launch, network)


def _takes_our_profile(args: list[str]) -> bool:
    """Codex takes one profile at most, and only in the commands that run a session."""
    if "--ignore-user-config" in args or option_values(args, "-p", "--profile"):
        return False
    command = next((word for word in args if word in _COMMANDS_WITH_PROFILES + _OTHER_COMMANDS), None)
    return command not in _OTHER_COMMANDS


def _layers(args: list[str], overrides: list[str]) -> list[Any]:
    """The layers of config, each overriding the one before. Codex takes no provider from a project's file."""
    layers = [read_settings(Path("/etc/codex/config.toml"))]
    if "--ignore-user-config" not in args:
        layers.append(read_settings(_folder() / "config.toml"))
    flags = [_override(text) for text in overrides]
    named = [
        *(dig(layer, "profile") for layer in layers + flags),
        *option_values(args, "-p", "--profile").values(),
    ]
    if profile := next((name for name in reversed(named) if name), None):
        layers += [
            dig(layers[-1], "profiles", str(profile)),
            read_settings(_folder() / f"{profile}.config.toml"),
        ]
    return layers + flags


def _override(text: str) -> Any:
    """The table for `-c a.b=value`, where a value that is not TOML is text."""
    path, _, raw = text.partition("=")
    try:
        value = parse_toml(f"value = {raw}")["value"]
    except ValueError:
        value = raw.strip().strip("\"'")
    for key in reversed(path.strip().split(".")):
        value = {key: value}
    return value


def _login(args: list[str]) -> str:
    if os.environ.get("CODEX_API_KEY") and {"exec", "e"} & set(args):
        return "key"
    if auth := read_settings(_folder() / "auth.json"):
        mode = auth.get("auth_mode") or ("apikey" if auth.get("OPENAI_API_KEY") else "chatgpt")
        return "key" if str(mode).lower() == "apikey" else "chatgpt"
    command = [HOST.program() or HOST.executable, "login", "status"]  # it may be in a keyring
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=ASK_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        raise NoRoute("Codex did not say how it is logged in") from None
    if done.returncode:
        raise NoRoute("Codex is not logged in, so its provider is not known yet")
    return "chatgpt" if b"using ChatGPT" in done.stdout + done.stderr else "key"


def _advice(shared: bool) -> Iterator[str]:
    yield f"Codex skips a hook until you have reviewed it: {_REVIEW}."
    if shared:
        yield "It reads a repository's .codex folder only in a project that you trust."


def _diagnose(repo: Repo, version: str) -> Iterator[str]:
    config = _folder() / "config.toml"
    if dig(read_settings(config), "features", "hooks") is False:
        yield f"Codex runs no hooks, since {config} sets features.hooks to false: remove that key"
        return
    listed = _listed_hooks(repo.root)
    if listed is None:
        # Codex did not answer, so only check that some review of these files is on record.
        files = tuple(f"{file}:" for root in HOST.installs(repo) for file in HOST.hook_files(root))
        reviews = dig(read_settings(config), "hooks", "state") or {}
        if not any(key.startswith(files) for key in reviews):
            yield f"Codex has not been told to trust the hooks, and skips them silently: {_REVIEW}"
        return
    ours = [hook for hook in listed if hook_program(hook.get("command"))]
    running = {
        hook.get("eventName")
        for hook in ours
        if hook.get("enabled") and hook.get("trustStatus") in ("trusted", "managed")
    }
    if not ours:
        yield f"Codex does not load the hooks here: start `codex` in {repo.root}, and trust the project"
    elif running != {hook.get("eventName") for hook in ours}:
        yield f"Codex has not been told to trust the current hooks, and skips them silently: {_REVIEW}"


def _listed_hooks(folder: Path) -> list[dict[str, Any]] | None:
    """The hooks as Codex lists them, or None. Only Codex knows the hash by which it trusts a hook."""
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": NAME, "version": __version__}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
    ]
    command = [HOST.program() or HOST.executable, "app-server"]
    pipe = subprocess.PIPE
    try:
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=0
        ) as server:
            assert server.stdin and server.stdout
            # Not `Deadline.killing`: npm's launcher passes on only SIGTERM, and its child holds the pipes.
            timer = threading.Timer(ASK_SECONDS, server.terminate)
            timer.start()
            try:
                server.stdin.write("".join(json.dumps(each) + "\n" for each in requests).encode())
                reply = next(each for each in map(json.loads, server.stdout) if dig(each, "id") == 2)
                return [dict(hook) for entry in reply["result"]["data"] for hook in entry["hooks"]]
            finally:
                timer.cancel()
                server.terminate()
    except (OSError, ValueError, KeyError, TypeError, StopIteration):  # another version may answer otherwise
        return None


# Codex counts four bytes as a token, and cuts the middle out of anything over 2,500.
HOST = Host(
    "codex",
    "codex",
    _folder,
    _edits,
    tested=("0.177.3",),
    cap=9_900,
    measure=lambda text: len(text.encode()),
    route=_route,
    after_run=remove_profile,
    advice=_advice,
    diagnose=_diagnose,
)
