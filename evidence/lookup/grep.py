"""Finding the lines that match a regular expression, within a time limit."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from agent_hooks import InputError
from evidence.lookup.literals import needed_texts
from genome.files.snapshot import Snapshot
from replay_corpus.base.deadline import Deadline

if TYPE_CHECKING:
    from regex import Pattern

MAX_PATTERN_CHARS = 4000
MAX_LINES_PER_FILE = 500
_MAX_REPEATS = 100_000
_REPEAT = re.compile(r"(\)\s*)?\{\s*(\d+)|\)\s*\+")
_NOT_WORDS = re.compile(r"\\[A-Za-z]|(?<!\\)\[[^]]*\]|\(\?[a-zA-Z]+[:)]|\{[\d,]+\}")


class Match(NamedTuple):
    """The first match in a line."""

    line: int
    byte: int
    """Where the line starts in the file."""
    text: str


class Matches(NamedTuple):
    by_path: dict[str, list[Match]]
    complete: bool
    """False if the time ran out before every file was searched."""


def compile_pattern(pattern: str) -> "Pattern[str]":
    import regex  # unlike `re`, it can give up at a time limit

    if len(pattern) > MAX_PATTERN_CHARS:
        raise InputError(f"the grep pattern is longer than the limit of {MAX_PATTERN_CHARS:,} characters")
    # Compiling writes repeats out, and has no time limit. Those of groups may be nested, and then multiply.
    repeats = _REPEAT.findall(pattern)
    nested = math.prod(max(1, int(count or 2)) for group, count in repeats if group or not count)
    if nested * max([1, *(int(count) for group, count in repeats if count and not group)]) > _MAX_REPEATS:
        raise InputError("the grep pattern repeats too many times: use smaller counts")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except (regex.error, ValueError, KeyError, RecursionError) as error:
        raise InputError(f"the grep pattern is not a regular expression: {error}") from None


def pattern_words(pattern: str) -> str:
    """A pattern without the syntax that would pass for words, such as `\\b` and `[a-z]`."""
    return _NOT_WORDS.sub(" ", pattern)


def find_matches(snapshot: Snapshot, paths: Sequence[str], pattern: str, deadline: Deadline) -> Matches:
    expression = compile_pattern(pattern)
    needed = needed_texts(pattern)
    found = {}
    try:
        for file in snapshot.texts(paths):
            path, text = file.path, file.string
            if needed:
                lines = _matching_lines_with(needed, expression, text, deadline)
            else:
                lines = _matching_lines(expression, text, deadline)
            if matches := [Match(*file.place(line)[:2], matched) for line, matched in lines]:
                found[path] = matches
    except (TimeoutError, MemoryError):
        return Matches(dict(sorted(found.items())), complete=False)
    return Matches(dict(sorted(found.items())), complete=True)


def _matching_lines(expression: "Pattern[str]", text: str, deadline: Deadline) -> Iterator[tuple[int, str]]:
    """The whole text is searched for speed. A match that crosses the end of a line is tried again within it."""
    line, position, count = 1, 0, 0
    while position < len(text) and count < MAX_LINES_PER_FILE:
        if deadline.passed():
            raise TimeoutError
        match = expression.search(text, position, timeout=deadline.left())
        if not match or match.start() == len(text):
            return
        line += text.count("\n", position, match.start())
        end = text.index("\n", match.start())
        if match.end() > end:
            match = expression.search(
                text, text.rfind("\n", 0, match.start()) + 1, end, timeout=deadline.left()
            )
        if match:
            count += 1
            yield line, match[0]
        line, position = line + 1, end + 1


def _matching_lines_with(
    needed: Sequence[str], expression: "Pattern[str]", text: str, deadline: Deadline
) -> Iterator[tuple[int, str]]:
    """The same, if a match must hold one of the `needed` texts. Those are found several times as fast."""
    ends = set()
    for each in needed:
        if deadline.passed():
            raise TimeoutError
        end = 0
        while (place := text.find(each, end)) >= 0:
            ends.add(end := text.index("\n", place) + 1)
    line, counted, count = 1, 0, 0
    for end in sorted(ends):
        if deadline.passed():
            raise TimeoutError
        start = text.rfind("\n", 0, end - 1) + 1
        if match := expression.search(text, start, end - 1, timeout=deadline.left()):
            line, counted = line + text.count("\n", counted, start), start
            yield line, match[0]
            if (count := count + 1) == MAX_LINES_PER_FILE:
                return
