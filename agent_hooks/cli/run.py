"""The commands that start the gateway: `run` and `gateway`."""

import os
import sys
from functools import partial
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from agent_hooks.base.options import RepoOption
from agent_hooks.base.repo import find_repo
from agent_hooks.cli.install import HostArgument
from agent_hooks.gate.catalog import load_catalog
from agent_hooks.gate.config import variable_name
from agent_hooks.gate.settings import ENABLED, parsed
from agent_hooks.hosts import find_host

ForceOption = Annotated[
    bool,
    typer.Option(
        "--force-gateway", help="Use the gateway despite an organisation's policy or a client certificate."
    ),
]


class CommandWithSwitches(TyperCommand):
    """A command that also takes `--NAME` and `--no-NAME` for each installed hook's `switch`."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.params += [
            TyperOption(
                param_decls=[f"--{hook.switch}/--no-{hook.switch}"],
                is_flag=True,
                default=None,
                expose_value=False,
                callback=partial(_export_switch, hook.switch),
                help=f"Switch {hook.name} on or off for this run.",
            )
            for hook in load_catalog().values()
            if hook.switch
        ]


def run(
    host: HostArgument,
    args: Annotated[list[str] | None, typer.Argument(metavar="[-- ARGS...]", help="For the agent.")] = None,
    force: ForceOption = False,
) -> None:
    """Start an agent behind a gateway that ends with it, so that hooks see its failed model calls.

    Example: agent-hooks run claude-code -- -p "fix the failing test"
    """
    from agent_hooks.serve.gateway.launch import run_agent

    run_agent(find_host(host), args or [], find_repo(), force=force)


def gateway(
    upstream: Annotated[str, typer.Option("--upstream", metavar="URL", help="The model server's base URL.")],
    port: Annotated[
        int, typer.Option("--port", metavar="N", min=0, max=65535, help="Default: a free one.")
    ] = 0,
    repo: RepoOption = None,
) -> None:
    """Run the gateway alone, on loopback, and print its URL.

    Example: agent-hooks gateway --upstream https://api.anthropic.com --port 8787
    """
    from agent_hooks.serve.gateway.launch import warn_if_idle
    from agent_hooks.serve.gateway.server import Gateway
    from agent_hooks.serve.gateway.upstream import listen, parse_upstream, shown, url_of

    target, repository = parse_upstream(upstream), find_repo(repo)
    server, listener = Gateway(target, repository), listen(port, target)
    warn_if_idle(repository)
    print(url_of(listener), flush=True)
    print(f"Forwarding to {shown(target)}. Ctrl-C stops it.", file=sys.stderr)
    server.serve(listener)


def _export_switch(switch: str, context: object, option: object, on: bool | None) -> None:
    """Set the variable that the gateway and an agent's shims both read. One that already says off is kept."""
    variable = variable_name(switch)
    if on is not None and parsed(ENABLED, os.environ.get(variable, "")) is not False:
        os.environ[variable] = str(int(on))
