"""The commands that connect the suite to agents."""

import typer

from agent_hooks._cli.doctor import doctor
from agent_hooks._cli.install import install, uninstall
from agent_hooks._cli.run import CommandWithSwitches, gateway, run
from agent_hooks._cli.serve import hook, mcp


def add_commands(app: typer.Typer) -> None:
    for command in (install, uninstall, doctor):
        app.command()(command)
    app.command(cls=CommandWithSwitches)(run)
    app.command(cls=CommandWithSwitches)(gateway)
    app.command()(hook)
    app.command()(mcp)
