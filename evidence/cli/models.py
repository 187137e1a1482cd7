"""`models pull`."""

from pathlib import Path
from typing import Annotated

import typer

from agent_hooks.base.terminal import one_line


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
    from agent_hooks.base.dirs import cache_dir
    from evidence.index import embedding_model

    folder = embedding_model.model_folder(cache_dir())
    if not embedding_model.is_intact(folder):
        embedding_model.pull(folder, source)
    print(f"{embedding_model.MODEL} is in {one_line(str(folder))}")
    if not embedding_model.has_runtime():
        typer.echo(embedding_model.NO_RUNTIME, err=True)
