"""A packet as plain text for a model, and the parts of it that a person gets too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from msgspec import structs

from agent_hooks.base.terminal import one_line, printable
from evidence.answer.masking import masked_citations, masking_remark
from evidence.answer.packing import NUMBERED_EVERY
from evidence.answer.suggestions import index_lines
from evidence.lookup.not_searched import MAX_NAMED
from evidence.values import Citation, FileCount, Match, NotSearched, Packet

COUNTS_CHARS = 500
"""The most text for the counts of matches that are not listed."""
_ONLY_COUNTS_CHARS = 4000
"""The same if none is listed."""
_MAX_HEADING_CHARS = 120


def as_text(packet: Packet) -> str:
    """Every line of source follows a tab, so that none can pass for a heading.

    Only some lines show their number, since a number on each would make the text a tenth longer.
    """
    cautions = [*remarks(packet), *map(one_line, packet.notes)]
    # A reader who is told last that nothing matched has already taken the source for an answer.
    opening, closing = (cautions, []) if packet.weak else ([], cautions)
    parts = ["\n".join([*opening, *match_list(packet)])]
    for _, in_file in groupby(passages(masked_citations(packet)), lambda passage: passage[0].path):
        first, *others = in_file
        lines = [heading(first), *_numbered(first)]
        for passage in others:
            lines += [_heading_in_file(passage), *_numbered(passage)]
        parts.append("\n".join(lines))
    parts.append("\n".join([*closing, *index(packet)]))
    return "\n\n".join(filter(None, parts))


def match_list(packet: Packet) -> Iterator[str]:
    """By file, and then by function. A line that is cited further down gives only its number."""
    if packet.match_count:
        yield f"{packet.match_count:,} matching line{'s' * (packet.match_count > 1)}:"
    for path, in_file in groupby(packet.matches, lambda each: each.path):
        yield _path(path)
        for symbol, group in groupby(in_file, lambda each: each.symbol):
            matches = list(group)
            cited = dict.fromkeys(each for each in matches if is_cited(each, packet.citations))
            below = f"{', '.join(str(each.line) for each in cited)} (below)" * bool(cited)
            if symbol or cited:
                yield " " + " ".join(filter(None, (one_line(symbol), below)))
            indent = "  " if symbol else " "
            yield from (
                f"{indent}{each.line}:{printable(each.text)}" for each in matches if each not in cited
            )
    if packet.unlisted:
        yield from _counts(packet)


def counted_files(packet: Packet) -> Sequence[FileCount]:
    """The files whose own count the text has room for. The others are counted together."""
    room = COUNTS_CHARS if packet.matches else _ONLY_COUNTS_CHARS
    sizes = accumulate(len(count_entry(each.path, each.count)) + 2 for each in packet.unlisted)
    return packet.unlisted[: sum(size <= room for size in sizes)]


def is_cited(match: Match, citations: Sequence[Citation]) -> bool:
    """Never in a notebook, where a line of the file may hold many cells."""
    return any(
        each.path == match.path
        and each.start_line <= match.line <= each.end_line
        and each.cell_source is None
        for each in citations
    )


def count_entry(path: str, count: int) -> str:
    return f"{_path(path)} ({count:,})"


def passages(citations: Sequence[Citation]) -> list[list[Citation]]:
    """Each file's citations in the order of their lines. Those with no text between them are joined."""
    files: dict[str, list[Citation]] = {}
    for each in citations:
        files.setdefault(each.path, []).append(each)
    found: list[list[Citation]] = []
    for in_file in files.values():
        first, *others = sorted(in_file, key=lambda each: each.start_byte)
        found.append([first])
        for each in others:
            last = found[-1][-1]
            if empty := _empty_lines_between(last, each):
                text = last.source + "\n" * empty
                found[-1][-1] = structs.replace(last, readable=text, end_line=last.end_line + empty)
            elif each.start_byte != last.end_byte:
                found.append([])
            found[-1].append(each)
    return found


def heading(passage: Sequence[Citation]) -> str:
    return _path(passage[0].path) + _heading_in_file(passage)


def source_lines(citation: Citation) -> list[tuple[int, str]]:
    """Each line's number and printable text. A notebook's cell may have many lines in one of the file's."""
    text = citation.source
    lines = printable(text.removeprefix("\ufeff").replace("\r\n", "\n")).removesuffix("\n").split("\n")
    return [(min(number, citation.end_line), line) for number, line in enumerate(lines, citation.start_line)]


def remarks(packet: Packet) -> Iterator[str]:
    yield from masking_remark(packet)
    if packet.missing_words:
        yield f"No searched file holds these words: {one_line(', '.join(packet.missing_words))}."
    has_answer = packet.citations or packet.match_count
    if not has_answer and packet.left_out:
        yield "Source was found, and none of it fits in `max_bytes`."
    elif not has_answer and packet.weak:
        yield "No source was found that answers this."
    elif packet.weak:
        yield "Weak evidence: this is the closest source, and it may not hold the answer."
    if packet.not_searched:
        yield f"Not searched, and may be relevant: {one_line('; '.join(_by_reason(packet.not_searched)))}"


def index(packet: Packet) -> Iterator[str]:
    if packet.more:
        by_name = " Links are matched by name." if any(each.link for each in packet.more) else ""
        yield f"More to open, as path:name:line.{by_name}"
        yield from index_lines(packet.more)


def _empty_lines_between(before: Citation, after: Citation) -> int:
    """0 if any line between them has text. Lines are empty if their bytes leave room only for their endings."""
    lines = after.start_line - before.end_line - 1
    ending = ("\r\n" if before.text.endswith("\r\n") else "\n").encode(before.encoding)
    is_empty = after.start_byte - before.end_byte == lines * len(ending)
    return lines if is_empty and before.cell_source is None else 0


def _path(path: str) -> str:
    return printable(path).replace("\n", "\\n")


def _counts(packet: Packet) -> Iterator[str]:
    entries = [count_entry(each.path, each.count) for each in counted_files(packet)]
    if rest := packet.unlisted[len(entries) :]:
        entries.append(f"{sum(each.count for each in rest):,} in {len(rest):,} other files")
    if packet.matches:
        yield f"{sum(each.count for each in packet.unlisted):,} are not listed: {', '.join(entries)}."
        yield "To list them, narrow `grep` or `path`, or raise `max_bytes`."
    else:
        yield from entries
        if rest:
            yield "To name them, narrow `grep` or `path`."


def _by_reason(files: Sequence[NotSearched]) -> Iterator[str]:
    """Names each of a few files. Of many, it names the first for each reason, and counts the others."""
    if len(files) <= MAX_NAMED:
        yield from (f"{each.path} ({each.reason})" for each in files)
        return
    for reason, count in Counter(each.reason for each in files).items():
        first = next(each.path for each in files if each.reason == reason)
        yield f"{first}{f' and {count - 1:,} more' * (count > 1)} ({reason})"


def _heading_in_file(passage: Sequence[Citation]) -> str:
    symbols = ", ".join(dict.fromkeys(each.symbol for each in passage if each.symbol))
    return f":{passage[0].start_line}-{passage[-1].end_line} {one_line(symbols, _MAX_HEADING_CHARS)}".rstrip()


def _numbered(passage: Sequence[Citation]) -> Iterator[str]:
    for position, (number, line) in enumerate(
        each for citation in passage for each in source_lines(citation)
    ):
        if position == 0 or number % NUMBERED_EVERY == 0:
            yield f"{number}\t{line}"
        else:
            yield f"\t{line}" if line else ""
