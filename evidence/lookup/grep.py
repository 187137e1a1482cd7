"""Finding the lines that match a regular expression, within a time limit."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from agent_hooks import InputError
from evidence.index.scope import BINARY, OWN_ANSWER, SECRET, Scope
from evidence.lookup.literals import needed_texts
from genome.files.extensions import is_media
from genome.files.text import FileText
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.lines import lines_with

if TYPE_CHECKING:
    from regex import Pattern

MAX_PATTERN_CHARS = 4000
_MAX_REPEATS = 100_000
_REPEAT = re.compile(r"(\)\s*)?\{\s*(\d+)|\)\s*\+")
_NOT_WORDS = re.compile(r"\\[A-Za-z]|(?<!\\)\[[^]]*\]|\(\?[a-zA-Z]+[:)]|\{[\d,]+\}")


class MatchedLine(NamedTuple):
    """A line of `FileText.string`, and the first match in it."""

    number: int
    start: int
    end: int
    column: int
    matched: str


class MatchedFile(NamedTuple):
    file: FileText
    lines: list[MatchedLine]


@dataclass(frozen=True)
class Matches:
    files: dict[str, MatchedFile] = field(default_factory=dict)
    """Those with a match, sorted by path."""
    unread: dict[str, str] = field(default_factory=dict)
    """The reason for each file that grep would have searched, and Lecter did not."""
    complete: bool = True
    """False if the time ran out before every file was searched."""

    @property
    def count(self) -> int:
        return sum(len(each.lines) for each in self.files.values())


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


def find_matches(scope: Scope, paths: Sequence[str], pattern: str, deadline: Deadline) -> Matches:
    """Searches every text file, as ripgrep would: generated, vendored and minified ones too, but those last."""
    expression, needed = compile_pattern(pattern), needed_texts(pattern)
    needed_bytes = [text.encode() for text in needed]
    search = partial(_matching_lines_with, needed) if needed else _matching_lines
    others = [path for path in paths if path not in scope.keys]
    others = [path for path in others if not is_media(path) or path.endswith(".svg")]
    unread = {path: reason for path in others if (reason := _why_unread(scope, path))}
    readable = [
        *(path for path in paths if path in scope.keys),
        *(path for path in others if path not in unread),
    ]
    found, complete = {}, True
    try:
        for file in scope.snapshot.texts(readable):
            if deadline.passed():
                raise TimeoutError
            if not file.data or (needed and not any(map(file.text.__contains__, needed_bytes))):
                continue
            if lines := list(search(expression, file.string, deadline)):
                if (reason := scope.content_reason(file)) in (SECRET, OWN_ANSWER):
                    unread[file.path] = reason
                elif reason != BINARY:
                    found[file.path] = MatchedFile(file, lines)
    except (TimeoutError, MemoryError):
        complete = False
    return Matches(dict(sorted(found.items())), unread, complete)


def _why_unread(scope: Scope, path: str) -> str | None:
    if scope.is_secret(path):
        return SECRET
    is_unread = path in scope.policy.ignored or not scope.snapshot.files[path].blob
    return scope.left_out[path] if is_unread else None


def _matching_lines(expression: "Pattern[str]", text: str, deadline: Deadline) -> Iterator[MatchedLine]:
    """The whole text is searched, for speed. A match that crosses the end of a line is tried again within it."""
    number, position = 1, 0
    while position < len(text):
        if deadline.passed():
            raise TimeoutError
        match = expression.search(text, position, timeout=deadline.left())
        if not match or match.start() == len(text):
            return
        number += text.count("\n", position, match.start())
        start, end = text.rfind("\n", 0, match.start()) + 1, text.index("\n", match.start())
        if match.end() > end:
            match = expression.search(text, start, end, timeout=deadline.left())
        if match:
            yield MatchedLine(number, start, end, match.start() - start, match[0])
        number, position = number + 1, end + 1


def _matching_lines_with(
    needed: Sequence[str], expression: "Pattern[str]", text: str, deadline: Deadline
) -> Iterator[MatchedLine]:
    """The same, if every match holds one of the `needed` texts."""
    number, counted = 1, 0
    for start, end in lines_with(needed, text):
        if deadline.passed():
            raise TimeoutError
        if match := expression.search(text, start, end - 1, timeout=deadline.left()):
            number, counted = number + text.count("\n", counted, start), start
            yield MatchedLine(number, start, end - 1, match.start() - start, match[0])
