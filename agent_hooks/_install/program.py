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
"""The program, and the MCP server."""
HOOK_SECONDS = 30
"""How long a host waits: more than the longest `limits.deadline` and the watchdog's grace."""

_IF_ON_PATH = f"command -v {NAME} >/dev/null && "
_HOOK_COMMAND = re.compile(r".* hook (?P<host>[a-z-]+)( \|\| true)?", re.DOTALL)


class Program(NamedTuple):
    """This program by its full path or, in files that a team shares, by its name on each member's PATH."""

    path: str = NAME

    def hook_command(self, host: str) -> str:
        if self.path == NAME:
            return f"{_IF_ON_PATH}{NAME} hook {host} || true"
        return f"{shlex.quote(self.path)} hook {host}"

    def mcp_command(self, *, needs_offer: bool = False) -> list[str]:
        """`needs_offer` is for a host that reports a server which offers nothing at all."""
        if self.path == NAME:
            return ["sh", "-c", f"{_IF_ON_PATH}exec {NAME} mcp; {_empty_server(needs_offer)}"]
        return [self.path, "mcp"]

    def shim(self, file: str) -> str:
        source = (Path(__file__).parents[1] / "_hosts/shims" / file).read_text(encoding="utf-8")
        return source.replace(f'PROGRAM = "{NAME}"', f"PROGRAM = {json.dumps(self.path)}")


def this_program() -> Program:
    """The path that the user ran. A link is kept, since it outlives an upgrade."""
    import shutil
    import sysconfig

    ran = sys.argv[0] if Path(sys.argv[0]).stem == NAME else os.path.join(sysconfig.get_path("scripts"), NAME)
    return Program(Path(os.path.abspath(shutil.which(ran) or ran)).as_posix())


def hook_program(command: object) -> str | None:
    """The program of a hook's command, if `install` wrote it. One that the user built around ours is theirs."""
    if isinstance(command, str) and (found := _HOOK_COMMAND.fullmatch(command)):
        if command == Program().hook_command(found["host"]):
            return NAME
        with suppress(ValueError):  # an open quote, or more than one word
            [path] = shlex.split(command.removesuffix(f" hook {found['host']}"))
            return path if _is_this_program(path) else None
    return None


def server_program(entry: Mapping[str, Any]) -> str | None:
    """The program of an MCP server's entry, if the entry is ours."""
    command, args = entry.get("command"), entry.get("args")
    match command if isinstance(command, list) else [command, *(args if isinstance(args, list) else [])]:
        case [str(path), "mcp", *_] if _is_this_program(path):
            return path
        case ["sh", "-c", str(script)] if script.startswith(_IF_ON_PATH):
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
