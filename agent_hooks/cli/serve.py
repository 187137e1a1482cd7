"""The commands that agents themselves start: `hook` and `mcp`."""

import os
from contextlib import suppress
from typing import Annotated

import typer

from agent_hooks.base.options import RepoOption
from agent_hooks.cli.install import HostArgument

WorkspaceOption = Annotated[
    str,
    typer.Option(
        "--workspace", metavar="DIR", help="For an editor to fill in: the folder to start in, if it exists."
    ),
]


def hook(host: HostArgument) -> None:
    """What agents call: an event on standard input, a reply on standard output. Always exits with 0.

    \b
    Example: echo '{"hook_event_name": "UserPromptSubmit", "session_id": "1", "prompt": "fix login"}' |
             agent-hooks hook claude-code
    """
    from agent_hooks.serve.hook import serve_hook

    raise typer.Exit(serve_hook(host))


def mcp(repo: RepoOption = None, workspace: WorkspaceOption = "") -> None:
    """Serve the active hooks' read-only tools over MCP, on standard input and output.

    Example: agent-hooks mcp --repo ~/project
    """
    from agent_hooks.serve.mcp import serve_mcp

    with suppress(OSError):  # a host that does not fill in its variable starts us in the project
        os.chdir(os.path.expanduser(workspace or "."))
    serve_mcp(repo)
