"""Options that several commands share, the built-in hooks' commands included."""

from pathlib import Path
from typing import Annotated

import typer

from agent_hooks.base.version import __version__


def _print_version(asked: bool) -> None:
    if asked:
        print(f"agent-hook-suite {__version__}")
        raise typer.Exit


VersionOption = Annotated[
    bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
]
RepoOption = Annotated[
    Path | None,
    typer.Option(
        "--repo", metavar="DIR", help="The repository. Default: the one around the working directory."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
JudgeOption = Annotated[
    str | None, typer.Option("--judge", metavar="J", help="local, chat, jev or recorded:FILE.")
]
LogsArgument = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[LOGS]...", help="Log files or folders. Default: the agents' usual places."),
]
