"""A packet as plain text for a model, and the parts of it that a person gets too."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from agent_hooks.base.terminal import one_line, printable
from evidence.answer.masking import masked_citations, masking_remark
from evidence.answer.packing import NUMBERED_EVERY
from evidence.answer.suggestions import index_lines
from evidence.values import Citation, Packet

GAP = "..."
"""Stands for the lines between two citations of one function."""


def as_text(packet: Packet) -> str:
    """Every line of source follows a tab, so that none can pass for a heading. A number on each would cost a tenth."""
    parts = []
    for _, in_file in groupby(hits(masked_citations(packet)), lambda hit: hit[0].path):
        first, *others = in_file
        lines = [heading(*first), *_numbered(first)]
        for hit in others:
            lines += [_heading_in_file(hit), *_numbered(hit)]
        parts.append("\n".join(lines))
    parts.append("\n".join([*remarks(packet), *map(one_line, packet.notes), *index(packet)]))
    return "\n\n".join(parts).strip("\n")


def hits(citations: Sequence[Citation]) -> list[list[Citation]]:
    """The citations of each function together, in the order of their lines, and each file's functions together."""
    files: dict[str, dict[str, list[Citation]]] = {}
    for each in citations:
        files.setdefault(each.path, {}).setdefault(each.symbol, []).append(each)
    return [sorted(hit, key=lambda each: each.start_byte) for file in files.values() for hit in file.values()]


def heading(*parts: Citation) -> str:
    return printable(parts[0].path).replace("\n", "\\n") + _heading_in_file(parts)


def source_lines(citation: Citation) -> list[tuple[int, str]]:
    """Each line's number and printable text. A notebook's cell may have many lines in one of the file's."""
    text = citation.source
    lines = printable(text.removeprefix("\ufeff").replace("\r\n", "\n")).removesuffix("\n").split("\n")
    return [(min(number, citation.end_line), line) for number, line in enumerate(lines, citation.start_line)]


def gaps(hit: Sequence[Citation]) -> list[bool]:
    """For each citation of a hit, whether lines are missing before it."""
    return [False, *(after.start_line > before.end_line + 1 for before, after in pairwise(hit))]


def remarks(packet: Packet) -> Iterator[str]:
    yield from masking_remark(packet)
    if packet.missing_words:
        yield f"No searched file holds these words: {one_line(', '.join(packet.missing_words))}."
    if not packet.citations and packet.left_out:
        yield "Source was found, and none of it fits in `max_bytes`."
    elif not packet.citations and packet.weak:
        yield "No source was found that answers this."
    elif packet.weak:
        yield "Weak evidence: this is the closest source, and it may not hold the answer."
    if files := [f"{each.path} ({each.reason})" for each in packet.not_searched]:
        yield f"Not searched, and may be relevant: {one_line('; '.join(files))}"


def index(packet: Packet) -> Iterator[str]:
    if packet.more:
        by_name = " Links are matched by name." if any(each.link for each in packet.more) else ""
        yield f"More to open, as path:name:line.{by_name}"
        yield from index_lines(packet.more)


def _heading_in_file(hit: Sequence[Citation]) -> str:
    return f":{hit[0].start_line}-{hit[-1].end_line} {one_line(hit[0].symbol)}".rstrip()


def _numbered(hit: Sequence[Citation]) -> Iterator[str]:
    for citation, has_gap in zip(hit, gaps(hit), strict=True):
        if has_gap:
            yield GAP
        for position, (number, line) in enumerate(source_lines(citation)):
            if position == 0 or number % NUMBERED_EVERY == 0:
                yield f"{number}\t{line}"
            else:
                yield f"\t{line}" if line else ""
