"""A packet in a terminal or a pipe."""

from rich.console import Console
from rich.text import Text

from evidence.answer.masking import masked_citations
from evidence.answer.text import heading, index, match_list, passages, remarks, source_lines
from evidence.values import Citation, Packet


def print_packet(packet: Packet) -> None:
    console = Console(highlight=False, soft_wrap=True)
    if packet.match_count:
        console.print(Text("\n".join(match_list(packet))), end="\n\n")
    for passage in passages(masked_citations(packet)):
        console.print(Text(heading(passage), style="bold"))
        for citation in passage:
            console.print(_numbered(citation, highlight=bool(console.color_system)))
        console.print()
    for remark in remarks(packet):
        console.print(Text(remark, style="yellow"))
    for line in index(packet):
        console.print(Text(line))


def _numbered(citation: Citation, *, highlight: bool) -> Text:
    numbers, code = zip(*source_lines(citation), strict=True)
    lines = list(map(Text, code))
    if highlight:
        from rich.syntax import Syntax

        lexer = Syntax.guess_lexer(citation.path) if citation.cell_source is None else "python"
        syntax = Syntax("", lexer, theme="ansi_dark", background_color="default")
        lines = list(syntax.highlight("\n".join(code)).split("\n", allow_blank=True))
    return Text("\n").join(
        Text.assemble((f"{number:>5}  ", "dim"), line) for number, line in zip(numbers, lines, strict=False)
    )
