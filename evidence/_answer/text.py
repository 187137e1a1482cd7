"""A packet as plain text for a model, and the remarks that a person gets too."""

import re
from collections.abc import Iterator

from agent_hooks._base.terminal import one_line, printable
from evidence._values import Citation, Omission, Packet

_BACKTICKS = re.compile(r"`{3,}")


def as_text(packet: Packet) -> str:
    """Each citation is fenced by more backticks than it holds, so that source cannot pass for a heading."""
    parts = []
    for citation in packet.citations:
        fence = "`" * max([3, *(len(run) + 1 for run in _BACKTICKS.findall(citation.text))])
        body = citation.text.removesuffix("\n")
        parts.append(f"{heading(citation)}\n{fence}\n{body}\n{fence}")
    return "\n\n".join([*parts, "\n".join([*remarks(packet), *map(one_line, packet.notes)])]).strip("\n")


def heading(lines: Citation | Omission) -> str:
    path = printable(lines.path).replace("\n", "\\n")
    return f"{path}:{lines.start_line}-{lines.end_line} {one_line(lines.symbol)}".rstrip()


def remarks(packet: Packet) -> Iterator[str]:
    if not packet.citations and packet.left_out:
        yield "Source was found, and none of it fits in `max_bytes`."
    elif not packet.citations:
        yield "No source was found that answers this."
    elif packet.weak:
        yield "Weak evidence: nothing here matched the question well. The source may not hold the answer."
    for what, label in (("body", "Left out for lack of room"), ("docstring", "Docstrings left out")):
        if omitted := [heading(each) for each in packet.left_out if each.what == what]:
            yield f"{label}: {'; '.join(omitted)}"
