"""A packet in a terminal or a pipe."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from agent_hooks._base.terminal import printable
from evidence._answer.text import heading, remarks
from evidence._trace.format import as_json
from evidence._values import Citation, Packet

if TYPE_CHECKING:
    from rich.text import Text


def print_packet(packet: Packet, *, json: bool) -> None:
    if json:
        print(as_json(packet))
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False, soft_wrap=True)
    for citation in packet.citations:
        console.print(Text(heading(citation), style="bold"))
        lines = _highlighted(citation) if console.color_system else map(Text, _code(citation).split("\n"))
        numbered = (
            Text.assemble((f"{number:>5}  ", "dim"), line)
            for number, line in zip(range(citation.start_line, citation.end_line + 1), lines, strict=False)
        )
        console.print(Text("\n").join(numbered), end="\n\n")
    for remark in remarks(packet):
        console.print(Text(remark, style="yellow"))


def _code(citation: Citation) -> str:
    return printable(citation.text.removeprefix("\ufeff").replace("\r\n", "\n"))


def _highlighted(citation: Citation) -> "Iterator[Text]":
    from rich.syntax import Syntax

    code = _code(citation)
    syntax = Syntax(code, Syntax.guess_lexer(citation.path), theme="ansi_dark", background_color="default")
    return iter(syntax.highlight(code).split("\n", allow_blank=True))


@contextmanager
def embedding_progress() -> Iterator[Callable[[int, int], None] | None]:
    """A bar that appears only in a terminal, and only once there is something to embed."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task("Embedding")

    def show(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
