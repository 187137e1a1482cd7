"""`models pull`."""

from pathlib import Path
from typing import Annotated

import typer

from agent_hooks._base.terminal import one_line


def add_models_command(app: typer.Typer) -> None:
    models = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    models.command()(pull)
    app.add_typer(models, name="models", help="Lecter's embedding model.\n\nExample: agent-hooks models pull")


def pull(
    source: Annotated[
        Path | None, typer.Option("--from", metavar="DIR", help="Copy it from a folder, with no network.")
    ] = None,
) -> None:
    """Download the embedding model (23 MB). It is never downloaded unasked.

    Example: agent-hooks models pull
    """
    from agent_hooks._base.dirs import cache_dir
    from evidence._search import model

    folder = model.model_folder(cache_dir())
    if not model.is_intact(folder):
        model.pull(folder, source)
    print(f"{model.MODEL} is in {one_line(str(folder))}")
    if not model.has_runtime():
        typer.echo(model.NO_RUNTIME, err=True)
