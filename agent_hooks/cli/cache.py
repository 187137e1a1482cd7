"""`cache`."""

from typing import Annotated

import typer

from agent_hooks.base.caches import cache_sizes, clear_caches
from agent_hooks.base.dirs import cache_dir
from agent_hooks.base.terminal import one_line


def cache_app() -> typer.Typer:
    app = typer.Typer(invoke_without_command=True)
    app.callback()(_show)
    app.command("clear")(_clear)
    return app


def _show(context: typer.Context) -> None:
    """Show the size of the caches, or clear them.

    Example: agent-hooks cache
    """
    if context.invoked_subcommand:
        return
    sizes = cache_sizes()
    print(one_line(str(cache_dir())))
    for name, size in (*sizes.items(), ("total", sum(sizes.values()))):
        print(f"{size / 1e6:10.1f} MB  {one_line(name)}")


def _clear(
    models: Annotated[bool, typer.Option("--models", help="Delete downloaded models too.")] = False,
) -> None:
    """Delete the caches. Receipts, journals and config are kept.

    Example: agent-hooks cache clear
    """
    print(f"Freed {clear_caches(models=models) / 1e6:.1f} MB.")
