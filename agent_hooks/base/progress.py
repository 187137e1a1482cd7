"""The progress bar of every long command."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

OnProgress = Callable[[str, int, int], None]
"""Takes the name of a task, how much of it is done and its size."""


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """One bar on stderr. It shows only in a terminal, from the first call until the end of the block."""
    if not sys.stderr.isatty():
        yield lambda task, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    row = bar.add_task("", total=None)

    def show(task: str, done: int, total: int) -> None:
        if bar.tasks[0].description != task or not done:
            bar.reset(row, description=task, total=total)
        bar.update(row, completed=done, total=total)
        bar.start()

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
