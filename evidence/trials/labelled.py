"""A file of labelled questions, and what it means for a packet to cover a required function."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from agent_hooks import InputError
from agent_hooks.base.files import read_text
from agent_hooks.plugin import Lines
from evidence.lookup.paths import tidy_path
from evidence.request import make_request
from evidence.values import Citation, Line, Reference, Suggestion, split_lines
from genome.files.snapshot import Snapshot

MAX_QUESTION_FILE_BYTES = 20_000_000
_COVERED_PERCENT = 80

Span = Citation | Reference | Suggestion | Lines


class Required(Struct, frozen=True, kw_only=True):
    path: str
    symbol: str = ""
    start_line: Line
    end_line: Line
    doc_lines: tuple[int, int] | None = None


class Question(Struct, frozen=True, kw_only=True):
    id: str | int = ""
    package: str | None = None
    question: str
    required: tuple[Required, ...]
    """Empty if the source cannot answer it."""


def read_questions(path: Path) -> list[Question]:
    questions = []
    for number, line in enumerate(read_text(path, limit=MAX_QUESTION_FILE_BYTES).split("\n"), 1):
        try:
            if line.strip():
                row = msgspec.convert(json.loads(line), Question, strict=False)
                make_request(row.question)
                questions.append(structs.replace(row, id=row.id or f"line {number}"))
        except (ValueError, RecursionError, msgspec.ValidationError, InputError) as error:
            cause = (
                f"each line must be one JSON object ({error.msg})"
                if isinstance(error, json.JSONDecodeError)
                else error
            )
            raise InputError(f"{path}, line {number}: {cause}") from None
    if not questions:
        raise InputError(f"{path} holds no questions")
    return questions


def belonging(questions: Sequence[Question], snapshot: Snapshot) -> list[Question]:
    """The questions about this snapshot, with its paths. An unanswerable one goes with its package's others."""
    placed = [_placed(question, snapshot) for question in questions]
    here = {question.package for question in placed if question and question.required}
    elsewhere = {question.package for question in questions if question.required} - here
    return [question for question in placed if question and question.package not in elsewhere]


def _placed(question: Question, snapshot: Snapshot) -> Question | None:
    """Paths start from the unpacked package. The user may have named that, its import folder or its checkout."""
    repo = snapshot.repo
    base = f"{repo.folder}/" if repo.folder else ""
    required = []
    for item in question.required:
        named = tidy_path(item.path)
        tried = (base + named, named, named.removeprefix(f"{repo.root.name}/"), f"{base}src/{named}")
        if (path := next((path for path in tried if path in snapshot.files), None)) is None:
            return None
        required.append(structs.replace(item, path=path))
    return structs.replace(question, required=tuple(required))


class RequiredLines:
    """A required function's non-blank lines, less its docstring's."""

    def __init__(self, required: Required, data: bytes) -> None:
        self.name = required.symbol or f"{required.path}:{required.start_line}"
        self._path = required.path
        first, last = required.doc_lines or (0, 0)
        lines = enumerate(split_lines(data)[required.start_line - 1 : required.end_line], required.start_line)
        self.lines = {number for number, line in lines if line.strip() and not first <= number <= last}

    def is_covered(self, ranges: Iterable[Span]) -> bool:
        cited = {line for each in ranges if each.path == self._path for line in _numbers(each)}
        return 100 * len(self.lines & cited) >= _COVERED_PERCENT * len(self.lines)


def _numbers(span: Span) -> range:
    return (
        range(span.start, span.end + 1)
        if isinstance(span, Lines)
        else range(span.start_line, span.end_line + 1)
    )
