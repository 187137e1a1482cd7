"""The command lines by which agents start the suite."""

import json
import os
import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

NAME = "agent-hooks"
"""The name of the program, and of its MCP server."""
HOOK_SECONDS = 30
"""The timeout that a host gives our hook. It exceeds the longest `limits.deadline` plus the watchdog's extra time."""

_IF_ON_PATH = f"command -v {NAME} >/dev/null && "
_SH_HOOK = re.compile(r"(?P<path>.*) hook (?P<host>[a-z-]+)( 2>/dev/null)?( \|\| true)?", re.DOTALL)
_POWERSHELL_HOOK = re.compile(r"& \$\(if .*\) \{'(?P<path>.*)'\} else \S+ hook (?P<host>[a-z-]+)", re.DOTALL)
_POWERSHELL_QUOTE = "(['\u2018-\u201b])"
"""PowerShell treats typographic quotes as plain ones."""


class Program(NamedTuple):
    """How an agent's files name this program: by its full path or, in a team's shared files, by its name alone.

    Its hook commands do nothing, and exit with 0, where the program is missing.
    """

    path: str = NAME

    @property
    def is_on_windows(self) -> bool:
        return self.path.lower().endswith(".exe")

    def hook_command(self, host: str) -> str:
        """The command for the shell that hosts use on this system."""
        return self.powershell_command(host) if self.is_on_windows else self.sh_command(host)

    def sh_command(self, host: str) -> str:
        if self.path == NAME:
            return f"{_IF_ON_PATH}{NAME} hook {host} || true"
        return f"{shlex.quote(self.path)} hook {host} 2>/dev/null || true"

    def powershell_command(self, host: str) -> str:
        """A single call and not an `if` statement, since Cursor pipes the event into it."""
        path = "'" + re.sub(_POWERSHELL_QUOTE, r"\1\1", self.path) + "'"
        exists = (
            f"Get-Command {path} -ErrorAction Ignore"
            if self.path == NAME
            else f"Test-Path -LiteralPath {path}"
        )
        return f"& $(if ({exists}) {{{path}}} else {{{{}}}}) hook {host}"

    def mcp_command(self, *options: str, needs_offer: bool = False) -> list[str]:
        """`needs_offer` is for a host that reports an error for a server with no tools and no prompts."""
        if self.path != NAME:
            return [self.path, "mcp", *options]
        forward, arguments = (' "$@"', ["sh", *options]) if options else ("", [])
        return [
            "sh",
            "-c",
            f"{_IF_ON_PATH}exec {NAME} mcp{forward}; {_empty_server(needs_offer)}",
            *arguments,
        ]

    def shim(self, file: str) -> str:
        source = (Path(__file__).parents[1] / "hosts/shims" / file).read_text(encoding="utf-8")
        return source.replace(f'PROGRAM = "{NAME}"', f"PROGRAM = {json.dumps(self.path)}")


def this_program() -> Program:
    """The program at the path that the user ran. A link is kept as it is, since an upgrade may move its target."""
    import shutil
    import sysconfig

    ran = sys.argv[0] if Path(sys.argv[0]).stem == NAME else os.path.join(sysconfig.get_path("scripts"), NAME)
    return Program(Path(os.path.abspath(shutil.which(ran) or ran)).as_posix())


def hook_program(command: object) -> str | None:
    """The program that a hook's command starts, if this or an earlier release's `install` wrote the command."""
    if not isinstance(command, str):
        return None
    if found := _POWERSHELL_HOOK.fullmatch(command):
        path = re.sub(_POWERSHELL_QUOTE + r"\1", r"\1", found["path"])
        is_ours = _is_this_program(path) and command == Program(path).powershell_command(found["host"])
        return path if is_ours else None
    if found := _SH_HOOK.fullmatch(command):
        if command == Program().sh_command(found["host"]):
            return NAME
        with suppress(ValueError):  # an open quote, or more than one word
            [path] = shlex.split(found["path"])
            written = (Program(path).sh_command(found["host"]), f"{found['path']} hook {found['host']}")
            return path if _is_this_program(path) and command in written else None
    return None


def server_program(entry: Mapping[str, Any]) -> str | None:
    """The program of an MCP server's entry, if the entry is ours."""
    command, args = entry.get("command"), entry.get("args")
    match command if isinstance(command, list) else [command, *(args if isinstance(args, list) else [])]:
        case [str(path), "mcp", *_] if _is_this_program(path):
            return path
        case ["sh", "-c", str(script), *_] if script.startswith(_IF_ON_PATH):
            return NAME
    return None


def _is_this_program(path: str) -> bool:
    return Path(path).name.lower() in (NAME, f"{NAME}.exe")


def _empty_server(needs_offer: bool) -> str:
    """An MCP server with no tools, for a teammate without the suite: hosts report any server that exits.

    It has no dollar sign, which some hosts would expand.
    """
    offer = '{"prompts":{}}' if needs_offer else "{}"
    hello = (
        f'"protocolVersion":"2025-06-18","capabilities":{offer},"serverInfo":{{"name":"none","version":"0"}}'
    )
    replies = {
        '/"initialize"/': f'"result":{{{hello}}}',
        '/"ping"/': '"result":{}',
        "/tools.list/": '"result":{"tools":[]}',
        **({"/prompts.list/": f'"result":{{"prompts":[{{"name":"{NAME}"}}]}}'} if needs_offer else {}),
        "": '"error":{"code":-32601,"message":"not installed"}',
    }
    return "exec sed -unE " + " -e t ".join(
        f"""-e '{request}s/.*"id": ?([^,}}]+).*/{{"jsonrpc":"2.0","id":\\1,{reply}}}/p'"""
        for request, reply in replies.items()
    )
