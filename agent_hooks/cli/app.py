"""The `agent-hooks` command: the frame's subcommands, then the plugins'."""

import inspect

import typer

from agent_hooks.base.options import VersionOption
from agent_hooks.gate.catalog import load_catalog
from agent_hooks.plugin_loader import add_commands


def agent_hooks_app(wanted: str = "") -> typer.Typer:
    """Build the app. If `wanted` is a plugin's command, the others are left out, which saves importing them."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    add_commands(load_catalog().values(), app)
    of_plugins = app.registered_commands
    app.registered_commands = [command for command in of_plugins if command.name == wanted]
    if app.registered_commands:
        app.registered_groups = []
    else:
        _add_own_commands(app)
        app.registered_commands += of_plugins
        for command in app.registered_commands:  # or the list in --help would cut a long summary short
            summary = (command.help or inspect.getdoc(command.callback) or "").partition("\n\n")[0]
            command.short_help = command.short_help or " ".join(summary.split())
    return app


def _add_own_commands(app: typer.Typer) -> None:
    from agent_hooks.cli.cache import cache_app
    from agent_hooks.cli.doctor import doctor
    from agent_hooks.cli.install import install, uninstall
    from agent_hooks.cli.run import CommandWithSwitches, gateway, run
    from agent_hooks.cli.serve import hook, mcp
    from agent_hooks.cli.setup import setup
    from agent_hooks.cli.status import status
    from agent_hooks.cli.switch import disable, enable
    from agent_hooks.evaluate.commands.impact import impact
    from agent_hooks.evaluate.commands.sessions import SessionsCommand, sessions

    for command in (setup, status, impact, enable, disable, install, uninstall, doctor):
        app.command()(command)
    app.command(cls=SessionsCommand)(sessions)
    app.command(cls=CommandWithSwitches)(run)
    app.command(cls=CommandWithSwitches)(gateway)
    app.command()(hook)
    app.command()(mcp)
    app.add_typer(cache_app(), name="cache")


def _root(version: VersionOption = False) -> None:
    """Hooks for coding agents that stay off until they win on your own past sessions.

    Start with: agent-hooks setup
    """
