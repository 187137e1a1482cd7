"""Choosing which matching lines an answer lists. Every other one is counted."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, tee
from typing import NamedTuple

from msgspec import structs

from evidence.answer.text import COUNTS_CHARS, count_entry, is_cited
from evidence.index.chunk_index import ChunkIndex, RankedChunk
from evidence.index.chunks import SourceFile
from evidence.index.scope import Scope
from evidence.lookup.grep import MatchedFile, MatchedLine, Matches
from evidence.values import Citation, FileCount, Match, Note, Packet
from genome.files.masking import mask_file
from genome.files.text import FileText
from genome.parsing.outline import Declaration

_LINE_CHARS, _CHARS_BEFORE_MATCH = 140, 50
_MAX_MASKED_CHARS = 20_000
"""Looking for secrets in a longer line takes too long, so none of it is shown."""
_LINES_IN_A_ROUND = 8
"""If not all fit, each file lists this many before any file lists more."""
_LEAST_CHARS_PER_FILE = 20
_MAX_DECORATOR_LINES = 20
_NAME_START, _NAME_END = re.compile(r"(?<![\w$@])"), re.compile(r"(?![\w$])")


class ListSize(NamedTuple):
    """The most characters for a list that has every match, and for one that does not."""

    whole: int
    cut: int


def with_matches(
    packet: Packet, found: Matches, order: Sequence[str], scope: Scope, corpus: ChunkIndex, size: ListSize
) -> Packet:
    """`order` has the files with a match, the likeliest first."""
    ranks = {path: rank for rank, path in enumerate(order)}
    first_files = order[: size.whole // _LEAST_CHARS_PER_FILE]
    sample, whole, cut = tee(_most_useful_first(found, first_files, scope, corpus, size.whole), 3)
    is_too_long = any(chars > size.whole for chars in _least_chars(found, sample, packet.citations))
    fitting = [] if is_too_long else list(_while_they_fit(whole, packet.citations, size.whole))
    if len(fitting) < found.count:
        counts = sum(len(count_entry(path, len(each.lines))) + 2 for path, each in found.files.items())
        fitting = list(_while_they_fit(cut, packet.citations, size.cut - min(counts, COUNTS_CHARS)))
    listed = Counter(each.path for each in fitting)
    defined = {(each.path, each.symbol) for each in fitting if each.is_definition}
    first = {path for path, _ in defined if scope.roles.get(path) == "source"}
    fitting.sort(
        key=lambda each: (
            each.path not in first,
            ranks[each.path],
            (each.path, each.symbol) not in defined,
            each.line,
        )
    )
    unlisted = (FileCount(path=path, count=len(found.files[path].lines) - listed[path]) for path in order)
    return structs.replace(
        packet,
        matches=tuple(fitting),
        match_count=found.count,
        unlisted=tuple(each for each in unlisted if each.count),
    )


def context_chunks(found: Matches, order: Sequence[str], lines: int, limit: int) -> list[RankedChunk]:
    """The lines around each of the first `limit` matches, as candidates."""

    def around(path: str) -> Iterator[RankedChunk]:
        file, matched = found.files[path]
        source = SourceFile(file)
        for each in matched:
            line = file.place(each.number).line
            yield RankedChunk(
                path, source.lines(max(1, line - lines), min(source.line_count, line + lines)), 0.0
            )

    return list(islice((each for path in order for each in around(path)), limit))


def missing_context(packet: Packet, cited_windows: int) -> Iterator[Note]:
    if missing := packet.match_count - cited_windows:
        yield Note(
            f"The context of {missing:,} of the matches is not shown: narrow the search, or raise `max_bytes`."
        )


def _most_useful_first(
    found: Matches, order: Sequence[str], scope: Scope, corpus: ChunkIndex, limit: int
) -> Iterator[Match]:
    """Definitions in source, and then a few lines of each file in turn, up to `limit` of a file."""
    declared = scope.index.declarations(scope.snapshot, [path for path in order if path in corpus.entries])
    offered = []
    for rank, path in enumerate(order):
        is_source = scope.roles.get(path) == "source"
        defining = dict(_definitions_matched(found.files[path], declared.get(path, ())))
        for position, line in enumerate(found.files[path].lines):
            name = defining.get(line.number, "")
            if name or position < limit:
                offered.append((not (name and is_source), position // _LINES_IN_A_ROUND, rank, line, name))
    for *_, rank, line, name in sorted(offered):
        yield _match(found.files[order[rank]].file, line, name, corpus)


def _definitions_matched(
    matched: MatchedFile, definitions: Sequence[Declaration]
) -> Iterator[tuple[int, str]]:
    """The number and qualified name of each line that defines a name, if the match overlaps that name."""
    text, lines = matched.file.string, matched.lines
    numbers = [line.number for line in lines]
    for each in definitions:
        if each.kind == "impl" or (each.kind == "variable" and _is_local(each, definitions)):
            continue
        last = min(each.end_line, each.start_line + _MAX_DECORATOR_LINES)
        for line in lines[bisect_left(numbers, each.start_line) : bisect_right(numbers, last)]:
            if _matches_name(text, line, each):
                yield line.number, each.qualified
                break


def _matches_name(text: str, line: MatchedLine, definition: Declaration) -> bool:
    """Whether the match overlaps the first use of the name in its definition, which is the one that defines it."""
    if text.find(definition.name, line.start, line.end) < 0:
        return False
    start = line.start
    for _ in range(line.number - definition.start_line):
        start = text.rfind("\n", 0, start - 1) + 1
    match_start = line.start + line.column
    while (start := text.find(definition.name, start, line.end)) >= 0:
        end = start + len(definition.name)
        if _NAME_START.match(text, start) and _NAME_END.match(text, end):
            return start < match_start + len(line.matched) and match_start < end
        start += 1
    return False


def _is_local(definition: Declaration, definitions: Sequence[Declaration]) -> bool:
    return definition.parent is not None and definitions[definition.parent].kind in ("function", "method")


def _match(file: FileText, line: MatchedLine, defined: str, corpus: ChunkIndex) -> Match:
    place = file.place(line.number)
    chunks = corpus.chunks_in(file.path) if file.path in corpus.file_numbers else ()
    before = bisect_right(chunks, place.start, key=lambda chunk: chunk.start_byte)
    chunk = chunks[before - 1] if before else None
    around = chunk.symbol if chunk and place.start < chunk.end_byte else ""
    return Match(
        path=file.path,
        line=place.line,
        symbol=defined or around,
        text=_excerpt(file, line),
        is_definition=bool(defined),
    )


def _excerpt(file: FileText, line: MatchedLine) -> str:
    """Secrets are masked before the line is cut, since half a key no longer looks like one."""
    if line.end - line.start > _MAX_MASKED_CHARS:
        return f"(a line of {line.end - line.start:,} characters)"
    text = mask_file(file.path, file.string, line.start, line.end).strip()
    if len(text) <= _LINE_CHARS:
        return text
    start = max(0, min(text.find(line.matched.strip()) - _CHARS_BEFORE_MATCH, len(text) - _LINE_CHARS))
    end = start + _LINE_CHARS
    return "..." * bool(start) + text[start:end] + "..." * (end < len(text))


def _least_chars(found: Matches, matches: Iterator[Match], citations: Sequence[Citation]) -> Iterator[int]:
    """Rising lower bounds on the size of the whole list, so that few lines are masked only to be left out."""
    without_text = sum(len(path) + 1 + 5 * len(each.lines) for path, each in found.files.items())
    return accumulate(
        (len(each.text) for each in matches if not is_cited(each, citations)), initial=without_text
    )


def _while_they_fit(matches: Iterator[Match], citations: Sequence[Citation], room: int) -> Iterator[Match]:
    """The sizes are those of `text.match_list`."""
    paths, symbols = set(), set()
    for each in matches:
        room -= len(str(each.line)) + 4 + (0 if is_cited(each, citations) else len(each.text))
        room -= 0 if each.path in paths else len(each.path) + 1
        room -= 0 if (each.path, each.symbol) in symbols else len(each.symbol) + 2
        if room < 0:
            return
        paths.add(each.path)
        symbols.add((each.path, each.symbol))
        yield each
